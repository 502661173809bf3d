"""The trade-off curve of any ρ-zCDP mechanism (Bun and Steinke, 2016).

Only Gaussian noise turns ρ into μ = √(2ρ). Other mechanisms with the same ρ can leak more, so this curve
uses the definition alone: the Rényi divergence of order a between an attack's two rates is at most a·ρ.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from textveil.explanation.tradeoff import Curve, crossing


@dataclass(frozen=True)
class Concentrated(Curve):
    rho: float

    @cached_property
    def _orders(self) -> NDArray[np.float64]:
        # Leaving orders out can only loosen the bound. The useful ones lie near 1 + √(ln(1/δ)/ρ).
        return 1 + np.geomspace(1e-4, 50, 400) / math.sqrt(self.rho)

    def _allows(self, one: float, other: float) -> bool:
        a = self._orders
        moments = (
            np.logaddexp(
                a * math.log(p) + (1 - a) * math.log(q), a * math.log1p(-p) + (1 - a) * math.log1p(-q)
            )
            for p, q in ((one, other), (other, one))
        )
        return all(bool((moment <= (a - 1) * a * self.rho + 1e-15 * a).all()) for moment in moments)

    def power(self, false_alarms: float) -> float:
        if false_alarms in (0, 1):
            return float(false_alarms)
        return crossing(lambda rate: rate >= 1 or not self._allows(rate, false_alarms), false_alarms, 1.0)

    def error(self) -> float:
        return max(0.0, crossing(lambda rate: self._allows(1 - rate, rate), 1e-15, 0.5) - 2e-15)

    def delta_at(self, epsilon: float) -> float:
        """Canonne, Kamath and Steinke (2020)."""
        a = self._orders
        logs = (a - 1) * (a * self.rho - epsilon + np.log1p(-1 / a)) - np.log(a)
        return min(self._advantage, math.exp(min(0.0, float(logs.min()))))

    @cached_property
    def _advantage(self) -> float:
        return 1 - 2 * self.error()

    def repeated(self, times: int) -> Curve:
        return Concentrated(self.rho * times)
