"""How each explanation did, as odds ratios against the controls."""

from typing import Any

import polars as pl

from textveil.explanation.arms import ODDS_ARMS
from textveil.study.analysis.numbers import floats, number
from textveil.study.analysis.odds_ratio import odds_ratio
from textveil.study.design import Explanation

OUTCOMES = (
    "objective_understanding",
    "expectations",
    "understanding",
    "confidence",
    "enough_information",
    "willing",
)


def analyse_explanations(responses: pl.DataFrame, design: Explanation) -> dict[str, Any]:
    questions = {
        outcome: [name for name in responses.columns if name.startswith(prefix)]
        for outcome, prefix in (("objective_understanding", "risk_"), ("expectations", "expect_"))
    }
    scored = responses.with_columns(
        pl.sum_horizontal(names, ignore_nulls=False).alias(outcome) for outcome, names in questions.items()
    )
    arms = {arm: scored.filter(arm=arm) for arm in (*design.arms, *design.controls)}

    def compare(treated: pl.DataFrame, control: pl.DataFrame, outcome: str) -> dict[str, Any]:
        return odds_ratio(floats(treated[outcome].drop_nulls()), floats(control[outcome].drop_nulls()))

    def means(group: pl.DataFrame, names: list[str]) -> dict[str, float | None]:
        return {
            name: number(mean) for name, mean in group.select(pl.col(names).mean()).row(0, named=True).items()
        }

    # Only these arms change with ε, so only they can show its effect.
    shown = scored.filter(pl.col("arm").is_in(ODDS_ARMS))
    at_epsilon = {epsilon: shown.filter(epsilon=epsilon) for epsilon in sorted(design.epsilons)}
    smallest = at_epsilon[min(design.epsilons)]
    return {
        "arms": [
            {
                "arm": arm,
                "control": arm in design.controls,
                "participants": group.height,
                "means": means(group, list(OUTCOMES)),
                "right": means(group, [name for names in questions.values() for name in names]),
            }
            for arm, group in arms.items()
        ],
        "odds_ratios": [
            {"outcome": outcome, "arm": arm, "control": control, **compare(arms[arm], arms[control], outcome)}
            for outcome in OUTCOMES
            for control in design.controls
            for arm in design.arms
        ],
        "willing_by_epsilon": [
            {
                "epsilon": epsilon,
                "participants": group.height,
                **means(group, ["willing"]),
                **compare(group, group.clear() if group is smallest else smallest, "willing"),
            }
            for epsilon, group in at_epsilon.items()
        ],
        "feedback": scored.drop_nulls("feedback")
        .select("arm", "epsilon", "setting", text="feedback")
        .sort("arm", "epsilon", "text")
        .to_dicts(),
    }
