"""Batches of whole people, from their rows as read to what the queries need."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

import numpy as np
import polars as pl

from textveil.corpus.encoder import Encoder
from textveil.corpus.vocabulary import Vocabulary
from textveil.errors import TextveilError
from textveil.plumbing.arrays import Floats, Ints, Vectors
from textveil.release.identities import canonical, lightly_folded
from textveil.tables import Table
from textveil.tables.cells import as_text

# A person has at most this many labels, on which the threshold's δ rests. The sums are bounded without it.
MAX_ROWS = 16
MAX_CHARACTERS = 2000
MAX_GROUPS = 500
NO_GROUP = -1
BATCH_ROWS = 2000

T = TypeVar("T")
U = TypeVar("U")


class Batches(ABC, Generic[T]):
    """Batches that can be gone through many times, here or on a cluster. No person is in two of them."""

    @abstractmethod
    def map(self, change: Callable[[T], U]) -> "Batches[U]":
        """Computed once, and stored."""

    @abstractmethod
    def reduce(self, compute: Callable[[T], U], add: Callable[[U, U], U], zero: U) -> U:
        """Every batch counts exactly once."""


@dataclass(frozen=True)
class Columns:
    """The table's own names for the columns that are read, and its `rule` for reading rows."""

    text: str
    label: str | None
    person: str | None
    rule: tuple[str, ...] = ()

    @classmethod
    def find(cls, table: Table, text: str | None, label: str | None, person: str | None) -> Self:
        # JSON Lines has the keys of all its rows as columns. No row may change which is read from the others.
        text = text or ("text" if table.format == "jsonl" else None)
        found = [table.text_column() if text is None else table.find(text)]
        found += [table.find(name) for name in (label, person) if name is not None]
        if len(set(found)) < len(found):
            raise TextveilError("The text, the --label and the --person must be different columns.")
        return cls(
            found[0],
            None if label is None else found[1],
            None if person is None else found[-1],
            tuple(table.rule),
        )


def tidy_rows(texts: pl.Series, labels: pl.Series | None, names: pl.Series | None) -> pl.DataFrame:
    """The rows that have a text. `name` is as it was written, and `order` shuffles a person's rows."""
    nothing = pl.repeat(None, len(texts), dtype=pl.String, eager=True)
    frame = pl.DataFrame(
        {
            "text": texts.str.strip_chars().str.head(MAX_CHARACTERS),
            "label": nothing if labels is None else tidy_labels(labels),
            "name": nothing if names is None else names,
            "person": nothing if names is None else canonical(names),
        }
    ).filter(pl.col("text") != "")
    if (frame["person"] == "").any():
        raise TextveilError(
            "A row with a text has no --person, so its writer cannot be protected. Fill it in."
        )
    return frame.with_columns(order=pl.struct("text", "label").hash().reinterpret(signed=True))


def single_rows(frames: Iterable[pl.DataFrame]) -> Iterator["Rows"]:
    """Each row is a person."""
    for frame in frames:
        for batch in frame.iter_slices(BATCH_ROWS):
            yield Rows(np.arange(len(batch)), batch["label"], batch["text"])


def whole_people(frames: Iterable[pl.DataFrame]) -> Iterator["Rows"]:
    """`frames` are sorted by person. The last person of each waits, since the next may go on with them."""
    waiting: list[pl.DataFrame] = []
    for frame in frames:
        for batch in frame.iter_slices(BATCH_ROWS):
            rows = pl.concat([*waiting, batch]).filter(pl.int_range(pl.len()).over("person") < MAX_ROWS)
            last = rows["person"] == rows["person"][-1]
            waiting = [rows.filter(last)]
            if not last.all():
                yield _numbered(rows.filter(~last))
    yield from map(_numbered, waiting)


def _numbered(rows: pl.DataFrame) -> "Rows":
    return Rows(rows["person"].rle_id().to_numpy().astype(np.int64), rows["label"], rows["text"])


@dataclass(frozen=True, repr=False)
class Rows:
    """`person` numbers each row's person within the batch, from 0."""

    person: Ints
    labels: pl.Series
    texts: pl.Series

    def groups(self, labels: list[str]) -> Ints:
        """The place of each row's label among `labels`, or NO_GROUP."""
        places = {label: place for place, label in enumerate(labels)}
        return np.array([places.get(label, NO_GROUP) for label in self.labels.to_list()], np.int64)

    def repeats(self) -> int:
        """How many rows are not their person's first."""
        return len(self.person) - len(np.unique(self.person))

    def with_labels(self, public: list[str]) -> "Rows":
        """A label also matches the one public label that differs in case alone, or as 1.0 does from 1."""
        forms = lightly_folded(pl.Series(public, dtype=pl.String))
        single = forms.is_unique()
        nearest = lightly_folded(self.labels).replace_strict(
            forms.filter(single), pl.Series(public).filter(single), default=None
        )
        return Rows(self.person, self.labels.zip_with(self.labels.is_in(public), nearest), self.texts)


@dataclass(frozen=True, repr=False)
class People:
    """`words` holds the ids of all rows end to end. `vectors` has one for each of the rows `encoded`."""

    person: Ints
    group: Ints
    words: Ints
    lengths: Ints
    encoded: Ints
    vectors: Vectors


@dataclass(frozen=True)
class Preparation:
    """Reads each row by itself. The encoder is slow, so it reads a person with the chance in `rates`.

    `rates` has one for each of `labels`, and then one for all other rows.
    """

    vocabulary: Vocabulary
    encoder: Callable[[], Encoder]
    labels: list[str]
    rates: Floats

    def __call__(self, rows: Rows) -> People:
        encoder, group = self.encoder(), rows.groups(self.labels)
        texts = self.vocabulary.masked(rows.texts)
        coins = np.random.default_rng().random(len(texts))[rows.person]
        encoded = np.flatnonzero(coins < self.rates[group])
        vectors = encoder(texts.gather(encoded).to_list())
        return People(rows.person, group, *self.vocabulary.ids(texts), encoded, vectors)


def spelled(column: pl.Series) -> pl.Series:
    """One missing value turns a frame's whole numbers into floats, which must not respell them."""
    return (
        as_text(column.fill_nan(None)).str.strip_suffix(".0") if column.dtype.is_float() else as_text(column)
    )


def tidy_labels(labels: pl.Series) -> pl.Series:
    """Without the differences that nobody sees. An empty label is none."""
    tidy = labels.cast(pl.String).str.normalize("NFC").str.replace_all(r"\s+", " ").str.strip_chars()
    return tidy.replace("", None)
