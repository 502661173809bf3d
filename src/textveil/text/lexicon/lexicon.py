"""The vocabulary that mechanisms draw from."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from textveil.errors import TextveilError
from textveil.plumbing.arrays import Floats, Vectors
from textveil.text.lexicon.derived import Derived
from textveil.text.lexicon.languages import checked_language

# Squared distances must fit in 32-bit floats.
_MAX_COORDINATE = 1e12


class Lexicon:
    """Public words with their vectors and frequencies. A word's id is its place, most frequent first.

    Build one only from public data: a vocabulary taken from the input would reveal the input.
    """

    def __init__(
        self,
        words: Sequence[str],
        vectors: ArrayLike,
        frequencies: ArrayLike | None = None,
        *,
        language: str = "en",
    ) -> None:
        self.words = list(words)
        self.vectors: Vectors = np.asarray(vectors, np.float32)
        counts = np.ones(len(self.words)) if frequencies is None else np.asarray(frequencies, np.float64)
        self.language = checked_language(language)
        self.source = "custom"
        # The model or its folder, where `load` took the vectors from one.
        self.model: str | None = None
        # Each word as it is written in an output, such as "London".
        self.spellings = self.words
        self.derived = Derived()
        self._check(counts)
        self.frequencies: Floats = counts / counts.sum()

    @staticmethod
    def load(
        vectors: str | PathLike[str] | None = None,
        *,
        language: str = "en",
        encode_words: bool = False,
        device: str | None = None,
    ) -> "Lexicon":
        """The lexicon of a Hugging Face model, a model folder or a vector file. Built once, then cached.

        `encode_words` runs every word through the whole model, on `device`, which suits rare words better.
        """
        from textveil.text.lexicon.store import load_lexicon

        return load_lexicon(vectors, language, bool(encode_words), device)

    def __deepcopy__(self, copied: object) -> "Lexicon":
        """It never changes, so the clones of an estimator can share it."""
        return self

    def __len__(self) -> int:
        return len(self.words)

    def __repr__(self) -> str:
        return f"<Lexicon {self.source}: {len(self)} words>"

    @cached_property
    def ids(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self)), strict=True))

    @cached_property
    def sha256(self) -> str:
        state = hashlib.sha256("\n".join([self.language, *self.words]).encode())
        state.update(np.ascontiguousarray(self.vectors).data)
        state.update(self.frequencies.data)
        return state.hexdigest()

    def _check(self, counts: Floats) -> None:
        if len(self.words) < 2 or len(self.ids) != len(self.words):
            raise TextveilError("A lexicon needs at least two words, all different.")
        if "\n".join(self.words).lower().split() != self.words:
            raise TextveilError("A lexicon's words are in lower case and hold no spaces.")
        if self.vectors.ndim != 2 or len(self.vectors) != len(self.words) or not self.vectors.size:
            raise TextveilError("A lexicon needs one vector for each word, all of the same length.")
        if not -_MAX_COORDINATE < self.vectors.min() <= self.vectors.max() < _MAX_COORDINATE:
            raise TextveilError("A lexicon's vectors must hold ordinary finite numbers.")
        if counts.shape != (len(self.words),) or not np.all((counts > 0) & np.isfinite(counts)):
            raise TextveilError("A lexicon needs one positive frequency for each word.")
        if np.any(np.diff(counts) > 0):
            raise TextveilError("A lexicon's words go from the most frequent to the least.")
