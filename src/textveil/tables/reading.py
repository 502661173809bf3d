"""Opening a file, or standard input, as a table."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import polars as pl

from textveil.errors import TextveilError
from textveil.plumbing.limits import MAX_ROW_BYTES, too_long
from textveil.tables import cells
from textveil.tables.formats import format_of, named_format
from textveil.tables.table import BATCH_BYTES, Options, Table, cannot_read

_SCRATCH_MEMORY = 64_000_000
_APPLIES_TO = {
    "encoding": ("csv", "tsv", "jsonl", "txt"),
    "delimiter": ("csv", "tsv"),
    "sheet": ("xlsx",),
    "header_row": ("csv", "tsv", "xlsx"),
}


@contextmanager
def open_table(
    source: Path | None,
    *,
    expect: Sequence[str] = (),
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    keep_empty_rows: bool = False,
) -> Iterator[Table]:
    """Open a file, or standard input for None. A row that holds a name in `expect` is likelier the header.

    `header_row` counts from 1, in lines of a text file and rows of a sheet. Use Table.texts or Table.strings
    to look at a batch's values: a JSON or xlsx column may be a struct that only write_table understands.
    With `keep_empty_rows`, what one cell holds changes no other cell or row, except as Table.lost_rows says.
    """
    name = "standard input" if source is None else str(source)
    if source is not None and source.is_dir():
        raise TextveilError(f"{name} is a folder. Name one file in it.")
    options = Options(expect, encoding, delimiter, sheet, header_row, keep_empty_rows)
    with ExitStack() as stack:
        try:
            stream = sys.stdin.buffer if source is None else stack.enter_context(source.open("rb"))
            format = _format(source, format)
            _check(options, name, format)
            if format not in ("txt", "jsonl") and (source is None or not stream.seekable()):
                stream = _copy(stream, _scratch(stack), name, has_lines=format in ("csv", "tsv"))
            table = _open(stream, name, format, options, stack)
        except OSError as error:
            raise cannot_read(name, error) from None
        yield table


def read_table(
    source: Path | None,
    *,
    expect: Sequence[str] = (),
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> pl.DataFrame:
    """The whole table in ordinary dtypes. CSV and TSV columns are text, as is any column of mixed types."""
    with open_table(
        source,
        expect=expect,
        format=format,
        encoding=encoding,
        delimiter=delimiter,
        sheet=sheet,
        header_row=header_row,
    ) as table:
        return pl.concat(
            pl.DataFrame({column.name: cells.plain(column) for column in batch}) for batch in table.batches()
        )


def _format(source: Path | None, format: str | None) -> str:
    if format is not None:
        return named_format(format)
    try:
        return "txt" if source is None else format_of(source)
    except TextveilError as error:
        raise TextveilError(f"{error} To read it whatever its name, give --format.") from None


def _check(options: Options, name: str, format: str) -> None:
    for option, formats in _APPLIES_TO.items():
        if getattr(options, option) is not None and format not in formats:
            raise TextveilError(
                f"--{option.replace('_', '-')} is for {', '.join(formats)} files, and {name} is read as "
                f"{format}. Leave it out, or give --format."
            )
    if options.header_row is not None and options.header_row < 1:
        raise TextveilError("--header-row counts from 1. A table without a header needs one added.")


def _scratch(stack: ExitStack) -> IO[bytes]:
    """Memory or, past a limit, a file without a name, which no crash can leave behind."""
    return stack.enter_context(SpooledTemporaryFile(_SCRATCH_MEMORY))


def _copy(stream: IO[bytes], scratch: IO[bytes], name: str, has_lines: bool) -> IO[bytes]:
    unbroken = 0
    while chunk := stream.read(BATCH_BYTES):
        unbroken = 0 if b"\n" in chunk or b"\r" in chunk else unbroken + len(chunk)
        # UTF-32 takes four bytes for what the limit counts as one.
        if has_lines and unbroken > 4 * MAX_ROW_BYTES:
            raise too_long(f"{name} has a line")
        scratch.write(chunk)
    scratch.seek(0)
    return scratch


def _open(stream: IO[bytes], name: str, format: str, options: Options, stack: ExitStack) -> Table:
    if format == "txt":
        from textveil.tables.plain import PlainTable

        return PlainTable(stream, name, options)
    if format == "jsonl":
        from textveil.tables.jsonl import JsonLinesTable

        return JsonLinesTable(stream, name, options, _scratch(stack))
    if format == "parquet":
        from textveil.tables.parquet import ParquetTable

        return ParquetTable(stream, name)
    if format == "xlsx":
        from textveil.tables.xlsx_reading import SheetTable

        return SheetTable(stream, name, options, _scratch(stack))
    from textveil.tables.delimited import DelimitedTable

    return DelimitedTable(stream, name, format, options)
