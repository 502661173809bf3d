"""Writing a table, batch by batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import polars as pl

from textveil.errors import TextveilError
from textveil.tables import cells
from textveil.tables.formats import named_format
from textveil.tables.writer import TableWriter, refuse_binary


@contextmanager
def write_table(path: Path, format: str) -> Iterator[TableWriter]:
    """Write straight to `path`, which is complete only if the block succeeds: pass an atomic_path."""
    format = format if format == "document" else named_format(format)
    with path.open("wb") as stream:
        writer = writer_for(stream, format)
        try:
            yield writer
            if writer.columns is None:
                raise RuntimeError("Write at least one batch, even an empty one, to set the columns.")
            writer.finish()
        finally:
            writer.close()


def writer_for(stream: IO[bytes], format: str) -> TableWriter:
    if format == "parquet":
        from textveil.tables.parquet import ParquetWriter

        return ParquetWriter(stream)
    if format == "xlsx":
        from textveil.tables.xlsx_writing import SheetWriter

        return SheetWriter(stream)
    if format in ("csv", "tsv"):
        return _DelimitedWriter(stream, format)
    return (
        _JsonLinesWriter(stream) if format == "jsonl" else _PlainWriter(stream, one_text=format == "document")
    )


class _DelimitedWriter(TableWriter):
    def __init__(self, stream: IO[bytes], format: str) -> None:
        super().__init__(stream)
        self._format = format

    def _write(self, batch: pl.DataFrame, first: bool) -> None:
        refuse_binary(batch, self._format)
        if first:
            self._write_rows([pl.Series([name], dtype=pl.String) for name in batch.columns])
        self._write_rows([cells.as_text(column) for column in batch])

    def _write_rows(self, columns: list[pl.Series]) -> None:
        frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
        if any(column.has_nulls() or (column == "").any() for column in columns):
            frame = frame.select(pl.when(pl.all() != "").then(pl.all()))
            # Polars writes an empty string as "", which keeps a row of empty cells from being a blank line.
            blank = pl.all_horizontal(pl.all().is_null())
            frame = frame.with_columns(pl.when(blank).then(pl.lit("")).otherwise("0").alias("0"))
        frame.write_csv(self._stream, include_header=False, separator="\t" if self._format == "tsv" else ",")


class _JsonLinesWriter(TableWriter):
    def _write(self, batch: pl.DataFrame, first: bool) -> None:
        refuse_binary(batch, "jsonl")
        pairs = {}
        for index, column in enumerate(batch):
            if column.dtype.is_float() and not column.is_finite().all():
                raise TextveilError(
                    f'Column "{column.name}" holds NaN or infinity, which JSON cannot store. '
                    "Write .parquet or .csv instead."
                )
            pairs[str(index)] = f"{cells.to_json(column.name)}: " + cells.as_json(column)
        members = pl.concat_str(pl.all(), separator=", ", ignore_nulls=True)
        _write_lines(self._stream, "{" + pl.DataFrame(pairs).select(members).to_series() + "}")


class _PlainWriter(TableWriter):
    def __init__(self, stream: IO[bytes], one_text: bool) -> None:
        super().__init__(stream)
        self._one_text = one_text

    def _write(self, batch: pl.DataFrame, first: bool) -> None:
        refuse_binary(batch, "txt")
        if batch.width != 1:
            raise TextveilError(
                f"Plain text holds one column, and the output has {batch.width}. "
                "Write .csv or .jsonl instead, or leave the others out with --drop."
            )
        texts = cells.as_text(batch.to_series()).fill_null("")
        if not self._one_text and texts.str.contains(r"[\r\n]").any():
            raise TextveilError(
                "Plain text holds a text a line, and one of these has a line break. "
                "Write .csv or .jsonl instead."
            )
        _write_lines(self._stream, texts)


def _write_lines(stream: IO[bytes], lines: pl.Series) -> None:
    if len(lines):
        stream.write(lines.str.join("\n").item().encode() + b"\n")
