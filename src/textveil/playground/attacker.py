"""The audit's Bayes attacker, for the crowd mechanism, at any ε without delay.

The audit reads the whole channel once for each ε, which takes seconds. A slider needs only the columns of
the few words that came out. There, P(y|x) is x's chance of a blind draw times q(y), plus y's share of x's
crowd. So argmax P(x)·P(y|x) is a word that lists y as a neighbour, or else the best word on blind draws.
"""

import numpy as np
from scipy.sparse import csr_array

from textveil.mechanisms.crowd import _COIN_BITS, Crowd, _Crowds
from textveil.plumbing.arrays import Ints
from textveil.text.lexicon.lexicon import Lexicon


class CrowdAttacker:
    """Holds public tables only."""

    def __init__(self, mechanism: Crowd, lexicon: Lexicon) -> None:
        self._mechanism, self._prior = mechanism, lexicon.frequencies
        self._crowds = crowds = _Crowds.of(lexicon, mechanism.alpha)
        count, listed = crowds.members.shape
        bounds = np.arange(count + 1, dtype=np.int32) * listed
        # Column y holds the words that list y, each with its crowd's running weight up to and including y.
        self._listing = csr_array(
            (crowds.cumulative.ravel(), crowds.members.ravel(), bounds), shape=(count, count)
        ).tocsc()

    def guess(self, outputs: Ints, epsilon: float) -> Ints:
        """The likeliest original of each output word."""
        crowds, listing, count = self._crowds, self._listing, len(self._prior)
        sides, mass = self._mechanism._plan(crowds, np.arange(count), np.full(count, epsilon))
        blind = sides / 2**_COIN_BITS
        by_chance, by_crowd = self._prior * blind, self._prior * (1 - blind) / mass
        fallback = int(by_chance.argmax())

        def likeliest(output: int) -> int:
            column = slice(*listing.indptr[output : output + 2])
            # Never empty, as a word lists itself.
            words, weight = listing.indices[column], crowds.prior.weights[output]
            taken = np.clip(mass[words] - listing.data[column] + weight, 0, weight)
            drawn = crowds.prior.probabilities[output]
            joint = by_chance[words] * drawn + by_crowd[words] * taken
            best = joint.argmax()
            return int(words[best]) if joint[best] > by_chance[fallback] * drawn else fallback

        distinct, places = np.unique(outputs, return_inverse=True)
        return np.array([likeliest(output) for output in distinct.tolist()], np.int64)[places]
