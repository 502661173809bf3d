"""Decides what happens to each column, and stops when one that is copied looks private."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from textveil.errors import TextveilError
from textveil.tables import Table

COPY_COLUMN = "copy"

_EMAIL = r"[\w.+%-]@[\w-]+\.[\w.-]*\p{L}{2}"
# Bare digits are ids more often than telephone numbers, so those need a leading zero or a telling name.
_PHONE = (
    r"(?:^|[^\w.+-])(?:\+[0-9]{1,3}(?:[ ()./-]{0,2}[0-9]){7,12}|\([0-9]{2,5}\) ?[0-9]{3,4}[ .-]?[0-9]{3,4}"
    r"|(?:1[ .-])?[0-9]{3}[ .-][0-9]{3}[ .-][0-9]{4}|0[1-9][0-9]{1,3}[ /-][0-9]{3,4}[ -]?[0-9]{3,4}"
    r"|0[1-9](?:[ .][0-9]{2}){4}|0[1-9][0-9]{8,9})(?:$|[^\w.-]|\.(?:$|\s))"
)
_PHONE_NAME = r"(?i)phone|mobile|msisdn|(?:^|[^a-z])(?:tel|fax|cell)(?:$|[^a-z])|telefon"
_DIGITS = r"^\+?(?:[ ()./-]*[0-9]){7,15}(?:\.0)?$"
# One long cell marks free text. Short ones do when they are many and varied, unlike labels.
_LONG_TEXT = r"(?:\p{L}{2}\S*\s+(?:\S+\s+)*?){6}\p{L}{2}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{12}"
# A stray quote can swallow whole rows into one cell.
_SEVERAL_LINES = r"\S\s*\n\s*\S"
_SHORT_TEXT = r"\p{L}\S*\s+\S+\s+\S*\p{L}"
_SHORT_TEXT_SHARE, _LABELS_AT_MOST = 0.25, 50


@dataclass(frozen=True)
class Roles:
    private: list[str]
    copied: list[str]
    unvouched: list[str]
    """Copied columns that the user did not name in --pass."""
    identity: str | None
    person: str | None

    @classmethod
    def assign(
        cls,
        table: Table,
        columns: Iterable[str],
        drop: Iterable[str],
        passed: Iterable[str],
        identity: str | None,
        person: str | None,
    ) -> "Roles":
        private = {table.find(name) for name in columns} or {table.text_column()}
        dropped, vouched = {table.find(name) for name in drop}, {table.find(name) for name in passed}
        if clash := (private & dropped) | (private & vouched) | (dropped & vouched):
            raise TextveilError(f'Column "{min(clash)}" can be only one of privatised, dropped and passed.')
        copied = [name for name in table.columns if name not in private | dropped]
        return cls(
            private=[name for name in table.columns if name in private],
            copied=copied,
            unvouched=[name for name in copied if name not in vouched],
            identity=None if identity is None else table.find(identity),
            person=None if person is None else table.find(person),
        )

    def describe(self) -> dict[str, Any]:
        """For the receipt, which names only columns that the output has."""
        released = {name: name for name in self.copied}
        return {
            "columns": self.private,
            "copied": self.copied,
            "id": released.get(self.identity or ""),
            "person": released.get(self.person or ""),
        }

    def exposed(self) -> list[str]:
        names = ", ".join(f'"{name}"' for name in self.copied)
        return [
            "The names of the columns.",
            *([f"Columns copied unchanged: {names}."] if self.copied else []),
        ]


class Screen:
    """Reads every cell of one copied column, batch by batch."""

    def __init__(self, column: str) -> None:
        self._column = column
        self._phone_by_name = pl.Series([column]).str.contains(_PHONE_NAME).item()
        self._filled = self._phrases = 0
        self._different_phrases: set[str] = set()

    def read(self, cells: pl.Series) -> None:
        self._filled += int((cells.str.len_bytes() > 0).sum())
        if self._phone_by_name and cells.str.contains(_DIGITS).any():
            self._refuse("phone numbers")
        cells = cells.filter(cells.str.len_bytes() >= 5)
        if cells.str.contains(_EMAIL).any():
            self._refuse("e-mail addresses")
        if cells.str.contains(_PHONE).any():
            self._refuse("phone numbers")
        if cells.str.contains(f"{_LONG_TEXT}|{_SEVERAL_LINES}").any():
            self._refuse("free text")
        phrases = cells.filter(cells.str.contains(_SHORT_TEXT))
        self._phrases += len(phrases)
        if len(self._different_phrases) <= _LABELS_AT_MOST:
            self._different_phrases.update(phrases.unique().head(_LABELS_AT_MOST + 1))

    def finish(self) -> None:
        varied = len(self._different_phrases) > min(_LABELS_AT_MOST, self._phrases / 2)
        if varied and self._phrases >= _SHORT_TEXT_SHARE * self._filled:
            self._refuse("free text")

    def _refuse(self, kind: str) -> None:
        name = self._column
        raise TextveilError(
            f'Column "{name}" looks like {kind}, and would be copied in the clear. '
            "Privatise it with --column, remove it with --drop, or copy it anyway with --pass."
        )
