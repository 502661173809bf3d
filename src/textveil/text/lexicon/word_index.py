"""Looks many words up at once, without a Python loop."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from textveil.plumbing.arrays import Ints


class WordIndex:
    """Finds words by their 64-bit hashes, so a stranger passes for one about once in 10^14."""

    def __init__(self, words: pl.Series) -> None:
        hashes = words.hash().to_numpy() if len(words) else np.empty(0, np.uint64)
        self._order = hashes.argsort()
        self._hashes: NDArray[np.uint64] = hashes[self._order]

    @classmethod
    def of(cls, words: list[str]) -> "WordIndex":
        return cls(pl.Series(words, dtype=pl.String))

    def find(self, words: pl.Series) -> Ints:
        """Each word's place in the indexed list, or -1."""
        if not len(self._hashes):
            return np.full(len(words), -1)
        hashes = words.hash().to_numpy()
        nearest = np.minimum(self._hashes.searchsorted(hashes), len(self._hashes) - 1)
        return np.where(self._hashes[nearest] == hashes, self._order[nearest], -1)
