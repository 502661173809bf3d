"""Remembers what each chunk of text maps to, so that only new chunks are split and looked up."""

import threading
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from textveil.arrays import Ints, spans, starts

Codes = NDArray[np.int32]

_SLOTS = 2**21
_MAX_CODES = 4_000_000
# Below this, filling the table costs more than it saves.
_SMALL_BATCH = 3000


class ChunkMemory:
    """A table with one slot for each hash, where a newcomer replaces the occupant. Memory stays bounded.

    It compares 64-bit hashes, not strings: two chunks of a run collide about once in 10^12 new chunks.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._table = np.empty((0, 2), np.int64)
        self._codes: Codes = np.empty(0, np.int32)

    def look_up(
        self, chunks: pl.Series, resolve: Callable[[pl.Series], tuple[Codes, Ints]]
    ) -> tuple[Codes, Ints]:
        """The codes of all the chunks end to end, and how many each has. `resolve` handles new ones."""
        if len(chunks) < _SMALL_BATCH:
            return resolve(chunks)
        hashes = chunks.hash().to_numpy().view(np.int64) | 1
        slots = (hashes >> 1) & (_SLOTS - 1)
        with self._lock:
            if not len(self._table) or len(self._codes) > _MAX_CODES:
                self._start_afresh()
            entries, codes, table = self._table.take(slots, axis=0), self._codes, self._table
        places = entries[:, 1]
        missing = np.flatnonzero(entries[:, 0] != hashes)
        if missing.size:
            distinct, kinds = np.unique(hashes[missing], return_inverse=True)
            newcomers = np.empty(len(distinct), np.int64)
            newcomers[kinds] = missing
            fresh, counts = resolve(chunks.gather(newcomers))
            fresh_places = starts(counts) << 32 | counts
            with self._lock:
                if table is self._table:
                    stored = fresh_places + (len(self._codes) << 32)
                    _, alone = np.unique(slots[newcomers], return_index=True)
                    table[slots[newcomers[alone]]] = np.column_stack([distinct, stored])[alone]
                    self._codes = np.concatenate([self._codes, fresh])
            places[missing] = fresh_places[kinds] + (len(codes) << 32)
            codes = np.concatenate([codes, fresh])
        counts = places & 0xFFFFFFFF
        return codes[spans(places >> 32, counts)], counts

    def _start_afresh(self) -> None:
        # A row holds a hash, then where its codes start (upper half) and how many there are.
        self._table = np.zeros((_SLOTS, 2), np.int64)
        self._codes = np.empty(0, np.int32)
