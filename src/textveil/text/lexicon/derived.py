"""What mechanisms and attacks derive from a lexicon alone, built once."""

import threading
import zlib
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from textveil.plumbing.cache import cached_array

T = TypeVar("T")


class Derived:
    """It outlives every release, so nothing private may be put into it."""

    def __init__(self) -> None:
        # Set for a lexicon that lives in the cache.
        self.folder: Path | None = None
        self.held: dict[Hashable, Any] = {}
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        """Without its lock, and without what is derived in a moment."""
        held = {key: value for key, value in self.held.items() if isinstance(value, np.ndarray | str)}
        return {"folder": self.folder, "held": held}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    def remember(self, key: Hashable, build: Callable[[], T]) -> T:
        """Built once in this process."""
        with self._lock:
            if key not in self.held:
                self.held[key] = build()
            return cast(T, self.held[key])

    def table(
        self, name: str, build: Callable[[], NDArray[Any]], source: NDArray[Any] | None = None
    ) -> NDArray[Any]:
        """Like `remember`, and kept on disk too when the lexicon is.

        `source` is another of its tables, which this one must match. Built again on another processor, it
        can order near ties differently, so its checksum is part of this one's file name.
        """

        def stored(folder: Path) -> NDArray[Any]:
            if source is None:
                return cached_array(folder / f"{name}.npy", build)
            checksum = self.remember(("checksum", id(source)), lambda: zlib.crc32(source.data))
            return cached_array(folder / f"{name}-{checksum:08x}.npy", build)

        return self.remember(name, lambda: stored(self.folder) if self.folder else build())
