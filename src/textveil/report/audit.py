"""An audit as one self-contained page. It quotes the most exposed texts, so it is private."""

from collections.abc import Iterator

from textveil.auditing.outcome import Summary
from textveil.auditing.result import Audit
from textveil.auditing.verdict import chance, percent
from textveil.report import audit_figures
from textveil.report.audit_summary import figures, further_findings, number, skipped_by_reason
from textveil.report.page import render

_WORDS_SHOWN = 15
_DESCRIPTIONS = {
    "nearest": "Takes each output word, or the word nearest to it, for the original.",
    "bayes": "Knows the mechanism and how common words are. The best possible without context.",
    "learned": "Learns the substitutions from half of the pairs, and tries them on the other half.",
    "masked": "Hides each private word and lets a language model fill the gap.",
    "contextual": "Multiplies the mechanism's channel by a language model's prior.",
    "linkage": "Holds the original among other texts, and has to pick it first (P@1).",
    "membership": "Holds a text, and has to tell whether it is in the release.",
    "authorship": "Predicts who wrote the text.",
    "attribute": "Predicts the named attribute of the writer.",
    "identifiers": "Identifiers that survive whole, or are recovered whole.",
}
_DETAILS = {
    "content": "content words",
    "rare": "rare words",
    "recall_at_10": "among the first ten (R@10)",
    "mrr": "mean reciprocal rank",
    "tpr_at_1pct_fpr": "found at 1% false alarms",
    "static": "trained on clean text",
    "adaptive": "trained on private text",
    "survived": "survive whole",
    "in_part": "show at least one word",
}


def audit_page(found: Audit) -> str:
    return render(
        "audit.html",
        audit=found,
        examples=found._examples,
        findings=[*found.verdict["findings"], *further_findings(found)],
        skipped=skipped_by_reason(found),
        descriptions=_DESCRIPTIONS,
        words=_most_surviving(found),
        correlated=[name for name in found.attacks if any(name in row for row in found.proxies.values())],
        plots={
            "attacks": audit_figures.attacks_plot(found) if found.attacks else None,
            "measures": audit_figures.measures_plot(found),
            "releases": audit_figures.releases_plot(found),
            "training": audit_figures.training_plot(found),
        },
        details=_details,
        figures=figures,
        number=number,
        percent=percent,
        chance=chance,
    )


def _details(name: str, attack: Summary) -> Iterator[tuple[str, list[str], str]]:
    """The rows under an attack: each one's label, figures and status."""
    parts = [(label, "", attack[key]) for key, label in _DETAILS.items() if key in attack]
    parts += [(kind, "", one) for kind, one in attack.get("kinds", {}).items()]
    for method, one in attack.get("methods", {}).items():
        fewer = one.get("candidates") != attack.get("candidates")
        among = f", among {one['candidates']:,}" if fewer else ""
        parts.append((f"by {method.replace('_', ' ')}{among}", name, one))
    return ((label, figures(scale, part), part["status"]) for label, scale, part in parts)


def _most_surviving(found: Audit) -> list[Summary]:
    """The content words that come out as they went in most often."""
    if found.per_word.is_empty():
        return []
    survival = "n_w" if "n_w" in found.per_word.columns else "n_w_estimate"
    return (
        found.per_word.filter("content")
        .sort(survival, "count", descending=True)
        .head(_WORDS_SHOWN)
        .to_dicts()
    )
