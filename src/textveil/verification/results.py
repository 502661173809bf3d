"""What a verification found. Every ε is in the unit of the claim."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Check:
    """On `samples` fresh runs of each of the `inputs`, the output met `event` this many times: `hits`.

    `refutable_epsilon` is the bound that a total giveaway would have yielded, and `samples_needed` the
    sample that would take it past the claim, if there is a feasible one.
    """

    name: str
    inputs: tuple[str, str]
    event: str
    samples: int
    hits: tuple[int, int]
    allowed_loss: float
    lower_bound: float
    refutable_epsilon: float
    samples_needed: int | None
    refuted: bool


@dataclass(frozen=True, kw_only=True)
class Verification:
    """With probability `confidence`, the true ε is at least `lower_bound`. Not refuted is not proof.

    The verdict is "inconclusive" when no check was large enough to refute the claim. If the noise is
    `replayed`, runs are not independent: that refutes any ε, and there are no checks and no bound.
    """

    format: int = FORMAT
    mechanism: str
    kind: str
    epsilon: float
    claim: str
    confidence: float
    verdict: Literal["refuted", "not refuted", "inconclusive"]
    refuted: bool
    replayed: bool
    lower_bound: float | None
    refutable_epsilon: float | None
    checks: list[Check]
    skipped: dict[str, str]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
