"""An audit in a few lines for the terminal. They hold no private text."""

import textwrap

from textveil.auditing.outcome import Summary
from textveil.auditing.result import Audit
from textveil.auditing.verdict import percent
from textveil.report.terminal import bullet

_WIDTH = 100


def summarise(found: Audit) -> str:
    lines = [found.verdict["headline"], *map(bullet, [*found.verdict["findings"], *further_findings(found)])]
    if found.attacks:
        lines += ["", f"{'Attack':<13}{'Success':>8}  {'95% interval':<18}{'Baseline':>8}"]
        for name, attack in found.attacks.items():
            success, low, high, baseline = figures(name, attack)
            lines.append(f"{name:<13}{success:>8}  {f'{low} to {high}':<18}{baseline:>8}  {attack['status']}")
    if found.metrics:
        means = ", ".join(f"{name}\u00a0{number(metric['mean'])}" for name, metric in found.metrics.items())
        lines += [
            "",
            textwrap.fill(f"Measures: {means}", _WIDTH, subsequent_indent="  ").replace("\u00a0", " "),
        ]
    if found.skipped:
        lines += ["", "Skipped, which does not mean safe:"]
        lines += [bullet(f"{names}: {reason}.") for reason, names in skipped_by_reason(found).items()]
    if found.notes:
        lines += ["", "Notes:", *map(bullet, found.notes)]
    return "\n".join(lines)


def further_findings(found: Audit) -> list[str]:
    findings = []
    if found.over_time:
        first, last = (found.over_time["points"][place] for place in (0, -1))
        group = "content" if "content" in last else "words"
        findings.append(
            f"In a sample, {last['releases']} releases of a text give up {percent(last[group]['success'])} "
            f"of its {'content ' * (group == 'content')}words, and one {percent(first[group]['success'])}."
        )
    if groups := found.anonymity:
        unique, subject = groups["unique_columns"], "The copied columns"
        if unique:
            findings.append(f"Copied columns that differ in every row make k = 1: {', '.join(unique)}.")
            subject = "Without them, the other copied columns"
        if groups["columns"] != unique:
            findings.append(
                f"{subject} ({', '.join(groups['columns'])}) give k = {groups['k']:,}, "
                f"ℓ = {groups['l']:,} and t = {groups['t']:.2f}."
            )
    return findings


def figures(name: str, attack: Summary) -> list[str]:
    """Success, its interval's ends and the baseline. Membership's are areas under a curve, not shares."""
    values = [attack[key] for key in ("success", "low", "high", "baseline")]
    if name == "membership":
        return [f"AUC {values[0]:.2f}", *(f"{value:.2f}" for value in values[1:])]
    return [percent(value) for value in values]


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value > 1 else f"{value:.3f}"


def skipped_by_reason(found: Audit) -> dict[str, str]:
    names: dict[str, list[str]] = {}
    for name, reason in found.skipped.items():
        names.setdefault(reason, []).append(name)
    return {reason: ", ".join(listed) for reason, listed in names.items()}
