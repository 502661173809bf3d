"""The odds explanation (Nanayakkara et al., 2023): how many of 100 possible reports point at a person.

The observer knows everyone else's data, starts at even odds, and picks the likelier answer. They are then
wrong equally often either way, at the point where the trade-off curve meets the diagonal.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

from textveil.explanation.scenario import Scenario
from textveil.explanation.tradeoff import Curve, Gaussian, Laplace
from textveil.plumbing.chances import out_of_100

Setting = Literal["opt-out", "may-lie"]
SETTINGS = ("opt-out", "may-lie")

# Evenly spaced quantiles in a mixed order: every reader gets the same examples, and none an unlucky draw.
_QUANTILES = (0.45, 0.85, 0.15, 0.65, 0.05, 0.55, 0.95, 0.25, 0.75, 0.35)


@dataclass(frozen=True)
class SampleReport:
    shows: str
    points_at_you: bool


@dataclass(frozen=True)
class Choice:
    """One side of the odds. It reads "{condition}, {frequency} {outcome}"."""

    condition: str
    probability: float
    frequency: str
    outcome: str
    samples: tuple[SampleReport, ...] = ()

    def __str__(self) -> str:
        return f"{self.condition}, {self.frequency} {self.outcome}"


@dataclass(frozen=True)
class Odds:
    without: Choice
    with_: Choice
    sample_caption: str = ""

    @property
    def choices(self) -> tuple[Choice, Choice]:
        return self.without, self.with_


def conditions(scenario: Scenario, setting: Setting) -> tuple[str, str]:
    if setting == "opt-out":
        return "If you do not take part", "If you take part"
    return f"If you {scenario.untruthful}", f"If you {scenario.truthful}"


def odds_for(curve: Curve, scenario: Scenario, setting: Setting, reports: str = "reports") -> Odds:
    error = curve.error()
    outcome = f"possible {reports} will lead {scenario.observer} to believe that {scenario.secret}."
    without, with_ = (
        Choice(condition, chance, out_of_100(chance), outcome, _samples(curve, count, chance))
        for count, condition, chance in zip(
            (0, 1), conditions(scenario, setting), (error, 1 - error), strict=True
        )
    )
    if isinstance(curve, Laplace | Gaussian):
        caption = (
            f"Each example gives the number of {scenario.counted}, after noise. The true number is 0 in the "
            "first case and 1 in the second. Any number above 0.5 points at you."
        )
    else:
        caption = f"Each example shows whether a report points at you, in the eyes of {scenario.observer}."
    return Odds(without, with_, caption)


def _samples(curve: Curve, true_count: int, chance: float) -> tuple[SampleReport, ...]:
    if isinstance(curve, Laplace):
        noise = [math.copysign(math.log(2 * min(q, 1 - q)), q - 0.5) / curve.epsilon for q in _QUANTILES]
    elif isinstance(curve, Gaussian):
        noise = [NormalDist().inv_cdf(q) / curve.mu for q in _QUANTILES]
    else:
        return tuple(SampleReport("yes" if q > 1 - chance else "no", q > 1 - chance) for q in _QUANTILES)
    counts = [true_count + shift for shift in noise]
    return tuple(SampleReport(_shown(count), count > 0.5) for count in counts)


def _shown(count: float) -> str:
    decimals = 2 if round(count, 1) == 0.5 else 1
    return f"{count:z,.{decimals}f}".replace("-", "−")
