"""An open table, whatever its format."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from unicodedata import normalize

import polars as pl

from textveil.errors import TextveilError
from textveil.tables import cells

BATCH_BYTES = 1_500_000
_NAMES_SHOWN = 30


@dataclass(frozen=True)
class Options:
    """What the user said about the file."""

    expect: Sequence[str]
    encoding: str | None
    delimiter: str | None
    sheet: str | None
    header_row: int | None


class Table(ABC):
    """Rows to be read once, in batches. `notices` may grow until the last batch is out."""

    columns: list[str]

    def __init__(self, name: str, format: str) -> None:
        self.name = name
        self.format = format
        self.notices: list[str] = []
        self._started = False

    @abstractmethod
    def _frames(self) -> Iterator[pl.DataFrame]:
        """One frame or more, all with the same schema."""

    @abstractmethod
    def fraction_read(self) -> float | None:
        """From 0 to 1, or None where the size is unknown."""

    def batches(self) -> Iterator[pl.DataFrame]:
        """The rows in order, about 1.5 MB at a time. A table without rows gives one empty frame."""
        if self._started:
            raise RuntimeError("A table is read once. Open it again for a second pass.")
        self._started = True
        empty: pl.DataFrame | None = None
        found_rows = False
        try:
            for frame in self._frames():
                if frame.height:
                    found_rows = True
                    yield frame
                else:
                    empty = frame
        except OSError as error:
            raise cannot_read(self.name, error) from None
        if not found_rows:
            yield pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String)) if empty is None else empty

    def find(self, name: str) -> str:
        """The column that the user means by `name`."""
        return find_column(self.columns, name)

    def text_column(self) -> str:
        """The column named text, or the only one."""
        if len(self.columns) == 1:
            return self.columns[0]
        if any(fold(column) == "text" for column in self.columns):
            return self.find("text")
        raise TextveilError(
            f'{self.name} has no column named "text". Choose with --column from: {_listed(self.columns)}.'
        )

    def texts(self, batch: pl.DataFrame, column: str) -> pl.Series:
        """A column of single values as text, with nulls for the missing ones."""
        if not cells.is_scalar(batch[column]):
            raise TextveilError(
                f'Column "{column}" holds lists, objects or binary data. It must hold one text in each row.'
            )
        return cells.as_text(batch[column])

    def strings(self, batch: pl.DataFrame, column: str) -> pl.Series:
        """Any column as text, for screening: nested values as JSON, and binary ones read as UTF-8."""
        return cells.as_text(batch[column])


def find_column(columns: Sequence[str], name: str) -> str:
    """The column called `name`, or else the only one that differs from it in case or surrounding space."""
    if name in columns:
        return name
    matches = [column for column in columns if fold(column) == fold(name)]
    if not matches:
        raise TextveilError(f'There is no column "{name}". The columns are: {_listed(columns)}.')
    if len(matches) > 1:
        raise TextveilError(f'"{name}" could mean any of the columns {_listed(matches)}. Type it exactly.')
    return matches[0]


def fold(name: str) -> str:
    return normalize("NFC", name).strip().casefold()


def cannot_read(name: str, error: OSError) -> TextveilError:
    return TextveilError(f"Cannot read {name}: {error.strerror or 'the file is damaged'}.")


def _listed(columns: Sequence[str]) -> str:
    shown = ", ".join(f'"{column}"' for column in columns[:_NAMES_SHOWN])
    return shown if len(columns) <= _NAMES_SHOWN else f"{shown} and {len(columns) - _NAMES_SHOWN} more"
