"""Whether a setting's release may be shared with an audience, by the audit's own decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from textveil.auditing.columns import OtherColumns
from textveil.auditing.decision import decide
from textveil.auditing.findings import Findings
from textveil.auditing.outcome import Summary
from textveil.auditing.threat import Threat
from textveil.comparison.sample import Source


@dataclass(frozen=True)
class Readers:
    audience: str
    threat: Threat

    @property
    def attacks(self) -> set[str]:
        """The slow attacks that the decision rests on."""
        return {"identifiers", *["linkage", "membership", "authorship"] * (self.audience == "public")}

    def decide(self, findings: Findings) -> Summary:
        decision = decide(findings, self.audience, self.threat)
        return {"share": decision.share, "reasons": decision.reasons, "unmet": sorted(decision.unmet)}

    def without_telling_columns(self, source: Source) -> Source:
        """No setting mends a copied column, so the commands drop those that would fail the audit."""
        label = [cells.name for role, cells in source.sides.items() if role == "label"]
        columns = OtherColumns.of(source.copied, originals=(), personal=(), trusted=label)
        telling = list(columns.identifying)
        if self.audience != "internal":
            telling += columns.singling_out(self.threat.limits.smallest_group)
        return replace(source, dropped=[*source.dropped, *telling])


def over_repeats(decisions: Sequence[Summary]) -> Summary:
    """A setting passes only if it does every time, since the real release is one more draw."""
    return max(decisions, key=lambda decision: len(decision["unmet"]))
