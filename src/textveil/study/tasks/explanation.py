"""The test of an explanation: one arm a person, and the questions that follow it."""

import hashlib
from collections.abc import Callable
from itertools import product
from pathlib import Path

from textveil.explanation.arms import ArmContent, arm_content
from textveil.explanation.odds import Setting
from textveil.explanation.scenario import SHIPPED, Scenario, load_scenario
from textveil.study.design import Explanation, Rating
from textveil.study.materials import Condition, Materials, Page, Question

RenderArm = Callable[[ArmContent], str]

TRUE_FALSE = ["True", "False", "I don't know"]


def explanation_materials(design: Explanation, folder: Path, render_arm: RenderArm) -> Materials:
    is_shipped = design.scenario in SHIPPED
    source = design.scenario if is_shipped else str(folder / design.scenario)
    words = load_scenario(source)
    materials = Materials(sources="" if is_shipped else hashlib.sha256(Path(source).read_bytes()).hexdigest())
    # A control shows no ε but is given one all the same, so that every arm faces the same right answers.
    for arm, epsilon, setting in product([*design.arms, *design.controls], design.epsilons, design.settings):
        content = arm_content(arm, epsilon=epsilon, model=design.model, scenario=source, setting=setting)
        pages = _pages(design, words, setting, content, str(render_arm(content)))
        materials.conditions[f"{arm} {epsilon!r} {setting}"] = Condition(
            factors={"arm": arm, "epsilon": epsilon, "setting": setting}, blocks=[materials.add(*pages)]
        )
    return materials


def _pages(
    design: Explanation, words: Scenario, setting: Setting, content: ArmContent, html: str
) -> list[Page]:
    """The explanation stays above every question, so that the study tests understanding and not memory."""

    def page(text: str, questions: list[Question], truths: dict[str, bool] | None = None) -> Page:
        facts = {"truths": truths or {}}
        return Page(
            role="explanation", facts=facts, title=words.title, html=html, text=text, questions=questions
        )

    def quiz(statements: dict[str, tuple[str, bool]]) -> Page:
        return page(
            "Going by the description above, is each statement true or false?",
            [
                Question(id=key, text=text, options=TRUE_FALSE, as_scale=True)
                for key, (text, _) in statements.items()
            ],
            {key: truth for key, (_, truth) in statements.items()},
        )

    # The options name the acts. To "Would you answer NO?", a plain "No" could mean either.
    freedom, acts = (
        ("You are free to stay out.", ["stay out", "take part"])
        if setting == "opt-out"
        else (f"You cannot stay out, but you may {words.untruthful}.", [words.untruthful, words.truthful])
    )
    options = [act[0].upper() + act[1:] for act in acts]
    decision = [
        Question(id="willing", text="What would you do?", options=options, as_scale=True),
        _rating("confidence", design.confidence),
        _rating("enough_information", design.enough_information),
    ]
    expectations = {
        f"expect_{expectation.key.replace('-', '_')}": (expectation.statement, expectation.answer)
        for expectation in content.expectations
    }
    feedback = Question(id="feedback", text=design.feedback, required=False)
    pages = [
        page(freedom, decision),
        quiz(_risk_statements(words, content)),
        quiz(expectations),
        page("", [_rating("understanding", design.understanding), feedback]),
    ]
    # On a phone the pages' first screens would otherwise look the same.
    for number, each in enumerate(pages, 1):
        each.note = (
            f"Part {number} of {len(pages)}."
            + (number > 1) * " The description is the same, with new questions below."
        )
    return pages


def _risk_statements(words: Scenario, content: ArmContent) -> dict[str, tuple[str, bool]]:
    without, with_ = content.true_odds.choices
    noisy = content.arm != "no-privacy"
    believe = f"believe that {words.secret}"
    otherwise = without.condition[0].lower() + without.condition[1:]
    return {
        "risk_certain": (f"{with_.condition}, {words.observer} is certain to {believe}.", not noisy),
        "risk_without": (f"{without.condition}, {words.observer} might still {believe}.", noisy),
        "risk_doubles": (
            f"{with_.condition}, {words.observer} is more than twice as likely to {believe} as {otherwise}.",
            with_.probability > 2 * without.probability,
        ),
    }


def _rating(name: str, rating: Rating) -> Question:
    return Question(id=name, text=rating.text, options=rating.labels, as_scale=True)
