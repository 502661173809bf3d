"""Delimited text as records: whole blocks at once where they are regular, and row by row where not."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from textveil.plumbing.limits import MAX_ROW_BYTES
from textveil.tables.header import Row

NO_DELIMITER = "\udcff"  # For a single column, whose commas are text. No decoded text holds it.
_QUOTE, _LF, _CR = b'"\n\r'
_CACHED_BYTES = 1 << 17  # Masks of this size stay in the processor's cache.
_COMPRESSION_SIGNS = b"x(\x1f"  # How zlib, Zstandard and gzip data begin.


@dataclass
class BadQuote(Exception):
    """A quoted cell in the row that starts on `line` is still open at the end, or is closed too early."""

    line: int
    still_open: bool


def records(
    lines: Sequence[str], first_line: int, delimiter: str, quoted: bool, keep_empty: bool = False
) -> Iterator[Row]:
    """Every record, with no cells for a blank one. With `keep_empty`, none with a delimiter is blank."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))
    reader = csv.reader(lines, delimiter=delimiter, quotechar='"' if quoted else None, strict=True)
    blank = delimiter + " \t\r\n"
    done = 0
    try:
        for cells in reader:
            filled = lines[done].lstrip(blank) or (keep_empty and len(cells) > 1)
            yield Row(first_line + done, first_line + reader.line_num - 1, cells if filled else [])
            done = reader.line_num
    except csv.Error as error:
        raise BadQuote(first_line + done, "end of data" in str(error)) from None


def parse_regular(block: bytes, delimiter: str, width: int) -> tuple[pl.DataFrame, int, int] | None:
    """The complete rows of a block, their bytes and their lines; or None if anything needs a closer look.

    Polars pads short rows and forgives stray quotes, so it sees only blocks that follow RFC 4180 exactly.
    """
    data = np.frombuffer(block, np.uint8)
    delimiter = delimiter.replace(NO_DELIMITER, "\x1f")  # Polars needs a byte.
    separator = ord(delimiter)
    positions = _find_all(data, (_QUOTE, separator, _LF, _CR) if b"\r" in block else (_QUOTE, separator, _LF))
    marks = data[positions]
    is_quote = marks == _QUOTE
    quotes = positions[is_quote]
    # The block ends with a line break, so index -1 is as good as the start of a line.
    before, after = data[quotes[::2] - 1], data[quotes[1::2] + 1]
    if not _among(before, (separator, _LF, _QUOTE)).all():
        return None
    if not _among(after, (separator, _LF, _CR, _QUOTE)).all():
        return None
    returns = positions[marks == _CR]
    if block.endswith(b"\r") or (data[returns + 1] != _LF).any() or block.startswith(b"\xef\xbb\xbf"):
        return None
    outside = np.flatnonzero(~(np.logical_xor.accumulate(is_quote) | is_quote | (marks == _CR)))
    ends = np.flatnonzero(marks[outside] == _LF)
    if not len(ends) or (np.diff(ends, prepend=-1) != width).any():
        return None
    breaks = positions[outside[ends]]
    if _has_blank_row(block, breaks, delimiter):
        return None
    size = int(breaks[-1]) + 1
    schema = {str(position): pl.String for position in range(width)}
    # A header keeps Polars from taking the first bytes for the signature of a compressed file.
    top = delimiter.join(schema).encode() + b"\n" if block[0] in _COMPRESSION_SIGNS else b""
    frame = pl.read_csv(top + block[:size], has_header=bool(top), separator=delimiter, schema=schema)
    if frame.height != len(ends):
        return None
    if (data[quotes[::2] + 1] == _QUOTE)[before != _QUOTE].any():
        # Polars reads "" as an empty string, and only a bare empty cell as null.
        frame = frame.select(pl.when(pl.all() != "").then(pl.all()))
    return frame, size, int(np.count_nonzero(marks[: outside[ends[-1]] + 1] == _LF))


def _among(data: NDArray[np.uint8], wanted: Sequence[int]) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = data == wanted[0]
    for byte in wanted[1:]:
        found |= data == byte
    return found


def _find_all(data: NDArray[np.uint8], wanted: Sequence[int]) -> NDArray[np.intp]:
    starts = range(0, len(data), _CACHED_BYTES)
    return np.concatenate(
        [np.flatnonzero(_among(data[at : at + _CACHED_BYTES], wanted)) + at for at in starts]
    )


def _has_blank_row(block: bytes, breaks: NDArray[np.intp], delimiter: str) -> bool:
    """Only a row that both starts and ends with a blank byte needs a look."""
    data, blank = np.frombuffer(block, np.uint8), delimiter.encode() + b" \t\r\n"
    starts = np.append(0, breaks[:-1] + 1)
    suspects = _among(data[starts], blank) & _among(data[breaks - 1], blank)
    spans = zip(starts[suspects].tolist(), breaks[suspects].tolist(), strict=True)
    return any(not block[start:end].strip(blank) for start, end in spans)
