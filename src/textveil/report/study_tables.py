"""A study's results as tables of words, which the terminal and the HTML report share."""

from collections import Counter
from typing import Any

from textveil.plumbing.chances import percent
from textveil.report.terminal import Table

Document = dict[str, Any]

SYNTHETIC = "These participants are synthetic. The results say nothing about real people."
OUTCOMES = {
    "objective_understanding": "Objective understanding",
    "expectations": "Right expectations",
    "understanding": "Subjective understanding",
    "confidence": "Confidence in deciding",
    "enough_information": "Enough information",
    "willing": "Willing to share",
}
_STATUSES = {
    "fitted": "Fitted within the tested range",
    "separated": "A clean switch: the middle of the gap",
    "bracketed": "A sharp switch: between the two values of ε around it",
    "below_range": "Mostly refuses even the smallest ε: counted as 0",
    "never_shares": "Never shares: counted as 0",
    "above_range": "Mostly accepts even the largest ε: counted as that ε",
    "always_shares": "Always shares: counted as the largest ε",
    "reversed": "Refuses less as the risk grows: no threshold",
    "too_few_levels": "Answers at one ε only: no threshold",
}
_NONE = "–"


def score_name(name: str) -> str:
    for scale, title in (("iuipc", "IUIPC"), ("web_use_skill", "Web-Use Skill")):
        if name == scale or name.startswith(f"{scale}_"):
            return title + name.removeprefix(scale).replace("_", ": ", 1)
    return name[:1].upper() + name[1:].replace("_", " ")


def figure(value: float | None, spec: str = "z.2f") -> str:
    if value is None:
        return _NONE
    # Two decimals would show a small threshold as 0, which means something else.
    return format(value, ".2g" if spec == "z.2f" and 1e-6 <= abs(value) < 0.01 else spec).replace("-", "−")


def p_value(p: float | None) -> str:
    return "< 0.0001" if p is not None and p < 0.0001 else figure(p, ".4f" if p and p < 0.01 else ".3f")


def with_interval(row: Document, key: str, spec: str = "z.2f") -> str:
    return figure(row[key], spec) + ("" if row["low"] is None else f" {_interval(row, spec)}")


def _interval(row: Document, spec: str) -> str:
    end = "or more" if row["high"] is None else f"to {figure(row['high'], spec)}"
    return f"({figure(row['low'], spec)} {end})"


def bracketed(row: Document) -> str:
    """Without the estimate, whose decimals would claim more than the answers show."""
    words = "between {:g} and {:g}, bracketed".format(*row["bracket"])
    if row["low"] is None or [row["low"], row["high"]] == row["bracket"]:
        return words
    return f"{words} {_interval(row, 'z.2f')}"


def scenarios_of(document: Document) -> list[str]:
    return sorted({row["scenario"] for row in document["thresholds"]} - {None})


def people_name(people: int | None) -> str:
    return "All" if people is None else f"{people:,}"


def thresholds_table(document: Document) -> Table:
    found = {(row["scenario"], row["people"]): row for row in document["thresholds"]}
    scenarios = scenarios_of(document)
    columns = [None, *scenarios] if len(scenarios) > 1 else scenarios

    def cell(row: Document | None) -> str:
        if row is None:
            return _NONE
        if row["bracket"]:
            return bracketed(row)
        at_least = "≥ " if row["status"] in ("above_range", "always_shares") else ""
        return at_least + with_interval(row, "epsilon")

    return Table(
        ["In the data", *(scenario or "All scenarios" for scenario in columns)],
        [
            [
                f"{people:,} people" if people else "Any number",
                *(cell(found.get((scenario, people))) for scenario in columns),
            ]
            for pooled, people in found
            if pooled is None
        ],
    )


def fits_table(document: Document) -> Table:
    return Table(
        [
            "Scenario",
            "People",
            "Result",
            "Crosses 50% at",
            "Slope",
            "Lapse",
            "RMSE",
            "r²",
            "Pearson r",
            "Participants",
        ],
        [
            [
                row["scenario"] or "All",
                people_name(row["people"]),
                row["status"].replace("_", " "),
                *(figure(row[key]) for key in ("crossing", "slope")),
                *(figure(row[key], ".3f") for key in ("lapse", "rmse", "r_squared")),
                figure(row["correlation"]["r"]),
                f"{row['participants']:,}",
            ]
            for row in document["thresholds"]
        ],
        labels=3,
    )


