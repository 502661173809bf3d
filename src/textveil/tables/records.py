"""Delimited text as records. `records` is the rule, and `parse_regular` a faster way to the same rows."""

import csv
import re
from collections.abc import Iterator, Sequence

import polars as pl

from textveil.plumbing.limits import MAX_ROW_BYTES
from textveil.tables.decoding import count_bytes
from textveil.tables.header import Row

NO_DELIMITER = "\udcff"  # For a single column, whose commas are text. No decoded text holds it.
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_CUTS = 5
_BLANK = pl.all_horizontal(pl.all().fill_null("").str.strip_chars() == "").any()


class BadQuote(Exception):
    """Its argument is the line of a row whose quoted cell is never closed, or closed too early."""


def records(lines: Sequence[str], first: int, delimiter: str, quotes: str, last: bool) -> Iterator[Row]:
    """`quotes` enclose "cells", are "text", or are "either": text in a line where they enclose no cell.

    Unless these are the `last` lines, a row that they leave unfinished is left for later.
    """
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_ROW_BYTES))
    done = 0
    while (start := done) < len(lines):
        rest = map(lines.__getitem__, range(start, len(lines)))
        reader = csv.reader(
            rest, delimiter=delimiter, quotechar=None if quotes == "text" else '"', strict=True
        )
        try:
            for cells in reader:
                yield Row(first + done, first + start + reader.line_num - 1, cells)
                done = start + reader.line_num
        except csv.Error as error:
            if "end of data" in str(error) and not last:
                return
            if quotes == "cells":
                raise BadQuote(first + done) from None
            cells = lines[done].rstrip("\r\n").split(delimiter)
            cells = [cell[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, cell) else cell for cell in cells]
            yield Row(first + done, first + done, cells)
            done += 1


def parse_regular(block: bytes, delimiter: str, width: int, quotes: str) -> tuple[pl.DataFrame, bytes] | None:
    """The first rows of a block and their bytes, or None if anything in them needs a closer look.

    Polars pads short rows and forgives stray quotes, so both are ruled out here.
    """
    delimiter = delimiter.replace(NO_DELIMITER, "\x1f")  # Polars needs a byte.
    edge = re.escape(delimiter) + r"\r\n"
    well_quoted = re.compile(rf'(?:[^"]*+(?<![^{edge}]){_QUOTED}(?=[{edge}]))*+[^"]*+'.encode())
    for _ in range(_CUTS):
        if quotes == "text" or (end := well_quoted.match(block).end()) == len(block):  # type: ignore[union-attr]
            break
        # This line break may lie in an earlier cell of the unfinished row, so the rest is matched again.
        block = block[: block.rfind(b"\n", 0, end) + 1]
    else:
        return None
    if not block or (b"\r" in block and re.search(rb"\r(?!\n)", block)):
        return None
    names = list(map(str, range(width)))
    try:
        # The header also keeps Polars from taking a text for the start of a compressed file.
        source, quote = f"{delimiter.join(names)}\n".encode() + block, None if quotes == "text" else '"'
        frame = pl.read_csv(
            source, separator=delimiter, quote_char=quote, schema=dict.fromkeys(names, pl.String)
        )
    except pl.exceptions.PolarsError:
        return None
    # Only a row that starts with nothing or a space can be blank.
    suspects = frame.filter((frame["0"] < "!").fill_null(True))
    if suspects.height and suspects.select(_BLANK).item():
        return None
    if frame[names[-1]].has_nulls():
        inside = sum(column.str.count_matches(delimiter, literal=True).sum() for column in frame)
        if count_bytes(block, delimiter) != inside + (width - 1) * frame.height:
            return None
    return frame, block
