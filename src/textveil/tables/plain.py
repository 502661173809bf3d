"""Reading plain text, a text a line."""

import re
from collections.abc import Iterator
from typing import IO

import polars as pl

from textveil.tables.decoding import UNENDED_LAST_LINE, TextSource
from textveil.tables.table import Options, Table


class PlainTable(Table):
    def __init__(self, stream: IO[bytes], name: str, options: Options) -> None:
        super().__init__(name, "txt")
        self.columns = ["text"]
        self._source = TextSource(stream, name, options.encoding, self.notices)

    def _frames(self) -> Iterator[pl.DataFrame]:
        for block in self._source.blocks():
            if b"\r" in block:
                block = re.sub(rb"\r(?:\r?\n)?", b"\n", block)
            yield pl.Series("text", block[:-1].decode().split("\n"), pl.String).to_frame()

    def lost_rows(self) -> str:
        return UNENDED_LAST_LINE

    def fraction_read(self) -> float | None:
        return self._source.fraction_read()
