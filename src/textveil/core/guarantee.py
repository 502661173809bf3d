"""What a mechanism promises about one word."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Literal

from textveil.core.loss import UNBOUNDED, Loss
from textveil.errors import TextveilError

Kind = Literal["pure", "metric", "partial", "none"]

# Far beyond any use on both sides, and well inside what floating point handles.
MIN_EPSILON, MAX_EPSILON = 1e-6, 1e9


@dataclass(frozen=True)
class Guarantee:
    """`epsilon` is the pure bound: no output is more than e^epsilon times likelier under one word
    than under another. `pure` and `metric` guarantees have one; `partial` and `none` do not.

    `exposed` and `notes` are plain sentences for the receipt. `metric` names a metric guarantee's distance.
    """

    kind: Kind
    epsilon: float | None = None
    exposed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    metric: str = "distance"

    def __post_init__(self) -> None:
        if self.kind in ("pure", "metric"):
            if self.epsilon is None or not 0 <= self.epsilon < math.inf:
                raise TextveilError(f"A {self.kind} guarantee needs a finite pure bound as its epsilon.")
        elif self.kind not in ("partial", "none") or self.epsilon is not None:
            raise TextveilError("A guarantee is pure or metric with an epsilon, or partial or none without.")

    @property
    def loss(self) -> Loss:
        return UNBOUNDED if self.epsilon is None else Loss(self.epsilon, metric=self.kind == "metric")


def checked_epsilon(value: object, name: str = "epsilon") -> float:
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not MIN_EPSILON <= float(value) <= MAX_EPSILON
    ):
        raise TextveilError(f"{name} must be a positive number, from {MIN_EPSILON:g} to {MAX_EPSILON:g}.")
    return float(value)