def rates_table(document: Document) -> Table:
    levels = [rate["epsilon"] for rate in document["thresholds"][0]["rates"]]
    rows = []
    for row in document["thresholds"]:
        rates = {rate["epsilon"]: rate["dont_share"] for rate in row["rates"]}
        rows.append(
            [
                row["scenario"] or "All",
                people_name(row["people"]),
                *(figure(rates.get(level), ".0%") for level in levels),
            ]
        )
    return Table(["Scenario", "People", *(f"ε {level:g}" for level in levels)], rows, labels=2)


def statuses_table(document: Document) -> Table:
    counts = Counter(row["status"] for row in document["participant_thresholds"])
    return Table(
        ["A person's curve, and its threshold", "Curves"],
        [[words, f"{counts[status]:,}"] for status, words in _STATUSES.items() if counts[status]],
    )


def scores_table(document: Document) -> Table:
    return Table(
        ["Score", "r with a person's mean threshold", "p", "Participants"],
        [
            [score_name(name), with_interval(row, "r"), p_value(row["p"]), f"{row['count']:,}"]
            for name, row in document["correlations"].items()
        ],
    )


def flagged_table(document: Document) -> Table:
    counts = ("trials", "too_fast", "failed_checks")
    rows = [
        [row["participant"], *(f"{row[key]:,}" for key in counts)] for row in document["quality"]["flagged"]
    ]
    return Table(["Participant", "Answers", "Too fast", "Failed checks"], rows)


def sample_tables(document: Document) -> list[Table]:
    numbers, choices = document["demographics"]["numbers"], document["demographics"]["choices"]
    summaries = [
        [score_name(name), *(figure(row[key]) for key in ("mean", "median", "sd")), f"{row['count']:,}"]
        for name, row in numbers.items()
    ]
    tables = [Table(["", "Mean", "Median", "SD", "Participants"], summaries)] if summaries else []
    for name, tally in choices.items():
        counts = [(row["answer"], row["count"]) for row in tally["answers"]] + [
            ("All other answers", tally["others"])
        ]
        rows = [
            [answer, f"{count:,}", percent(count / tally["count"], 3)] for answer, count in counts if count
        ]
        tables.append(Table([score_name(name), "Participants", "Share"], rows))
    return tables


def arms_table(document: Document) -> Table:
    arms = document["arms"]
    rows = [
        [label, *(figure(arm["means"][name], ".0%" if name == "willing" else ".2f") for arm in arms)]
        for name, label in OUTCOMES.items()
    ]
    sizes = ["Participants", *(f"{arm['participants']:,}" for arm in arms)]
    return Table(["", *(arm["arm"] for arm in arms)], [sizes, *rows])


def questions_table(document: Document) -> Table:
    arms = document["arms"]
    rows = [
        [score_name(name).replace(" ", ": ", 1), *(figure(arm["right"][name], ".0%") for arm in arms)]
        for name in arms[0]["right"]
    ]
    return Table(["Question", *(arm["arm"] for arm in arms)], rows)


def _ratio(row: Document) -> list[str]:
    return [with_interval(row, "odds_ratio") + ("*" if row["corrected"] else ""), p_value(row["p"])]


def odds_ratios_table(document: Document) -> Table:
    rows = [
        [OUTCOMES[row["outcome"]], row["arm"], row["control"], *_ratio(row)]
        for row in document["odds_ratios"]
    ]
    return Table(["Outcome", "Arm", "Against", "Odds ratio", "p"], rows, labels=3)


def willing_table(document: Document) -> Table:
    rows = [
        [f"ε = {row['epsilon']:g}", f"{row['participants']:,}", figure(row["willing"], ".0%"), *_ratio(row)]
        for row in document["willing_by_epsilon"]
    ]
    return Table(["", "People", "Willing to share", "Odds ratio against the smallest ε", "p"], rows)


def releases_table(document: Document) -> Table:
    releases = document["releases"]
    rows = [
        ["Texts judged", *(f"{release['judged']:,}" for release in releases)],
        [
            f"Picked right (chance {percent(document['chance'])})",
            *(with_interval(release["pick"], "mean", ".0%") for release in releases),
        ],
        [
            f"Given away, 1 to {document['top_rating']}",
            *(with_interval(release["rate"], "mean") for release in releases),
        ],
        *(
            [measure, *(figure(release["measures"][measure], ".2f") for release in releases)]
            for measure in document["correlations"]
        ),
    ]
    return Table(["", *(release["texts"] for release in releases)], rows)


def agreement_table(document: Document) -> Table:
    rows = [
        [measure, with_interval(kinds["pick"], "r"), with_interval(kinds["rate"], "r")]
        for measure, kinds in document["correlations"].items()
    ]
    return Table(["Measure", "ρ with right picks", "ρ with ratings"], rows)
