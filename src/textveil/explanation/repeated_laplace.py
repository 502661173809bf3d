"""Several Laplace releases, composed numerically.

The privacy loss of one release is moved onto a grid in the way that keeps both neighbours' probabilities
(Doroshenko et al., 2022). That can only overstate the risk. Losses add up, so their distributions convolve.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from textveil.explanation.tradeoff import Curve, Repeated


@dataclass(frozen=True)
class RepeatedLaplace(Repeated):
    @cached_property
    def _outcomes(self) -> list[tuple[float, float]]:
        cells = max(2, min(100, 20_000 // self.times))
        edges, width = np.linspace(self.epsilon, -self.epsilon, cells + 1, retstep=True)
        shrink = math.exp(width / 2)
        within = -math.expm1(width / 2) * np.exp((edges[:-1] - self.epsilon) / 2) / 2
        single = np.append(within, 0) / (1 + shrink) + np.append(0, within) * shrink / (1 + shrink)
        single[0] += 1 / 2
        single[-1] += math.exp(-self.epsilon) / 2

        # Direct convolution keeps the relative precision of the tails, which an FFT would lose.
        total = np.ones(1)
        for bit in f"{self.times:b}":
            total = np.convolve(total, total)
            total = np.convolve(total, single) if bit == "1" else total
        middle = cells * self.times / 2
        return [(float(width) * (step - middle), mass) for step, mass in enumerate(total.tolist())]

    def repeated(self, times: int) -> Curve:
        return RepeatedLaplace(self.epsilon, 0.0, self.times * times)
