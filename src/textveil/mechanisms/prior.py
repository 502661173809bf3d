"""A public distribution over the lexicon, in integer weights so that sampling is exact."""

import numpy as np

from textveil.core.noise import Noise
from textveil.plumbing.arrays import Floats, Ints
from textveil.text.lexicon.lexicon import Lexicon

# Running sums of the weights must fit in 32 bits.
_RESOLUTION = 2.0**30


class Prior:
    """q(y) in proportion to frequency^alpha. Every word has a weight of at least 1."""

    def __init__(self, frequencies: Floats, alpha: float) -> None:
        shares = (frequencies / frequencies.max()) ** alpha
        self.weights: Ints = np.maximum(shares / shares.sum() * _RESOLUTION, 1).astype(np.int64)
        self._cumulative: Ints = self.weights.cumsum()
        self.total = int(self._cumulative[-1])
        self.probabilities: Floats = self.weights / self.total

    @classmethod
    def of(cls, lexicon: Lexicon, alpha: float) -> "Prior":
        return lexicon.derived.remember(("prior", alpha), lambda: cls(lexicon.frequencies, alpha))

    def sample(self, noise: Noise) -> Ints:
        return self._cumulative.searchsorted(noise.below(self.total), side="right")
