"""A public distribution over the lexicon, in integer weights so that sampling is exact."""

import numpy as np

from textveil.core.noise import Noise
from textveil.plumbing.arrays import Floats, Ints
from textveil.text.lexicon.lexicon import Lexicon, domain_of
from textveil.text.lexicon.parts import shares

# Running sums of the weights must fit in 32 bits.
_RESOLUTION = 2.0**30
# So many of a vocabulary's commonest words get equal weights, which lets them all survive an ε of 8. After
# them the weight falls with the square of a word's use. A word that all text uses counts for a little less.
# Tuned on Banking77's training set.
_FULL_WORDS, _DISCOUNT, _RARE = 180, 0.15, 1e-5


class Prior:
    """q(y) in proportion to frequency^alpha. Every word has a weight of at least 1.

    A domain's vocabulary takes its share of q, and spreads it so that many of its words survive.
    """

    def __init__(self, lexicon: Lexicon, alpha: float) -> None:
        general, counts, share = domain_of(lexicon) or (lexicon.frequencies, None, 0.0)
        q = shares((general / general.max()) ** alpha)
        if counts is not None:
            use = counts / np.maximum(general, _RARE) ** _DISCOUNT
            full = np.sort(use[use > 0])[::-1][:_FULL_WORDS][-1]
            q = (1 - share) * q + share * shares(np.minimum(use / full, 1) ** 2)
        self.weights: Ints = np.maximum(q * _RESOLUTION, 1).astype(np.int64)
        self._cumulative: Ints = self.weights.cumsum()
        self.total = int(self._cumulative[-1])
        self.probabilities: Floats = self.weights / self.total

    @classmethod
    def of(cls, lexicon: Lexicon, alpha: float) -> "Prior":
        return lexicon.derived.remember(("prior", alpha), lambda: cls(lexicon, alpha))

    def sample(self, noise: Noise) -> Ints:
        return self._cumulative.searchsorted(noise.below(self.total), side="right")
