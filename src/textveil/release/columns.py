"""Decides what happens to each column, and stops when one that is copied looks private."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from textveil.errors import TextveilError
from textveil.tables import Table
from textveil.tables.table import fold

COPY_COLUMN = "copy"
_REMEDY = "Privatise it with --column, remove it with --drop, or copy it anyway with --pass."

_EMAIL = r"[\w.+%-]@[\w-]+\.[\w.-]*\p{L}{2}"
_EXTENSION = r"(?: ?(?i:x|ext\.?|#) ?[0-9]{0,6})?"
# Bare digits are ids more often than telephone numbers, so those need a leading zero or a telling name.
_PHONE = (
    r"(?:^|[^\w.+-])(?:\+[0-9]{1,3}(?:[ ()./-]{0,2}[0-9]){7,12}|\([0-9]{2,5}\) ?[0-9]{3,4}[ .-]?[0-9]{3,4}"
    r"|00 ?[1-9][0-9]{0,2}(?: (?:[ ()./-]{0,2}[0-9]){7,12}|-[0-9]{1,4}(?:-[0-9]{2,4}){2,4})"
    r"|(?:1[ .-])?[0-9]{3}[ .-][0-9]{3}[ .-][0-9]{4}|0[1-9][0-9]{1,3}[ /-][0-9]{3,4}[ -]?[0-9]{3,4}"
    rf"|0[1-9](?:[ .][0-9]{{2}}){{4}}|0[1-9][0-9]{{8,9}}){_EXTENSION}(?:$|[^\w.-]|\.(?:$|\s))"
)
_SHORTEST_PHONE = 7
_PHONE_NAME = re.compile(r"phone|mobile|msisdn|tel[eé]fon|\b(?:tel|fax|cell)\b")
_CONTACT_NAME = re.compile(
    r"\b(?:contacts?|contacto|kontakt|whats ?app|sms|callback|caller|handy|m[oó]vil)\b"
)
_ID_NAME = re.compile(r"\b(?:id|idx|index|key|qid|docid|uid)\b|^$")
_MEASURE_NAME = re.compile(r"\b(?:date|time|timestamp|at|on|count|duration|zip|postcode)\b")
_DIGITS = rf"^\s*\+?(?:[ ()./-]*[0-9]){{7,15}}(?:\.0)?{_EXTENSION}\s*$"
_DATE = r"^(?:(?:19|20)\d\d[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-](?:19|20)\d\d)$"
# One long cell marks free text. Short ones do when they are many and varied, unlike labels.
_LONG_TEXT = r"(?:\p{L}{2}\S*\s+(?:\S+\s+)*?){6}\p{L}{2}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{12}"
# A stray quote can swallow whole rows into one cell.
_SEVERAL_LINES = r"\S\s*\n\s*\S"
_SHORT_TEXT = r"\p{L}\S*\s+\S+\s+\S*\p{L}"
_SHORT_TEXT_SHARE, _LABELS_AT_MOST = 0.25, 50
_COMMONEST, _TRACKED = 10, 1000
_NUMBER = r"^[-+$€£(]?[0-9][0-9 .,:/+TZeE)%-]*$"
_TWO_WORDS = r"(?:^|\s)\p{L}[\p{L}'’]*\p{P}?\s+\p{L}+(?:$|\s|\p{P})"
# What surveys and exports put in a column of numbers.
_NO_NUMBER = (
    r"(?i)^\W*(?:n/?a|nan|null|none|unknown|missing|(?:grand |sub)?total|no (?:answer|data|response|value)"
    r"|not (?:\w+ed|applicable|available|given|known|set|sure|at all)|(?:i )?(?:do not|don.?t) know"
    r"|(?:i )?(?:prefer|rather) not(?: to)? (?:say|answer)|\d+ (?:or|and) \w+|(?:less|more) than \d+)\W*$"
)


@dataclass(frozen=True)
class Roles:
    private: list[str]
    copied: list[str]
    unvouched: list[str]
    """Copied columns that the user did not name in --pass."""
    identity: str | None
    person: str | None
    order: list[str]
    """The output's columns."""
    lost_rows: str | None

    @classmethod
    def assign(
        cls,
        table: Table,
        columns: Sequence[str],
        drop: Iterable[str],
        passed: Iterable[str],
        identity: str | None,
        person: str | None,
        fixed_length: bool = False,
    ) -> "Roles":
        """With `fixed_length`, nothing here may depend on whether a row has a text."""
        private = {table.find(name) for name in columns} or {table.text_column()}
        dropped, vouched = {table.find(name) for name in drop}, {table.find(name) for name in passed}
        if clash := (private & dropped) | (private & vouched) | (dropped & vouched):
            raise TextveilError(f'Column "{min(clash)}" can be only one of privatised, dropped and passed.')
        named = dropped | vouched | (private if columns else set())
        for name in table.hidden_columns:
            if name not in named:
                raise TextveilError(
                    f'Column "{name}" is hidden in the sheet, and would be released. {_REMEDY}'
                )
        order = [name for name in table.columns if name not in dropped]
        copied = [name for name in order if name not in private]
        if fixed_length and table.format == "jsonl":
            # Keys come in the order of their first use, and a key that is never used is no column.
            order = copied + sorted(private)
            if not columns and fold(order[-1]) != "text":
                raise TextveilError(f'{table.name} has no key "text". With --length, name one with --column.')
        return cls(
            private=[name for name in order if name in private],
            copied=copied,
            unvouched=[name for name in copied if name not in vouched],
            identity=None if identity is None else table.find(identity),
            person=None if person is None else table.find(person),
            order=order,
            lost_rows=table.lost_rows() if fixed_length else None,
        )

    def refuse_copy_column(self) -> None:
        if COPY_COLUMN in self.order:
            raise TextveilError(
                f'--copies adds a column "{COPY_COLUMN}", and the input has one. Rename or drop it.'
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
            *([self.lost_rows] if self.lost_rows else []),
        ]


