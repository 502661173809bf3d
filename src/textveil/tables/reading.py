"""Opening a file, or standard input, as a table."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import polars as pl

from textveil.errors import TextveilError
from textveil.tables import cells
from textveil.tables.formats import DOCUMENT_SUFFIXES, format_of, named_format
from textveil.tables.table import Options, Table, cannot_read

_SCRATCH_MEMORY = 64_000_000
_APPLIES_TO = {
    "encoding": ("csv", "tsv", "jsonl", "txt", "document"),
    "delimiter": ("csv", "tsv"),
    "quotes": ("csv", "tsv"),
    "sheet": ("xlsx",),
    "header_row": ("csv", "tsv", "xlsx"),
}


@contextmanager
def open_table(source: Path | None, *, format: str | None = None, **given: Any) -> Iterator[Table]:
    """Open a file, a folder of documents, or standard input for None.

    The other arguments are the fields of `Options`. In JSON Lines, a path in `expect` becomes a column.
    Use Table.texts or Table.strings to look at a batch's values: a JSON or xlsx column may be a struct that
    only write_table understands.
    """
    name = "standard input" if source is None else str(source)
    options = Options(**given)
    with ExitStack() as stack:
        try:
            if source is not None and source.is_dir():
                from textveil.tables.folder import DocumentTable

                _check(options, name, "document")
                table: Table = DocumentTable(source, name, options, _scratch(stack))
            else:
                stream = sys.stdin.buffer if source is None else stack.enter_context(source.open("rb"))
                _check(options, name, format := input_format(source, format))
                table = _open(stream, name, format, options, stack)
        except OSError as error:
            raise cannot_read(name, error) from None
        yield table


def read_table(source: Path | None, **options: Any) -> pl.DataFrame:
    """The whole table in ordinary dtypes. CSV and TSV columns are text, as is any column of mixed types."""
    with open_table(source, **options) as table:
        return pl.concat(
            pl.DataFrame({column.name: cells.plain(column) for column in batch}) for batch in table.batches()
        )


def input_format(source: Path | None, format: str | None) -> str:
    """One of FORMATS, or "document" for a folder or a file that is one text."""
    if format == "document" or (source and source.is_dir()):
        return "document"
    if format is not None:
        return named_format(format)
    if source and source.suffix.lower() in DOCUMENT_SUFFIXES:
        return "document"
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


def _open(stream: IO[bytes], name: str, format: str, options: Options, stack: ExitStack) -> Table:
    if format in ("parquet", "xlsx") and not stream.seekable():
        shutil.copyfileobj(stream, stream := _scratch(stack))
    if format == "document":
        from textveil.tables.folder import DocumentTable

        return DocumentTable(stream, name, options, _scratch(stack))
    if format == "txt":
        from textveil.tables.plain import PlainTable

        return PlainTable(stream, name, options)
    if format == "jsonl":
        from textveil.tables.chats import ChatTable, names_a_path
        from textveil.tables.jsonl import JsonLinesTable

        return (ChatTable if names_a_path(options.expect) else JsonLinesTable)(
            stream, name, options, _scratch(stack)
        )
    if format == "parquet":
        from textveil.tables.parquet import ParquetTable

        return ParquetTable(stream, name)
    if format == "xlsx":
        from textveil.tables.xlsx_reading import SheetTable

        return SheetTable(stream, name, options, _scratch(stack))
    from textveil.tables.delimited import DelimitedTable

    return DelimitedTable(stream, name, format, options)
