"""Reading CSV and TSV. Every cell is text, so nothing is reinterpreted on the way through."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, chain, islice
from typing import IO

import polars as pl

from textveil.errors import TextveilError
from textveil.plumbing.limits import MAX_COLUMNS, MAX_ROW_BYTES, ROW_SIZE
from textveil.tables import header
from textveil.tables.decoding import UNENDED_LAST_LINE, TextSource, split_lines
from textveil.tables.header import Row
from textveil.tables.records import NO_DELIMITER, BadQuote, parse_regular, records
from textveil.tables.table import Options, Table, kept_notice

_DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|"}
_EXCEL_HINT = re.compile(r'"?sep=([ -~\t])"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED_TSV_LINE = re.compile(r'(?:(?:"(?:[^"]++|"")*+"|[^"\t]*+)(?:\t|\Z))++')
_QUOTED_CELL = re.compile(r'"(?:[^"]++|"")*+"|[^"].*')
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 1000, 4_000_000


class DelimitedTable(Table):
    def __init__(self, stream: IO[bytes], name: str, format: str, options: Options) -> None:
        super().__init__(name, format)
        self._source = TextSource(stream, name, options.encoding, self.notices)
        self._delimiter, rows = self._sample(options)
        index = header.locate(rows, options.expect, options.header_row)
        self._names = header.column_names(rows, index, options, name, "line")
        self.columns = list(self._names.values())
        top = rows[index]
        if index:
            self.notices.append(header.title_notice(top, "line"))
        self._unquotable = header.unquotable(top, options.expect)
        self._keep_empty = options.keep_empty_rows
        self._blank_lines = self._blanks_kept = 0
        self._first_line = top.last_line + 1
        self._width = _row_width(top, rows[index + 1 :])
        if self._width == 1 and not options.delimiter and self._delimiter != "\t":
            self._delimiter = NO_DELIMITER
        self._quoted = self._delimiter not in ("\t", NO_DELIMITER) or self._uses_quoting()

    def fraction_read(self) -> float | None:
        return self._source.fraction_read()

    def lost_rows(self) -> str:
        if len(self._names) == 1:
            return UNENDED_LAST_LINE
        return (
            "Whether a last row is wholly empty, if it is written as a blank line without delimiters: "
            "such a line is left out."
        )

    def _sample(self, options: Options) -> tuple[str, list[Row]]:
        """The delimiter, and the first rows as it splits them."""
        wanted = _SAMPLE_LINES + (options.header_row or 0)
        lines: list[str] = []
        for block in self._source.blocks():
            lines += split_lines(block[: _after_lines(block, wanted - len(lines))[0]])
            within = bisect(list(accumulate(map(len, lines))), _SAMPLE_CHARACTERS)
            if len(lines) >= wanted or within < len(lines):
                del lines[within + 1 :]
                break
        usual = "\t" if self.format == "tsv" else ","
        candidates = list(dict.fromkeys([usual, *_DELIMITERS.values()]))
        if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])) and hint[1] != '"':
            candidates, lines[0] = [hint[1]], "\n"
        if options.delimiter is not None:
            candidates = [_typed_delimiter(options.delimiter)]
        samples, fits = {}, {}
        for delimiter in candidates:
            samples[delimiter] = _first_rows(lines, delimiter, options.header_row)
            fits[delimiter] = _fit(samples[delimiter], options)
            if min(fits[delimiter]) == 1:
                break
        best = max(fits, key=fits.__getitem__)
        if not samples[best]:
            raise TextveilError(f"{self.name} is empty: it has no header.")
        return best, samples[best]

    def _body(self) -> Iterator[bytes]:
        skip = self._first_line - 1
        for block in self._source.blocks():
            size, lines = _after_lines(block, skip)
            skip -= lines
            if size < len(block):
                yield block[size:]

    def _uses_quoting(self) -> bool:
        """In TSV and in a single column, quotes are often just text. Only the whole file can tell."""
        if not any(b'"' in block for block in self._body()):
            return True
        well_quoted = _QUOTED_TSV_LINE if self._delimiter == "\t" else _QUOTED_CELL
        stray = False
        opens = None
        with_quotes: set[int] = set()
        first = self._first_line
        for block in self._body():
            lines = split_lines(block)
            for number, line in enumerate(lines, first):
                if line.strip() and line.count(self._delimiter) != self._width - 1:
                    return True
                if '"' in line and self._keep_empty:
                    with_quotes.update(i for i, cell in enumerate(line.split(self._delimiter)) if '"' in cell)
                if '"' in line and not well_quoted.fullmatch(line.rstrip("\r\n")):
                    if re.search(rf'(?:^|{self._delimiter})"', line) and line.count('"') % 2:
                        opens = opens or number
                    stray = True
            first += len(lines)
        if opens and self._width == 1 and (self._delimiter == NO_DELIMITER or self._parses()):
            return True
        if opens and self._parses():
            raise TextveilError(
                f"A quote on line {opens} of {self.name} may open a cell of several lines, or be part of the "
                "text: the file fits both readings. Remove the quote, or save the file as CSV or xlsx."
            )
        if stray and len(with_quotes) > 1:
            raise TextveilError(
                f"Several columns of {self.name} hold quotes, and not all enclose cells. A text would decide "
                "how the other columns are read, which --length forbids. Save the file as CSV or xlsx."
            )
        if stray:
            self.notices.append(f"The quotes in {self.name} do not enclose cells, so they were read as text.")
        return not stray

    def _parses(self) -> bool:
        self._quoted = True
        try:
            for _ in self._parse():
                pass
        except TextveilError:
            return False
        return True

    def _frames(self) -> Iterator[pl.DataFrame]:
        yield from self._parse()
        if self._keep_empty and len(self._names) == 1:
            self._blanks_kept += self._blank_lines
            yield pl.DataFrame(schema=dict.fromkeys(self.columns, pl.String)).clear(self._blank_lines)
        if self._keep_empty and self._blanks_kept:
            self.notices.append(kept_notice(self._blanks_kept))

    def _parse(self) -> Iterator[pl.DataFrame]:
        line, rest, tried = self._first_line, b"", 0
        self._blank_lines = self._blanks_kept = 0
        for block in chain(self._body(), [b""]):
            rest += block
            # Waiting for an unfinished row to double keeps a very long cell from being parsed over and over.
            if not rest or (block and len(rest) <= min(2 * tried, MAX_ROW_BYTES)):
                continue
            regular = self._quoted and block and not self._blank_lines
            parsed = parse_regular(rest, self._delimiter, self._width) if regular else None
            if parsed is None or self._has_unnamed_values(parsed[0]):
                parsed = self._parse_rows(rest, line, last=not block)
            frame, size, lines = parsed
            yield pl.DataFrame({name: frame.to_series(position) for position, name in self._names.items()})
            line, rest = line + lines, rest[size:]
            if (tried := len(rest)) > MAX_ROW_BYTES:
                raise TextveilError(
                    f"The row on line {line} of {self.name} is longer than the limit of {ROW_SIZE}. "
                    "Look for an unbalanced quote in it, or split it into several."
                )

    def _has_unnamed_values(self, frame: pl.DataFrame) -> bool:
        return any(frame.to_series(index).count() for index in range(self._width) if index not in self._names)

    def _parse_rows(self, block: bytes, first_line: int, last: bool) -> tuple[pl.DataFrame, int, int]:
        lines = split_lines(block)
        unnamed = [position for position in range(self._width) if position not in self._names]
        rows: list[list[str]] = []
        done = len(lines)
        try:
            for row in records(lines, first_line, self._delimiter, self._quoted, self._keep_empty):
                if not row.cells:
                    # In a single column a blank line is an empty cell, unless no text follows it.
                    self._blank_lines += len(self._names) == 1 or self._keep_empty
                    continue
                if self._keep_empty and not row.extent:
                    self._blanks_kept += 1
                    row.cells[:] = (row.cells + [""] * self._width)[: self._width]
                if len(row.cells) != self._width:
                    raise self._ragged(row)
                for position in unnamed:
                    if row.cells[position].strip():
                        raise header.unnamed_value(self.name, "line", row.line, position)
                if self._blank_lines:
                    rows += [[""] * self._width] * self._blank_lines
                    self._blanks_kept += self._blank_lines
                    self._blank_lines = 0
                rows.append(row.cells)
        except BadQuote as fault:
            if last or not fault.still_open:
                raise self._bad_quote(fault) from None
            done = fault.line - first_line
        columns = zip(*rows, strict=True) if rows else [()] * self._width
        frame = pl.DataFrame([pl.Series(str(index), cells, pl.String) for index, cells in enumerate(columns)])
        size = len(block) - len("".join(lines[done:]).encode())
        return frame.select(pl.when(pl.all() != "").then(pl.all())), size, done

    def _ragged(self, row: Row) -> TextveilError:
        count = len(row.cells)
        if row.last_line > row.line:
            cause = f"The row runs on to line {row.last_line}, so a quote may be unbalanced."
        elif count > self._width:
            cause = "Put double quotes around a cell that holds the delimiter, or check --delimiter."
        else:
            cause = "Fill in the row, or put double quotes around a cell that holds a line break."
        return TextveilError(
            f"Line {row.line} of {self.name} has {count} cell{'s' * (count != 1)}, but the header has "
            f"{self._width}. In a ragged row, text could land in the wrong column. {cause}"
        )

    def _bad_quote(self, fault: BadQuote) -> TextveilError:
        what = "is never closed" if fault.still_open else "is closed in the middle of a cell"
        return TextveilError(
            f"The row on line {fault.line} of {self.name} has an unbalanced quote: it opens a cell and "
            f'{what}. Put quotes around the whole cell, and write each quote inside it twice ("").'
        )


def _after_lines(block: bytes, count: int) -> tuple[int, int]:
    """Where the block's first `count` lines end, and how many of them it has."""
    ends = [match.end() for match in islice(re.finditer(rb"\r\r\n|\r\n|\r|\n", block), max(count, 0))]
    return (ends[-1] if ends else 0), len(ends)


