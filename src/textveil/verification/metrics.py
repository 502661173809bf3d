"""The distance in which each mechanism makes its claim: two words may differ by ε times this."""

from dataclasses import dataclass, field

import numpy as np

from textveil.mechanisms.base import Mechanism
from textveil.plumbing.arrays import Floats
from textveil.text.lexicon.lexicon import Lexicon
from textveil.verification.events import Pair


@dataclass(frozen=True)
class Metric:
    """Euclidean, unless `mechanism` claims another distance."""

    lexicon: Lexicon
    mechanism: Mechanism = field(default_factory=Mechanism)

    def row(self, word: int, epsilon: float) -> Floats:
        row = self.mechanism.claimed_distances(self.lexicon, word, epsilon)
        row[word] = 0
        return row

    def close_pairs(self, epsilon: float) -> list[Pair]:
        """Words from across the lexicon, each with its nearest: a metric claim is strictest between them."""
        words, pairs = self.lexicon.words, []
        spelled = np.array([word.isalpha() for word in words])
        usable = np.flatnonzero(spelled)
        for word in np.unique(usable[(np.array([0.01, 0.2, 0.6]) * len(usable)).astype(int)]).tolist():
            row = np.where(spelled, self.row(word, epsilon), np.inf)
            row[word] = np.inf
            if np.isfinite(row.min()):
                pairs.append((words[word], words[row.argmin()]))
        return pairs
