"""A study's main results, for the terminal."""

from textveil.report import study_tables as tables
from textveil.report.study_tables import Document
from textveil.report.terminal import Table, grid


def analysis_text(document: Document) -> str:
    parts = [tables.SYNTHETIC] if document["synthetic"] else []
    people = f"Participants: {document['participants']:,}."
    if document["task"] == "acceptance":
        pooled = document["thresholds"][0]["correlation"]
        parts += [
            f"{people} Trials: {document['trials']:,}.\n"
            "The ε at which half of the answers refuse, with 95% intervals. At 0, most would not share.",
            grid(tables.thresholds_table(document)),
            f"Refusal against ε: Pearson r {tables.figure(pooled['r'])}, p {tables.p_value(pooled['p'])}.",
            grid(tables.scores_table(document)),
        ]
    elif document["task"] == "explanation":
        parts += [
            f"{people} Odds ratios with 95% intervals. * marks groups that do not overlap.",
            grid(tables.odds_ratios_table(document)),
            grid(tables.willing_table(document)),
        ]
    else:
        parts += [
            f"{people} Human judgements, with 95% intervals, beside the audit's measures.",
            grid(tables.releases_table(document)),
            grid(tables.agreement_table(document)),
        ]
    return "\n\n".join(filter(None, parts))


def sample_size_text(document: Document) -> str:
    rows = [
        [cell["scenario"], f"{cell['people']:,}", tables.figure(cell["epsilon"]), f"{cell['participants']:,}"]
        for cell in document["cells"]
    ]
    return (
        f"About {document['participants']:,} finished participants in all bring every 95% interval within "
        f"± {document['precision']:g}.\n"
        "This is a simulation: it holds if people vary as assumed (--slope, --sd).\n\n"
        + grid(Table(["Scenario", "People", "Threshold", "Participants in all"], rows))
    )
