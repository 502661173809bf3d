"""crowd: each word hides among similar words, and every crowd has the same public mass.

Take a public prior q and a public λ. The crowd of x is the mass μ = (e^(λε) − 1)/(e^ε − 1) of q that
lies nearest to x: call it c(x, ·), with 0 ≤ c ≤ q. With probability p = e^(−λε) draw from q,
otherwise from c/μ. Then

    P(y|x)/q(y) lies in [p, p + (1 − p)/μ] = [e^(−λε), e^((1−λ)ε)],

so the mechanism is pure ε. The interval is public and multiplies over words, so a text's budget
may be split by reading the text. Rounding only ever raises p or μ, which narrows the interval.

It is a staircase mechanism (Kairouz, Oh and Viswanath 2014) over a word prior.
"""

import threading
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from textveil.arrays import Floats, Ints
from textveil.guarantee import Guarantee
from textveil.lexicon.geometry import neighbours
from textveil.lexicon.lexicon import Lexicon
from textveil.mechanisms.base import Mechanism, check_number
from textveil.mechanisms.prior import Prior
from textveil.randomness import Noise

# Larger than the floating-point error of any quantity that it multiplies.
_ROUND_UP = 1 + 2.0**-40
_COIN_SIDES = 2**62


@dataclass(frozen=True, kw_only=True)
class Crowd(Mechanism):
    """`alpha` flattens the prior (q ∝ frequency^alpha). A higher `lambda_` gives fewer unrelated words
    and larger crowds."""

    name: ClassVar[str] = "crowd"
    threaded: ClassVar[bool] = True
    alpha: float = 1.0
    lambda_: float = 0.3

    def __post_init__(self) -> None:
        check_number("alpha", self.alpha, 0, 2)
        check_number("lambda", self.lambda_, 0, 1, ends=False)

    def guarantee(self, lexicon: Lexicon, epsilon: float) -> Guarantee:
        return Guarantee("pure", epsilon)

    def split_guarantee(self, lexicon: Lexicon, total: float) -> Guarantee:
        return Guarantee("pure", total)

    def sample(self, lexicon: Lexicon, words: Ints, epsilon: Floats, noise: Noise) -> Ints:
        crowds = _Crowds.of(lexicon, self.alpha)
        blind_sides, mass = self._plan(crowds, words, epsilon)
        blind = np.flatnonzero(noise.below(_COIN_SIDES) < blind_sides)
        outputs = crowds.word_at(words, noise.below(mass))
        outputs[blind] = crowds.prior.sample(noise[blind])
        return outputs

    def sample_blind(self, lexicon: Lexicon, noise: Noise) -> Ints:
        return Prior.of(lexicon, self.alpha).sample(noise)

    def channel(self, lexicon: Lexicon, words: Ints, epsilon: float) -> Floats:
        crowds = _Crowds.of(lexicon, self.alpha)
        blind_sides, mass = self._plan(crowds, words, np.full(len(words), epsilon))
        blind = (blind_sides / _COIN_SIDES)[:, None]
        taken = np.diff(np.minimum(crowds.cumulative[words], mass[:, None]), axis=1, prepend=0)
        rows: Floats = blind * crowds.prior.probabilities
        rows[np.arange(len(words))[:, None], crowds.members[words]] += (1 - blind) * taken / mass[:, None]
        return rows

    def _plan(self, crowds: "_Crowds", words: Ints, epsilon: Floats) -> tuple[Ints, Ints]:
        """For each word, its chance of a draw from q (in sides of the coin), and its crowd's weight."""
        if len(epsilon) and epsilon.min() == epsilon.max():
            epsilon = epsilon[:1]
        epsilon = np.maximum(epsilon, 1e-100)
        total = crowds.prior.total
        mu = np.exp((self.lambda_ - 1) * epsilon) * np.expm1(-self.lambda_ * epsilon) / np.expm1(-epsilon)
        mass = np.clip(np.ceil(mu * total * _ROUND_UP), 1, total).astype(np.int64)
        blind = np.exp(-self.lambda_ * epsilon)

        # Where the listed neighbours weigh less than μ, every word of the lexicon gives the crowd the
        # same share of its own weight. Drawing from that part of the crowd is drawing from q.
        listed = crowds.listed_weight(words)
        if np.any(listed < mass):
            share = np.maximum(mass - listed, 0) / np.maximum(total - listed, 1)
            blind = blind + (1 - blind) * share * total / mass
        sides = np.clip(np.ceil(blind * _ROUND_UP * _COIN_SIDES), 1, _COIN_SIDES).astype(np.int64)
        return np.broadcast_to(sides, words.shape), np.minimum(mass, listed)


class _Crowds:
    """Each word's neighbours with their running weight. A row is filled when it is first needed."""

    def __init__(self, lexicon: Lexicon, alpha: float) -> None:
        self.prior = Prior.of(lexicon, alpha)
        self.members = neighbours(lexicon)
        self.cumulative = np.empty(self.members.shape, np.int64)
        self._listed = np.zeros(len(lexicon), np.int64)
        self._lock = threading.Lock()

    @classmethod
    def of(cls, lexicon: Lexicon, alpha: float) -> "_Crowds":
        return lexicon._remember(("crowds", alpha), lambda: cls(lexicon, alpha))

    def listed_weight(self, words: Ints) -> Ints:
        with self._lock:
            unfilled = np.flatnonzero(
                (np.bincount(words, minlength=len(self._listed)) > 0) & (self._listed == 0)
            )
            self.cumulative[unfilled] = self.prior.weights[self.members[unfilled]].cumsum(axis=1)
            self._listed[unfilled] = self.cumulative[unfilled, -1]
        return self._listed[words]

    def word_at(self, words: Ints, points: Ints) -> Ints:
        """The neighbour that covers each point of the running weight. A word is its own first neighbour."""
        outputs = words.copy()
        beyond = np.flatnonzero(points >= self.prior.weights[words])
        points, cumulative, span = points[beyond], self.cumulative.reshape(-1), self.members.shape[1]
        cell = words[beyond] * span
        while span > 1:
            half = span // 2
            cell += half * (cumulative[cell + (half - 1)] <= points)
            span -= half
        outputs[beyond] = self.members.reshape(-1)[cell]
        return outputs
