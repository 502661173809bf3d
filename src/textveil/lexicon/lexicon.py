"""The vocabulary that mechanisms draw from."""

import hashlib
import threading
import zlib
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from textveil.arrays import Floats, Vectors
from textveil.cache import cached_array
from textveil.errors import TextveilError
from textveil.lexicon.languages import checked_language

T = TypeVar("T")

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
        # Set for a lexicon that lives in the cache.
        self._folder: Path | None = None
        self._spellings = self.words
        self._memo: dict[Hashable, Any] = {}
        self._lock = threading.RLock()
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
        from textveil.lexicon.store import load_lexicon

        return load_lexicon(vectors, language, bool(encode_words), device)

    def __getstate__(self) -> dict[str, Any]:
        """Without its lock, and without what is derived in a moment."""
        memo = {key: held for key, held in self._memo.items() if isinstance(held, np.ndarray | str)}
        return {name: value for name, value in vars(self).items() if name != "_lock"} | {"_memo": memo}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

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

    def _remember(self, key: Hashable, build: Callable[[], T]) -> T:
        """Something derived from this lexicon alone, built once in this process."""
        with self._lock:
            if key not in self._memo:
                self._memo[key] = build()
            return cast(T, self._memo[key])

    def _table(
        self, name: str, build: Callable[[], NDArray[Any]], source: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        """Like `_remember`, and kept on disk too when the lexicon is.

        `source` is another of its tables, which this one must match. Built again on another processor, it
        can order near ties differently, so its checksum is part of this one's file name.
        """

        def stored(folder: Path) -> NDArray[Any]:
            if source is None:
                return cached_array(folder / f"{name}.npy", build)
            checksum = self._remember(("checksum", id(source)), lambda: zlib.crc32(source.data))
            return cached_array(folder / f"{name}-{checksum:08x}.npy", build)

        return self._remember(name, lambda: stored(self._folder) if self._folder else build())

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
