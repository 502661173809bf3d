"""Guarantees as trade-off curves (f-DP: Dong, Roth and Su, 2022).

An attacker tests which of two neighbouring inputs gave an output. With a false-alarm rate α, they miss at
a rate of at least f(α). Every curve here is symmetric, and is stored as its power 1 − f(α), which keeps its
precision at the small α that matter. The same guarantee is also an ε-δ curve, δ(ε) = max (power(α) − e^ε·α).
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from statistics import NormalDist

SMALLEST = 1e-300


class Curve(ABC):
    @abstractmethod
    def power(self, false_alarms: float) -> float:
        """The most that any attack can detect at this false-alarm rate."""

    @abstractmethod
    def delta_at(self, epsilon: float) -> float:
        """A δ with which (ε, δ)-DP holds."""

    @abstractmethod
    def repeated(self, times: int) -> "Curve":
        """The guarantee of this many independent releases, taken together."""

    @property
    def pure_epsilon(self) -> float | None:
        """The ε that holds with δ = 0, if there is one."""
        return None

    def miss_rate(self, false_alarms: float) -> float:
        """f(α)."""
        return 1 - self.power(false_alarms)

    def error(self) -> float:
        """How often the best guess between two equally likely inputs is wrong: the α with f(α) = α."""
        return crossing(lambda alpha: self.miss_rate(alpha) <= alpha, SMALLEST, 0.5)

    def epsilon_at(self, delta: float) -> float | None:
        """The least ε that holds with this δ, if any does."""
        if delta == 0:
            return self.pure_epsilon
        if self.delta_at(0) <= delta:
            return 0.0
        if self.delta_at(1e30) > delta:
            return None
        return crossing(lambda epsilon: self.delta_at(epsilon) <= delta, 1e-18, 1e30)


@dataclass(frozen=True)
class WorstCase(Curve):
    """Any (ε, δ)-DP mechanism: f(α) = max(0, 1 − δ − e^ε·α, e^(−ε)·(1 − δ − α)). Pure DP has δ = 0."""

    epsilon: float
    delta: float = 0.0

    @property
    def pure_epsilon(self) -> float | None:
        return None if self.delta else self.epsilon

    def power(self, false_alarms: float) -> float:
        steep = self.delta + grown(false_alarms, self.epsilon)
        shallow = -math.expm1(-self.epsilon) + math.exp(-self.epsilon) * (self.delta + false_alarms)
        return min(1.0, steep, shallow)

    def delta_at(self, epsilon: float) -> float:
        pure = -math.expm1(min(0.0, epsilon - self.epsilon)) / (1 + math.exp(-self.epsilon))
        return self.delta + (1 - self.delta) * pure

    def error(self) -> float:
        return (1 - self.delta) * math.exp(-self.epsilon) / (1 + math.exp(-self.epsilon))

    def repeated(self, times: int) -> Curve:
        return self if times == 1 else Repeated(self.epsilon, self.delta, times)


@dataclass(frozen=True)
class Laplace(Curve):
    """Laplace noise of scale sensitivity/ε on one number."""

    epsilon: float

    @property
    def pure_epsilon(self) -> float:
        return self.epsilon

    def power(self, false_alarms: float) -> float:
        if (steep := grown(false_alarms, self.epsilon)) <= 0.5:
            return steep
        if false_alarms <= 0.5:
            return 1 - math.exp(-self.epsilon) / (4 * false_alarms)
        return 1 - math.exp(-self.epsilon) * (1 - false_alarms)

    def delta_at(self, epsilon: float) -> float:
        return abs(math.expm1(min(0.0, epsilon - self.epsilon) / 2))

    def error(self) -> float:
        return math.exp(-self.epsilon / 2) / 2

    def repeated(self, times: int) -> Curve:
        return self if times == 1 else RepeatedLaplace(self.epsilon, 0.0, times)


@dataclass(frozen=True)
class Gaussian(Curve):
    """μ-GDP, which is Gaussian noise of deviation sensitivity/μ: f(α) = Φ(Φ⁻¹(1 − α) − μ)."""

    mu: float

    def power(self, false_alarms: float) -> float:
        if false_alarms in (0, 1):
            return float(false_alarms)
        return _normal_below(NormalDist().inv_cdf(false_alarms) + self.mu)

    def delta_at(self, epsilon: float) -> float:
        """Φ(μ/2 − ε/μ) − e^ε·Φ(−μ/2 − ε/μ) (Balle and Wang, 2018)."""
        near, far = epsilon / self.mu - self.mu / 2, epsilon / self.mu + self.mu / 2
        if far < 30:
            return max(0.0, _normal_below(-near) - math.exp(epsilon) * _normal_below(-far))
        # e^ε·φ(far) = φ(near), so Mills' ratio avoids multiplying an overflow by an underflow.
        mills = (1 - far**-2 + 3 * far**-4 - 15 * far**-6) / far
        return max(0.0, _normal_below(-near) - NormalDist().pdf(near) * mills)

    def error(self) -> float:
        return _normal_below(-self.mu / 2)

    def repeated(self, times: int) -> Curve:
        return Gaussian(self.mu * math.sqrt(times))


@dataclass(frozen=True)
class Repeated(Curve):
    """Several (ε, δ)-DP releases, composed exactly (Kairouz, Oh and Viswanath, 2015).

    The worst case is randomised response each time, so the privacy loss is ε·(k − 2·lies), with a
    binomial number of lies. With probability 1 − (1 − δ)^k, some release gives everything away.
    """

    epsilon: float
    delta: float
    times: int

    @property
    def pure_epsilon(self) -> float | None:
        return None if self.delta else self.epsilon * self.times

    @cached_property
    def _failure(self) -> float:
        return -math.expm1(self.times * math.log1p(-self.delta))

    @cached_property
    def _outcomes(self) -> list[tuple[float, float]]:
        """Each privacy loss, from the highest down, with its probability."""
        k, log_truth = self.times, -math.log1p(math.exp(-self.epsilon))
        base = math.lgamma(k + 1) + k * (log_truth + math.log1p(-self.delta))
        return [
            (
                self.epsilon * (k - 2 * lies),
                math.exp(base - math.lgamma(lies + 1) - math.lgamma(k - lies + 1) - lies * self.epsilon),
            )
            for lies in range(k + 1)
        ]

    @cached_property
    def _corners(self) -> tuple[list[float], list[float]]:
        masses = [mass for _, mass in self._outcomes]
        return [0.0, *accumulate(reversed(masses))], list(accumulate(masses, initial=self._failure))

    @cached_property
    def _gains(self) -> list[tuple[float, float]]:
        return [(loss, mass) for loss, mass in self._outcomes if loss > 0 and mass > 1e-40]

    def power(self, false_alarms: float) -> float:
        alarms, powers = self._corners
        corner = bisect_left(alarms, false_alarms) - 1
        if corner < 0:
            return self._failure
        if corner >= len(self._outcomes):
            return 1.0
        loss, mass = self._outcomes[corner]
        return min(1.0, powers[corner] + min(mass, grown(false_alarms - alarms[corner], loss)))

    def delta_at(self, epsilon: float) -> float:
        excess = sum(-mass * math.expm1(epsilon - loss) for loss, mass in self._gains if loss > epsilon)
        return min(1.0, self._failure + excess)

    def error(self) -> float:
        return sum(mass if loss < 0 else mass / 2 for loss, mass in self._outcomes if loss <= 0)

    def repeated(self, times: int) -> Curve:
        return Repeated(self.epsilon, self.delta, self.times * times)


@dataclass(frozen=True)
class RepeatedLaplace(Repeated):
    @cached_property
    def _outcomes(self) -> list[tuple[float, float]]:
        # NumPy takes longer to load than all the rest of `explain`.
        from textveil.explanation.repeated_laplace import summed_losses

        return summed_losses(self.epsilon, self.times)

    def repeated(self, times: int) -> Curve:
        return RepeatedLaplace(self.epsilon, 0.0, self.times * times)


@dataclass(frozen=True)
class Except(Curve):
    """A curve that holds except with probability `delta`, as in approximate zCDP (Bun and Steinke, 2016)."""

    curve: Curve
    delta: float

    def power(self, false_alarms: float) -> float:
        return self.delta + (1 - self.delta) * self.curve.power(min(false_alarms / (1 - self.delta), 1.0))

    def delta_at(self, epsilon: float) -> float:
        return self.delta + (1 - self.delta) * self.curve.delta_at(epsilon)

    def error(self) -> float:
        return (1 - self.delta) * self.curve.error()

    def repeated(self, times: int) -> Curve:
        return Except(
            self.curve.repeated(times), min(-math.expm1(times * math.log1p(-self.delta)), 1 - 1e-15)
        )


@dataclass(frozen=True)
class Envelope(Curve):
    """The curve of a mechanism that meets each of several guarantees, such as the points of an ε-δ curve."""

    curves: tuple[Curve, ...]

    @property
    def pure_epsilon(self) -> float | None:
        return min((e for curve in self.curves if (e := curve.pure_epsilon) is not None), default=None)

    def power(self, false_alarms: float) -> float:
        return min(curve.power(false_alarms) for curve in self.curves)

    def delta_at(self, epsilon: float) -> float:
        return min(curve.delta_at(epsilon) for curve in self.curves)

    def error(self) -> float:
        return max(curve.error() for curve in self.curves)

    def repeated(self, times: int) -> Curve:
        if times == 1:
            return self
        return max((curve.repeated(times) for curve in self.curves), key=lambda curve: curve.error())


def crossing(holds: Callable[[float], bool], low: float, high: float) -> float:
    """The least positive number in a range at which `holds` turns true, by bisecting its logarithm."""
    for _ in range(64):
        middle = math.sqrt(low) * math.sqrt(high)
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def grown(probability: float, loss: float) -> float:
    """min(1, probability·e^loss), for any size of loss."""
    return math.exp(min(0.0, math.log(probability) + loss)) if probability > 0 else 0.0


def _normal_below(x: float) -> float:
    return math.erfc(-x / math.sqrt(2)) / 2