class Screen:
    """Reads every cell of one copied column, batch by batch."""

    def __init__(self, column: str) -> None:
        self._column = column
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", column).casefold()
        self._id_by_name = bool(_ID_NAME.search(name))
        contact = _CONTACT_NAME.search(name) and not (self._id_by_name or _MEASURE_NAME.search(name))
        self._phone_by_name = bool(contact or _PHONE_NAME.search(name))
        self._filled = self._numbers = self._phrase_count = self._beside_texts = self._echoes = 0
        self._frequent: Counter[str] = Counter()
        self._phrases: Counter[str] = Counter()
        self._strays: Counter[str] = Counter()

    def read(self, cells: pl.Series, texts: Sequence[pl.Series] = ()) -> None:
        """`texts` are the private columns of the same rows."""
        sizes = cells.str.len_bytes().fill_null(0)
        filled = int((sizes > 0).sum())
        self._filled += filled
        if cells.cast(pl.UInt64, strict=False).count() == filled:
            self._numbers += filled
            self._look_for_phones(cells.filter(sizes >= _SHORTEST_PHONE))
            return
        counts = cells.filter(sizes > 0).alias("cell").value_counts()
        values = counts["cell"]
        self._look_for_phones(values.filter(values.str.len_bytes() >= _SHORTEST_PHONE))
        if values.str.contains(_EMAIL).any():
            self._refuse("e-mail addresses")
        if values.str.contains(f"{_LONG_TEXT}|{_SEVERAL_LINES}").any():
            self._refuse("free text")
        self._count_phrases(counts)
        self._count_strays(counts)
        if values.str.contains(r"\p{L}").any():
            self._count_echoes(cells, texts)

    def absorb(self, other: "Screen") -> None:
        """Count the cells that another process has read of the same column."""
        for name in ("_filled", "_numbers", "_phrase_count", "_beside_texts", "_echoes"):
            setattr(self, name, getattr(self, name) + getattr(other, name))
        for name in ("_frequent", "_phrases", "_strays"):
            _add_counts(getattr(self, name), getattr(other, name).most_common())

    def finish(self) -> None:
        if self._echoes and 2 * self._echoes >= self._beside_texts:
            self._refuse("a copy of the private text")
        if _are_free_text(len(self._phrases), self._phrase_count, self._filled) or self._has_rare_remarks():
            self._refuse("free text")
        # A repeated phrase among numbers is a label, unless the numbers are ids.
        strays = any(count == 1 or self._id_by_name for count in self._strays.values())
        if strays and 2 * self._numbers >= self._filled:
            self._refuse("numbers with text among them (as a line break in an unquoted text leaves)")

    def _look_for_phones(self, cells: pl.Series) -> None:
        if cells.is_empty():
            return
        if cells.str.contains(r"[^\x00-\x7f]").any():
            cells = cells.str.normalize("NFKC").str.replace_all(r"[\p{Pd}\u2212]", "-")
            cells = cells.str.replace_all(r"\p{Cf}", "")
        named = self._phone_by_name and (cells.str.contains(_DIGITS) & ~cells.str.contains(_DATE)).any()
        if named or cells.str.contains(_PHONE).any():
            self._refuse("phone numbers")

    def _count_phrases(self, counts: pl.DataFrame) -> None:
        phrases = counts.filter(counts["cell"].str.contains(_SHORT_TEXT))
        self._phrase_count += int(phrases["count"].sum())
        _tally(self._phrases, phrases)
        _tally(self._frequent, counts.filter(counts["count"] > 1))

    def _has_rare_remarks(self) -> bool:
        """The same test without the commonest values, since a column of remarks mostly says "none"."""
        common = dict(self._frequent.most_common(_COMMONEST))
        rare = [phrase for phrase in self._phrases if phrase not in common]
        count = self._phrase_count - sum(self._phrases[value] for value in common)
        # A rare label or two, such as "not at all", must pass.
        wordy = sum(len(phrase.split()) - 2 for phrase in rare) > 2
        return wordy and _are_free_text(len(rare), count, self._filled - sum(common.values()))

    def _count_strays(self, counts: pl.DataFrame) -> None:
        values = counts["cell"]
        wordy = values.str.contains(_TWO_WORDS)
        if self._id_by_name:
            numbers = values.str.contains("[0-9]") & ~wordy
            # Hexadecimal ids can lack digits.
            wordy |= ~numbers & values.str.contains(r"\p{L}") & values.str.contains(r"[^a-fA-F-]")
        else:
            numbers = values.str.contains(_NUMBER)
        self._numbers += int(counts["count"].filter(numbers).sum())
        strays = counts.filter(wordy)
        _tally(self._strays, strays.filter(~strays["cell"].str.contains(_NO_NUMBER)))

    def _count_echoes(self, cells: pl.Series, texts: Sequence[pl.Series]) -> None:
        """Rows in which the cell has the text's words, give or take case, punctuation and a few words."""
        sizes = cells.str.len_bytes().fill_null(0)
        beside = echoes = pl.repeat(False, len(cells), eager=True)
        for column in texts:
            text_sizes = column.str.len_bytes().fill_null(0)
            both = (sizes > 0) & (text_sizes > 0)
            beside = beside | both
            alike = (both & (text_sizes <= 3 * sizes + 4) & (sizes <= 3 * text_sizes + 4)).arg_true()
            if len(alike):
                same = _same_words(cells.gather(alike), column.gather(alike))
                echoes = echoes.clone().scatter(alike.filter(same), True)
        self._beside_texts += int(beside.sum())
        self._echoes += int(echoes.sum())

    def _refuse(self, kind: str) -> None:
        raise TextveilError(
            f'Column "{self._column}" looks like {kind}, and would be copied in the clear. {_REMEDY}'
        )


