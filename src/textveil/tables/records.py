"""Delimited text as records: whole blocks at once where they are regular, and row by row where not."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from textveil.tables.decoding import MAX_ROW_BYTES
from textveil.tables.header import Row

NO_DELIMITER = "\x1f"  # For a single column, whose commas are text.
_QUOTE, _LF, _CR = b'"\n\r'


@dataclass
class BadQuote(Exception):
    """A quoted cell in the row that starts on `line` is still open at the end, or is closed too early."""

    line: int
    still_open: bool


def records(lines: Sequence[str], first_line: int, delimiter: str, quoted: bool) -> Iterator[Row]:
    """Every record, with no cells for a blank one."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))
    reader = csv.reader(lines, delimiter=delimiter, quotechar='"' if quoted else None, strict=True)
    blank = delimiter + " \t\r\n"
    done = 0
    try:
        for cells in reader:
            filled = lines[done].lstrip(blank)
            yield Row(first_line + done, first_line + reader.line_num - 1, cells if filled else [])
            done = reader.line_num
    except csv.Error as error:
        raise BadQuote(first_line + done, "end of data" in str(error)) from None


def parse_regular(block: bytes, delimiter: str, width: int) -> tuple[pl.DataFrame, int, int] | None:
    """The complete rows of a block, their bytes and their lines; or None if anything needs a closer look.

    Polars pads short rows and forgives stray quotes, so it sees only blocks that follow RFC 4180 exactly.
    """
    data = np.frombuffer(block, np.uint8)
    separator = ord(delimiter)
    special = (data == _QUOTE) | (data == separator) | (data == _LF)
    if b"\r" in block:
        special |= data == _CR
    positions = np.flatnonzero(special)
    marks = data[positions]
    is_quote = marks == _QUOTE
    quotes = positions[is_quote]
    # The block ends with a line break, so index -1 is as good as the start of a line.
    before, after = data[quotes[::2] - 1], data[quotes[1::2] + 1]
    if not np.isin(before, (separator, _LF, _QUOTE)).all():
        return None
    if not np.isin(after, (separator, _LF, _CR, _QUOTE)).all():
        return None
    returns = positions[marks == _CR]
    if block.endswith(b"\r") or (data[returns + 1] != _LF).any() or block.startswith(b"\xef\xbb\xbf"):
        return None
    outside = ~(np.logical_xor.accumulate(is_quote) | is_quote | (marks == _CR))
    ends = np.flatnonzero(marks[outside] == _LF)
    if not len(ends) or (np.diff(ends, prepend=-1) != width).any():
        return None
    size = int(positions[outside][ends[-1]]) + 1
    schema = {str(position): pl.String for position in range(width)}
    # The header keeps Polars from mistaking the first bytes for the signature of a compressed file.
    frame = pl.read_csv(
        delimiter.join(schema).encode() + b"\n" + block[:size], separator=delimiter, schema=schema
    )
    if frame.height != len(ends):
        return None
    cells = pl.all()
    if frame.select(pl.all_horizontal(cells.str.strip_chars_start().fill_null("") == "").any()).item():
        return None
    frame = frame.select(pl.when(cells != "").then(cells))
    return frame, size, int(np.count_nonzero(marks[positions < size] == _LF))
