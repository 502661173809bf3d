"""Distances between a lexicon's words, and the tables that spare mechanisms from computing them."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from textveil.plumbing.arrays import Bools, Floats, Ints, Vectors, blocks, positions
from textveil.plumbing.progress import progress
from textveil.text.lexicon.lexicon import Lexicon

NEIGHBOURS = 256
_BLOCK, _ROWS = 512, 128


def distances(lexicon: Lexicon, words: Ints, others: Ints) -> Floats:
    """The Euclidean distance between each word and its partner."""
    gaps = lexicon.vectors[words].astype(np.float64) - lexicon.vectors[others]
    lengths: Floats = np.sqrt(np.einsum("...i,...i->...", gaps, gaps))
    return lengths


def distances_to_all(lexicon: Lexicon, words: Ints) -> Floats:
    """A row for each word, with its distance to every word."""
    vectors, squares = lexicon.derived.remember("float64", lambda: _with_squares(lexicon.vectors))
    rows: Floats = np.sqrt(np.maximum(squares[words, None] + squares - 2 * vectors[words] @ vectors.T, 0))
    rows[np.arange(len(words)), words] = 0
    return rows


class Nearness:
    """Ranks fixed vectors by their distance from any point, in one matrix product."""

    def __init__(self, vectors: NDArray[np.floating]) -> None:
        # Centring keeps a common offset from eating the precision of 32-bit floats.
        self.centre = vectors.mean(axis=0, dtype=np.float64)
        centred, squares = _with_squares(vectors)
        self._table = np.column_stack([centred, -squares / 2]).astype(np.float32)
        # A bound on the rounding error of a squared distance between two of the vectors.
        self.slack = float(8 * (vectors.shape[1] + 4) * 2.0**-24 * squares.max())

    @classmethod
    def of(cls, lexicon: Lexicon) -> "Nearness":
        return lexicon.derived.remember("nearness", lambda: cls(lexicon.vectors))

    def scores(self, points: NDArray[np.floating]) -> Vectors:
        """A row for each point. The higher a vector's score, the nearer it is."""
        extended = np.column_stack([points - self.centre, np.ones(len(points))])
        # Scaling a row keeps its order, and keeps a very distant point finite.
        extended /= np.abs(extended).max(axis=1, keepdims=True)
        scores: Vectors = extended.astype(np.float32) @ self._table.T
        return scores

    def nearest(self, points: Floats, count: int) -> Ints:
        """A row for each point, with its `count` nearest vectors in order."""
        scores, found = self.scores(points), []
        for _ in range(count):
            found.append(scores.argmax(axis=1))
            scores[np.arange(len(points)), found[-1]] = -np.inf
        return np.column_stack(found)


def top_columns(scores: Vectors, count: int) -> Ints:
    """The `count` highest-scoring columns of each row, best first."""
    rows, width = scores.shape
    depth = math.isqrt(width // count)
    if depth < 4 or rows < 16:
        return _sorted_top(scores, count)
    # Deal the columns into groups. The best columns lie in the groups with the best maxima.
    groups = width // depth
    best_groups = _sorted_top(scores[:, : groups * depth].reshape(rows, depth, groups).max(axis=1), count)
    members = (best_groups[:, None, :] + groups * np.arange(depth)[:, None]).reshape(rows, -1)
    columns = np.hstack([members, np.tile(np.arange(groups * depth, width), (rows, 1))])
    return np.take_along_axis(
        columns, _sorted_top(np.take_along_axis(scores, columns, axis=1), count), axis=1
    )


def _sorted_top(scores: Vectors, count: int) -> Ints:
    best = np.argpartition(scores, -count, axis=1)[:, -count:]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1), axis=1)


def neighbours(lexicon: Lexicon, first: int = 0) -> NDArray[np.int32]:
    """Each word's nearest words among the ids from `first` on, nearest first, itself included."""

    def build() -> NDArray[np.int32]:
        with progress("Finding each word's neighbours, once", len(lexicon)) as report:
            return nearest_rows(lexicon, np.arange(len(lexicon)), first, report)

    return lexicon.derived.table(f"neighbours-{first}", build)


def nearest_rows(
    lexicon: Lexicon, words: Ints, first: int = 0, report: Callable[[float], None] = lambda done: None
) -> NDArray[np.int32]:
    """Some different words' rows of `neighbours`.

    A word always has the same row in a product of the same shape, so not even the rounding of its scores
    depends on which other words are asked for.
    """
    nearness = Nearness(lexicon.vectors[first:]) if first else Nearness.of(lexicon)
    table = np.empty((len(words), min(NEIGHBOURS, len(lexicon) - first)), np.int32)
    rows = words % _ROWS
    turns = np.empty(len(words), np.int64)
    turns[rows.argsort(kind="stable")] = positions(np.bincount(rows))
    for turn in range(turns.max(initial=-1) + 1):
        places, block = np.flatnonzero(turns == turn), np.zeros(_ROWS, np.int64)
        block[rows[places]] = words[places]
        scores = nearness.scores(lexicon.vectors[block])
        own = np.flatnonzero(block >= first)
        scores[own, block[own] - first] = np.inf
        table[places] = top_columns(scores, table.shape[1])[rows[places]] + first
        report(places[-1] + 1)
    return table


def diameter(vectors: NDArray[np.floating]) -> float:
    """The largest distance between two vectors, rounded up."""
    nearness = Nearness(vectors)
    largest = 0.0
    with progress("Measuring the vocabulary's diameter, once", len(vectors)) as report:
        for block in blocks(len(vectors), _BLOCK):
            farthest = vectors[nearness.scores(vectors[block]).argmin(axis=1)].astype(np.float64)
            largest = max(largest, np.square(farthest - vectors[block]).sum(axis=1).max())
            report(block.stop)
    return float(np.sqrt(largest + nearness.slack))


def euclidean_diameter(lexicon: Lexicon) -> float:
    return float(lexicon.derived.table("diameter", lambda: np.array([diameter(lexicon.vectors)]))[0])


class Pool:
    """The words that a greedy walk over the lexicon has not taken yet."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._vectors, self._neighbours = lexicon.vectors, neighbours(lexicon)
        self.free: Bools = np.ones(len(lexicon), bool)
        self._searched, self._nearness = np.arange(len(lexicon)), Nearness.of(lexicon)

    def take_nearest(self, word: int, count: int) -> Ints:
        """Take the `count` free words nearest to `word`, or all of them if fewer are left."""
        listed: Ints = self._neighbours[word].astype(np.int64)
        taken = listed[self.free[listed]][:count]
        if len(taken) < count and self.free.any():
            taken = self._search(word, count)
        self.free[taken] = False
        return taken

    def _search(self, word: int, count: int) -> Ints:
        # Most searches come late in a walk, when few words are left to compare.
        if np.count_nonzero(self.free) < 0.8 * len(self._searched):
            self._searched = np.flatnonzero(self.free)
            self._nearness = Nearness(self._vectors[self._searched])
        left = np.flatnonzero(self.free[self._searched])
        scores = self._nearness.scores(self._vectors[[word]])[:, left]
        found: Ints = self._searched[left[top_columns(scores, min(count, len(left)))[0]]]
        return found


def _with_squares(vectors: NDArray[np.floating]) -> tuple[Floats, Floats]:
    centred = vectors - vectors.mean(axis=0, dtype=np.float64)
    return centred, np.einsum("ij,ij->i", centred, centred)