def _are_free_text(different: int, phrases: int, cells: int) -> bool:
    return different > min(_LABELS_AT_MOST, phrases / 2) and phrases >= _SHORT_TEXT_SHARE * cells


def _tally(totals: Counter[str], counts: pl.DataFrame) -> None:
    """Adds a batch's commonest values, in bounded memory."""
    if counts.height > _LABELS_AT_MOST + _COMMONEST:
        counts = counts.top_k(_LABELS_AT_MOST + _COMMONEST + 1, by=["count", "cell"])
    _add_counts(totals, counts.iter_rows())


def _add_counts(totals: Counter[str], counts: Iterable[tuple[str, int]]) -> None:
    for value, count in counts:
        if value in totals or len(totals) < _TRACKED:
            totals[value] += count


def _same_words(cells: pl.Series, texts: pl.Series) -> pl.Series:
    words = pl.all().str.to_lowercase().str.extract_all(r"[\p{L}\p{N}]+")
    cell, text = pl.col("cell"), pl.col("text")
    shared = cell.list.set_intersection(text).list.len()
    within = shared == pl.min_horizontal(cell.list.n_unique(), text.list.n_unique())
    same = (within & (shared > 0)) | ((cell.list.join("") == text.list.join("")) & (cell.list.len() > 0))
    return pl.DataFrame({"cell": cells, "text": texts}).select(words).select(same).to_series()
