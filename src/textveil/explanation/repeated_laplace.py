"""Several Laplace releases, composed numerically.

The privacy loss of one release is moved onto a grid in the way that keeps both neighbours' probabilities
(Doroshenko et al., 2022). That can only overstate the risk. Losses add up, so their distributions convolve.
"""

import math

import numpy as np


def summed_losses(epsilon: float, times: int) -> list[tuple[float, float]]:
    """Each total privacy loss, from the highest down, with its probability."""
    cells = max(2, min(100, 20_000 // times))
    edges, width = np.linspace(epsilon, -epsilon, cells + 1, retstep=True)
    shrink = math.exp(width / 2)
    within = -math.expm1(width / 2) * np.exp((edges[:-1] - epsilon) / 2) / 2
    single = np.append(within, 0) / (1 + shrink) + np.append(0, within) * shrink / (1 + shrink)
    single[0] += 1 / 2
    single[-1] += math.exp(-epsilon) / 2

    # Direct convolution keeps the relative precision of the tails, which an FFT would lose.
    total = np.ones(1)
    for bit in f"{times:b}":
        total = np.convolve(total, total)
        total = np.convolve(total, single) if bit == "1" else total
    middle = cells * times / 2
    return [(float(width) * (step - middle), mass) for step, mass in enumerate(total.tolist())]
