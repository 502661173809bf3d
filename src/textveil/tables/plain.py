"""Reading plain text, a text a line."""

import re
from collections.abc import Iterator
from typing import IO

import polars as pl

from textveil.tables.decoding import TextSource
from textveil.tables.table import UNENDED_LAST_LINE, Options, Table


class PlainTable(Table):
    def __init__(self, stream: IO[bytes], name: str, options: Options) -> None:
        super().__init__(name, "txt")
        self.columns = ["text"]
        self._source = TextSource(stream, name, options.encoding, self.notices)
        self._lost_rows = UNENDED_LAST_LINE
        self.rule = ["Each line of the file is a row, and a text of its own.", self._source.rule]

    def _frames(self) -> Iterator[pl.DataFrame]:
        for block in self._source.blocks():
            if b"\r" in block:
                block = re.sub(rb"\r(?:\r?\n)?", b"\n", block)
            yield pl.Series("text", [block]).cast(pl.String).str.split("\n")[0][:-1].to_frame("text")

    def fraction_read(self) -> float | None:
        return self._source.fraction_read()
