"""The distance in which each mechanism makes its claim: two words may differ by ε times this."""

from dataclasses import dataclass

import numpy as np

from textveil.mechanisms import TEM, CusText, Diffractor, Mahalanobis, SanTextPlus
from textveil.plumbing.arrays import Floats
from textveil.text.lexicon.geometry import distances_to_all
from textveil.text.lexicon.lexicon import Lexicon
from textveil.verification.events import Pair


@dataclass(frozen=True)
class Metric:
    """Euclidean, unless `mechanism` is or extends one of ours that claims another distance."""

    lexicon: Lexicon
    mechanism: object = None

    @property
    def name(self) -> str:
        match self.mechanism:
            case Mahalanobis():
                return "for each unit of regularised Mahalanobis distance"
            case TEM():
                return "for each unit of Euclidean distance, up to gamma"
            case Diffractor():
                return "for each place between two words in the lists"
            case CusText():
                return "between two words of one group"
            case SanTextPlus():
                return "for each unit of Euclidean distance between two of the rarer words"
        return "for each unit of Euclidean distance"

    def row(self, word: int, epsilon: float) -> Floats:
        """From one word to all. It is infinite where nothing is claimed."""
        lexicon, mechanism, ids = self.lexicon, self.mechanism, np.arange(len(self.lexicon))
        row: Floats
        match mechanism:
            case Mahalanobis():
                whitened = lexicon.derived.remember(
                    ("whitened", mechanism.lambda_),
                    lambda: lexicon.vectors @ np.linalg.inv(mechanism._root(lexicon)),
                )
                row = np.linalg.norm(whitened - whitened[word], axis=1)
            case Diffractor():
                places = mechanism._lists(lexicon)[1]
                row = np.abs(places - places[:, [word]]).max(axis=0).astype(float)
            case CusText():
                row = np.where(np.isin(ids, mechanism._tables(lexicon)[0][word]), 1.0, np.inf)
            case _:
                row = distances_to_all(lexicon, np.array([word]))[0]
        if isinstance(mechanism, SanTextPlus):
            row[np.minimum(ids, word) < mechanism._frequent(lexicon)] = np.inf
        if isinstance(mechanism, TEM) or (isinstance(mechanism, Diffractor) and mechanism.variant == "tem"):
            row = np.minimum(row, mechanism._cap(lexicon, np.array([epsilon]))[0])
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
