"""Privatises a file into another, in bounded memory. On any error, nothing is left behind."""

import hashlib
import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from textveil.atomic import atomic_path, refuse_overwrite
from textveil.errors import TextveilError, TextveilWarning
from textveil.progress import progress
from textveil.release.columns import COPY_COLUMN, Roles, Screen
from textveil.release.identities import PersonTotals, UniqueIds
from textveil.release.receipt import Receipt, receipt_path
from textveil.release.run import Rewritten, Run
from textveil.release.settings import Options, Settings
from textveil.tables import Table, format_of, open_table, write_table

_MAX_THREADS = 4
_ENCODED_FORMATS = ("csv", "tsv", "jsonl")
_GUESSED_ENCODING = (
    "The input's guessed encoding, if it shows in a copied cell. The guess also read the texts."
)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the user said about the columns, and `reading`, the options of `open_table`."""

    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    passed: Sequence[str] = ()
    identity: str | None = None
    person: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    receipt: Receipt
    notices: list[str]
    """For the terminal only: they may be statistics of the private input."""


def privatize_file(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    columns: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    pass_columns: str | Sequence[str] = (),
    id: str | None = None,
    person: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    seed: int | str | None = None,
    **options: Unpack[Options],
) -> Receipt:
    """Write a privatised copy of `source` to `output`, and its receipt beside it, as the command does."""
    names = [[given] if isinstance(given, str) else given for given in (columns, drop, pass_columns)]
    reading = {
        "format": format,
        "encoding": encoding,
        "delimiter": delimiter,
        "sheet": sheet,
        "header_row": header_row,
    }
    layout = Layout(
        columns=names[0], drop=names[1], passed=names[2], identity=id, person=person, reading=reading
    )
    outcome = release_file(Path(source), Path(output), Settings(options), layout, seed)
    for notice in outcome.notices:
        warnings.warn(notice, TextveilWarning, stacklevel=2)
    return outcome.receipt


def release_file(
    source: Path | None,
    output: Path,
    settings: Settings,
    layout: Layout,
    seed: int | str | None,
    output_format: str | None = None,
) -> Outcome:
    """A `source` of None is standard input."""
    output_format = output_format or format_of(output)
    for target in (output, receipt_path(output)):
        refuse_overwrite(target, [source or Path("/dev/stdin")])
    expected = [*(layout.columns or ["text"]), *layout.drop, *layout.passed]
    fixed_length = settings.length is not None
    with (
        open_table(source, expect=expected, keep_empty_rows=fixed_length, **layout.reading) as table,
        atomic_path(receipt_path(output)) as receipt_scratch,
        atomic_path(output) as scratch,
    ):
        roles = Roles.assign(
            table, layout.columns, layout.drop, layout.passed, layout.identity, layout.person, fixed_length
        )
        if settings.copies > 1 and output_format != "txt" and COPY_COLUMN in roles.private + roles.copied:
            raise TextveilError(
                f'--copies adds a column "{COPY_COLUMN}", and the input has one. Rename or drop it.'
            )
        job = _Job(table, roles, Run(settings, seed), numbered=settings.copies > 1 and output_format != "txt")
        with write_table(scratch, output_format) as writer:
            for frame in job.frames():
                writer.write(frame)
        with scratch.open("rb") as written:
            outcome = job.outcome(
                hashlib.file_digest(written, "sha256").hexdigest(), layout.reading.get("encoding")
            )
        receipt_scratch.write_text(outcome.receipt.to_json(), encoding="utf-8")
    return outcome


@dataclass(frozen=True, repr=False)
class _Piece:
    rows: pl.DataFrame
    texts: list[pl.Series]
    identities: pl.Series
    fraction_done: float


class _Job:
    def __init__(self, table: Table, roles: Roles, run: Run, *, numbered: bool) -> None:
        self._table, self._roles, self._run, self._numbered = table, roles, run, numbered
        self._people = PersonTotals()

    def frames(self) -> Iterator[pl.DataFrame]:
        threads = min(os.cpu_count() or 1, _MAX_THREADS) if self._run.settings.mechanism.threaded else 1
        with progress("Privatising", None if self._table.fraction_read() is None else 1) as report:
            for piece, rewritten in _in_order(self._rewrite, self._pieces(), threads):
                costs = self._run.record(rewritten)
                if self._roles.person is not None:
                    self._people.add(self._table.texts(piece.rows, self._roles.person), costs)
                yield self._assemble(piece.rows, rewritten)
                report(piece.fraction_done)

    def outcome(self, sha256: str, encoding: str | None) -> Outcome:
        roles, notices = self._roles, [*self._table.notices, *filter(None, [self._run.unknown_warning()])]
        # Listed whichever way the guess went, since that depends on the texts.
        guessed = bool(roles.copied) and not encoding and self._table.format in _ENCODED_FORMATS
        exposed = roles.exposed() + [_GUESSED_ENCODING] * guessed
        per_person = self._people.worst() if roles.person in roles.copied else None
        receipt = self._run.receipt(sha256, layout=roles.describe(), exposed=exposed, per_person=per_person)
        if roles.person is not None and per_person is None and receipt.guarantee.epsilon_per_text is not None:
            notices.append(
                f"The worst total for one person is ε = {self._people.worst():,.6g}. "
                "The output does not show whose rows are whose, so that figure stays off the receipt."
            )
        return Outcome(receipt, notices)

    def _pieces(self) -> Iterator[_Piece]:
        table, roles = self._table, self._roles
        screens = {column: Screen(column) for column in roles.unvouched}
        ids = None if roles.identity is None else UniqueIds(roles.identity)
        position, fraction = 0, 0.0
        for batch in table.batches():
            texts = [table.texts(batch, column) for column in roles.private]
            for column, screen in screens.items():
                screen.read(table.strings(batch, column), texts)
            identities = pl.Series(np.arange(position, position + len(batch)))
            if ids and roles.identity is not None:
                ids.add(identities := table.texts(batch, roles.identity))
            gained = (table.fraction_read() or 0) - fraction
            for rows in self._run.slices(texts):
                done = fraction + gained * rows.stop / max(len(batch), 1)
                yield _Piece(batch[rows], [column[rows] for column in texts], identities[rows], done)
            position, fraction = position + len(batch), fraction + gained
        for screen in screens.values():
            screen.finish()
        if ids:
            ids.finish()

    def _rewrite(self, piece: _Piece) -> list[Rewritten]:
        columns = zip(self._roles.private, piece.texts, strict=True)
        return [self._run.rewrite(texts, piece.identities, name) for name, texts in columns]

    def _assemble(self, rows: pl.DataFrame, rewritten: list[Rewritten]) -> pl.DataFrame:
        """Built from named parts only, so that an original text column cannot slip through."""
        copies = self._run.settings.copies
        repeat = slice(None) if copies == 1 else np.arange(len(rows)).repeat(copies)
        parts = {name: rows[name][repeat] for name in self._roles.copied}
        parts |= {name: column.texts for name, column in zip(self._roles.private, rewritten, strict=True)}
        ordered = {name: parts[name] for name in self._roles.order}
        if self._numbered:
            ordered[COPY_COLUMN] = pl.Series(np.tile(np.arange(1, copies + 1), len(rows)))
        return pl.DataFrame(ordered)


def _in_order(
    work: Callable[[_Piece], list[Rewritten]], pieces: Iterable[_Piece], threads: int
) -> Iterator[tuple[_Piece, list[Rewritten]]]:
    """Works on a few pieces at once, and reads no further ahead than that."""
    if threads == 1:
        yield from ((piece, work(piece)) for piece in pieces)
        return
    pending: deque[tuple[_Piece, Future[list[Rewritten]]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for piece in pieces:
            pending.append((piece, pool.submit(work, piece)))
            if len(pending) > threads:
                done, future = pending.popleft()
                yield done, future.result()
        yield from ((done, future.result()) for done, future in pending)
