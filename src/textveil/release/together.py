"""Several small releases in one pass, since splitting and looking up words costs far more a call than a text.

Only the steps that treat each text alone are shared. Each release has its own key, account and receipt.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl

from textveil.core.noise import Noise
from textveil.plumbing.arrays import Bools, Floats, Ints, Words64, positions
from textveil.release.run import Rewritten, Run
from textveil.release.settings import Settings
from textveil.release.texts import Release, lines_sha256


def privatize_each(requests: Sequence[Sequence[str | None]], settings: Settings) -> list[Release]:
    """What `privatize` gives for each list of texts, without its warning about unknown words."""
    sizes = np.array([len(texts) for texts in requests])
    shared = _SharedPass(settings, sizes)
    texts = pl.Series(list(chain(*requests)), dtype=pl.String)
    [rewritten] = shared.release({"text": texts}, pl.Series(positions(sizes))).columns
    private, releases = rewritten.texts.to_list(), []
    for run, rows in shared.members:
        own = private[rows.start * settings.copies : rows.stop * settings.copies]
        releases.append(Release(own, run.receipt(lines_sha256([own]))))
    return releases


class _SharedPass(Run):
    """Rewrites its members' rows end to end. All noise is theirs: its own key is never used."""

    def __init__(self, settings: Settings, sizes: Ints) -> None:
        first = Run(settings, None)
        vars(self).update(vars(first))
        ends = sizes.cumsum().tolist()
        runs = [first, *(first.another() for _ in ends[1:])]
        self.members = list(zip(runs, map(slice, [0, *ends], ends), strict=True))

    def slices(self, columns: Sequence[pl.Series]) -> Iterator[slice]:
        """The service bounds a pass already."""
        return iter([slice(None)])

    def _refuse_vocabulary_of(self, texts: pl.Series) -> None:
        """One caller who quotes the operator's vocabulary must not stop the others."""

    def record(self, columns: Sequence[Rewritten]) -> Floats:
        """Charges each member for its own rows."""
        [column] = columns
        # The account reads only the covered words. The other counts feed the warning.
        own = [
            run.record([Rewritten(column.texts, column.covered[rows], 0, 0)]) for run, rows in self.members
        ]
        return np.concatenate(own)

    def noise(self, covered: Ints, messages: list[bytes], column: str, copy: int) -> Noise:
        parts = [run.noise(covered[rows], messages[rows], column, copy) for run, rows in self.members]
        if len(parts) == 1:
            return parts[0]
        sizes = np.array([len(part) for part in parts])
        return _JoinedNoise(parts, np.arange(len(parts)).repeat(sizes), positions(sizes))


class _JoinedNoise(Noise):
    """Streams under several keys: word i draws from stream `places[i]` of `parts[owners[i]]`."""

    def __init__(self, parts: list[Noise], owners: Ints, places: Ints) -> None:
        self._parts, self._owners, self._places = parts, owners, places

    def __len__(self) -> int:
        return len(self._owners)

    def __getitem__(self, selection: Ints | Bools | slice) -> Noise:
        return _JoinedNoise(self._parts, self._owners[selection], self._places[selection])

    def bits(self, count: int) -> Words64:
        drawn = np.empty((len(self), count), np.uint64)
        for owner in set(self._owners.tolist()):
            own = (self._owners == owner).nonzero()[0]
            drawn[own] = self._parts[owner][self._places[own]].bits(count)
        return drawn
