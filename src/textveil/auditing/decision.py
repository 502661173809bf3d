"""May this release be shared with that audience? Each audience has its checks, and all must pass.

A decision holds no private text. A check that could not run, or had too little to go on, is no pass.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from textveil.auditing.identifiers import NONE_FOUND, NONE_MARKED
from textveil.auditing.outcome import Summary
from textveil.auditing.threat import SHIPPED, Threat
from textveil.auditing.verdict import percent
from textveil.core.receipt import Receipt
from textveil.errors import TextveilError

WORD_ATTACKS = ("nearest", "bayes", "learned", "masked", "contextual")
Status = Literal["pass", "fail", "unknown"]


class Audience(NamedTuple):
    who: str
    assumption: str


AUDIENCES = {
    "internal": Audience("colleagues", "They are bound by policy, and hold none of the original texts."),
    "partner": Audience(
        "a partner", "They are bound by contract, hold none of the original texts, and know public facts."
    ),
    "public": Audience("the public", "Anyone may read it, including someone who holds a person's text."),
}


@dataclass(frozen=True, kw_only=True)
class Findings:
    """What was measured. `attacks` holds each attack's summary, and `skipped` why others did not run."""

    attacks: Mapping[str, Summary]
    skipped: Mapping[str, str] = field(default_factory=dict)
    receipt: Receipt | None = None


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    finding: str


@dataclass(frozen=True, kw_only=True)
class Decision:
    audience: str
    share: bool
    reasons: list[str]
    checks: list[Check]


def checked_audience(audience: str) -> str:
    if (name := str(audience).strip().lower()) not in AUDIENCES:
        raise TextveilError(f"The audience is one of {', '.join(AUDIENCES)}.")
    return name


def decide(findings: Findings, audience: str, threat: Threat | None = None) -> Decision:
    """The reasons are the findings of the checks that did not pass or, if all did, of them all."""
    audience = checked_audience(audience)
    checks = list(_checks(findings, audience, threat or SHIPPED[audience]))
    open_ = [check for status in ("fail", "unknown") for check in checks if check.status == status]
    reasons = [check.finding for check in open_ or checks]
    return Decision(audience=audience, share=not open_, reasons=reasons, checks=checks)


def _checks(findings: Findings, audience: str, threat: Threat) -> Iterator[Check]:
    attacks, limits = findings.attacks, threat.limits

    def within(name: str, rate: Summary | None, limit: float, otherwise: Status = "unknown") -> Check:
        if rate is None:
            return Check(name, otherwise, f"{name} was not measured.")
        finding = f"{name}: {percent(rate['success'])}. The limit is {percent(limit)}."
        return Check(name, "fail" if rate["success"] > limit else "pass", finding)

    found = attacks.get("identifiers", {})
    ran: Status = (
        "pass" if found or findings.skipped.get("identifiers") in (NONE_FOUND, NONE_MARKED) else "unknown"
    )
    yield within("identifiers", found.get("direct"), limits.identifiers, ran)
    if audience != "internal":
        yield within("quasi_identifiers", found.get("quasi"), limits.quasi_identifiers, ran)
        rare = [attacks[name]["rare"] for name in WORD_ATTACKS if "rare" in attacks.get(name, {})]
        yield within(
            "rare_words", max(rare, key=lambda rate: rate["success"], default=None), limits.rare_words
        )
    if audience == "public":
        for name in ("linkage", "membership", "authorship"):
            rate = attacks.get(name, {}).get("tpr_at_1pct_fpr", attacks.get(name))
            yield within(name, rate, limits.advantage + (rate.get("chance", rate["baseline"]) if rate else 0))
