"""A summary's findings as a page, as JSON, as CSV and for the terminal."""

import json
from collections.abc import Callable
from pathlib import Path

from textveil.corpus.findings import Finding, findings
from textveil.errors import TextveilError
from textveil.plumbing.atomic import write_text
from textveil.plumbing.chances import percent
from textveil.report.page import render
from textveil.report.terminal import Table, grid, wrap
from textveil.text.summary import Summary

_GROUPS_IN_TERMINAL = 8


def page(summary: Summary) -> str:
    found = findings(summary)
    widest = max([group.high for group in found.groups] + [1])
    promise = summary.receipt.guarantee
    return render(
        "summary.html", summary=summary, found=found, widest=widest, promise=promise, percent=percent
    )


_FORMS: dict[str, Callable[[Summary], str]] = {
    ".html": page,
    ".htm": page,
    ".json": lambda summary: json.dumps(findings(summary).to_dict(), indent=2, ensure_ascii=False) + "\n",
    ".csv": lambda summary: findings(summary).to_csv(),
}


def check_report_path(path: Path) -> None:
    if path.suffix.lower() not in _FORMS:
        raise TextveilError(f"The report {path} must end in .html, .json or .csv.")
    if not path.parent.is_dir():
        raise TextveilError(f"Cannot write {path}: there is no folder {path.parent}.")


def write_report(summary: Summary, path: Path) -> None:
    write_text(path, _FORMS[path.suffix.lower()](summary))


def terminal_lines(summary: Summary) -> str:
    found = findings(summary)
    shown = found.groups[:_GROUPS_IN_TERMINAL]
    rows = [[group.name, ", ".join(group.words[:4]), _people(group)] for group in shown]
    table = grid(Table([summary.label or "Theme", "Typical words", "People (95%)"], rows, labels=2))
    rest = [f"{len(found.groups) - len(shown)} more"] * (len(found.groups) > len(shown))
    rest += [f"{len(found.too_rare)} too rare to show"] * bool(found.too_rare)
    lines = [
        f"People: about {_people(found.everyone)}. Words: {len(summary.words):,}. "
        f"Phrases: {len(summary.phrases):,}.",
        table,
        f"... and {', and '.join(rest)}." if rest else "",
        *(wrap(warning, "Warning: ") for warning in found.warnings),
    ]
    return "\n".join(filter(None, lines))


def _people(finding: Finding) -> str:
    return f"{finding.people:,} ({finding.low:,} to {finding.high:,})"
