"""A lexicon as plain data, and its folder in the cache, which is named by its hash."""

import hashlib
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from textveil.plumbing import cache
from textveil.plumbing.arrays import Floats, Vectors


@dataclass(repr=False)
class Parts:
    """`tables` are whatever else decides how the lexicon is used. Its hash covers them."""

    language: str
    words: list[str]
    spellings: list[str]
    vectors: Vectors
    frequencies: Floats
    tables: dict[str, NDArray[Any]] = field(default_factory=dict)

    @cached_property
    def sha256(self) -> str:
        return fingerprint(self.language, self.words, [self.vectors, self.frequencies, *self.tables.values()])

    @property
    def folder(self) -> Path:
        return cache.cache_path("lexicons", self.sha256)


def fingerprint(language: str, words: list[str], arrays: Iterable[NDArray[Any]]) -> str:
    state = hashlib.sha256("\n".join([language, *words]).encode())
    for array in arrays:
        state.update(np.ascontiguousarray(array).data)
    return state.hexdigest()


def shares(counts: ArrayLike) -> Floats:
    """NumPy's own sum differs in its last bit between versions, which would change the hash."""
    numbers = np.asarray(counts, np.float64)
    return numbers / math.fsum(numbers.tolist())


def cached_parts(key: str, source: str, build: Callable[[], Parts]) -> Parts:
    """Built once for each `key`. Equal lexicons under other keys share one folder."""
    return cache.cached(
        cache.cache_path("sources", key),
        lambda: _write(build(), source),
        lambda pointer: (found := read_parts(str(cache.read_json(pointer)))) and found[0],
        lambda file, parts: cache.save_json(file, parts.sha256),
    )


def read_parts(sha256: str) -> tuple[Parts, str] | None:
    """The cached lexicon with this hash and the name of its source, if it is there and whole."""
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        return None
    folder = cache.cache_path("lexicons", sha256)
    if not (about := cache.read_json(folder / "words.json")):
        return None
    found = {name: cache.read_array(folder / f"{name}.npy") for name in about["arrays"]}
    arrays = {name: array for name, array in found.items() if array is not None}
    return (from_plain(about, arrays, sha256), about["source"]) if len(arrays) == len(found) else None


def from_plain(about: dict[str, Any], arrays: dict[str, NDArray[Any]], sha256: str) -> Parts:
    tables = dict(arrays)
    vectors, frequencies = tables.pop("vectors"), tables.pop("frequencies")
    parts = Parts(about["language"], about["words"], about["spellings"], vectors, frequencies, tables)
    parts.sha256 = sha256
    return parts


def _write(parts: Parts, source: str) -> Parts:
    """Files that are there and whole stay as they are, as another process may be reading them."""
    arrays: dict[str, NDArray[Any]] = {"vectors": parts.vectors, "frequencies": parts.frequencies}
    arrays |= parts.tables
    for name in arrays:
        cache.cached_array(parts.folder / f"{name}.npy", partial(arrays.__getitem__, name))
    about = {"source": source, "language": parts.language, "words": parts.words, "spellings": parts.spellings}
    cache.cached_json(parts.folder / "words.json", lambda: about | {"arrays": list(arrays)})
    return parts
