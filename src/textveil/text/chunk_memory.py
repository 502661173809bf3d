"""Remembers what each chunk of text maps to, so that only new chunks are split and looked up."""

import threading
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from textveil.plumbing.arrays import Ints, spans, starts

Codes = NDArray[np.int32]

_SLOTS = 2**20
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
        hashes = chunks.hash().to_numpy().view(np.int64)
        slots = hashes & (_SLOTS - 1)
        with self._lock:
            if not len(self._table) or len(self._codes) > _MAX_CODES:
                self._start_afresh()
            entries, codes, table = self._table.take(slots, axis=0), self._codes, self._table
        places = entries[:, 1]
        missing = np.flatnonzero(entries[:, 0] != hashes)
        if missing.size:
            chosen, kinds = _mostly_distinct(hashes.take(missing))
            newcomers = missing.take(chosen)
            fresh, counts = resolve(chunks.gather(newcomers))
            fresh_places = starts(counts) << 32 | counts
            with self._lock:
                if table is self._table:
                    rows = np.column_stack([hashes.take(newcomers), fresh_places + (len(self._codes) << 32)])
                    # Whole rows, so that two newcomers to one slot cannot mix.
                    table.view("V16")[slots.take(newcomers), 0] = rows.view("V16")[:, 0]
                    self._codes = np.concatenate([self._codes, fresh])
            places[missing] = (fresh_places + (len(codes) << 32)).take(kinds)
            codes = np.concatenate([codes, fresh])
        counts = places & 0xFFFFFFFF
        return codes.take(spans(places >> 32, counts)), counts

    def _start_afresh(self) -> None:
        # A row holds a hash, then where its codes start (upper half) and how many there are.
        self._table = np.zeros((_SLOTS, 2), np.int64)
        # No hash of slot 0 is 1, and no hash of another slot is 0.
        self._table[0, 0] = 1
        self._codes = np.empty(0, np.int32)


def _mostly_distinct(hashes: Ints) -> tuple[Ints, Ints]:
    """The places of some hashes, and which of those each hash equals. Leaving a few repeats saves a sort."""
    everyone = np.arange(len(hashes))
    latest = np.empty(2 << len(hashes).bit_length(), np.int32)
    slots = hashes & (len(latest) - 1)
    latest[slots] = everyone
    equal = latest.take(slots)
    crowded_out = np.flatnonzero(hashes.take(equal) != hashes)
    equal[crowded_out] = crowded_out
    chosen = equal == everyone
    return np.flatnonzero(chosen), (chosen.cumsum() - 1).take(equal)