def _first_rows(lines: list[str], delimiter: str, header_row: int | None) -> list[Row]:
    rows: list[Row] = []
    wanted = header.SAMPLE_ROWS + (header_row or 0)
    start = 0
    while start < len(lines) and len(rows) < wanted:
        try:
            for row in records(lines[start:], start + 1, delimiter, quoted=True):
                if row.cells and len(rows) < wanted:
                    rows.append(row)
                elif row.cells:
                    break
            break
        except BadQuote as fault:
            # A title may hold any quotes. In the table itself, the full reading reports them.
            start = fault.line
            with suppress(BadQuote):
                rows += records(lines[start - 1 : start], start, delimiter, quoted=False)
    # One cell beyond the limit is enough to refuse a header.
    return [row._replace(cells=row.cells[: MAX_COLUMNS + 1]) for row in rows]


def _fit(rows: list[Row], options: Options) -> tuple[bool, bool, bool, float]:
    """How well a delimiter explains the first rows. A perfect fit scores 1 throughout."""
    if not rows:
        return False, False, False, 0
    index = header.locate(rows, options.expect, options.header_row)
    top, below = rows[index], rows[index + 1 :]
    believed = options.header_row is not None or header.doubt(top, below, options.expect) is None
    agreeing = sum(len(row.cells) == len(top.cells) for row in rows[index:]) / len(rows[index:])
    return header.has_expected(top, options.expect), len(top.cells) > 1, believed, agreeing


def _row_width(top: Row, below: list[Row]) -> int:
    """The header's width, unless all rows agree on another number of trailing empty cells.

    Rows must agree because a stray delimiter in a row whose last cell is empty also looks like padding.
    """
    widths = Counter(len(row.cells) for row in below)
    if len(widths) == 1 and all(row.extent <= top.extent for row in below):
        [(width, count)] = widths.items()
        if top.extent <= width and (count > 1 or width < len(top.cells)):
            return width
    return len(top.cells)


def _typed_delimiter(typed: str) -> str:
    delimiter = {**_DELIMITERS, "\\t": "\t", "space": " "}.get(typed.lower(), typed)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0' or delimiter.isalnum():
        raise TextveilError(f"--delimiter takes one character such as ; or the word tab, not {typed!r}.")
    return delimiter
