"""Reading and writing Parquet. Values and types pass through; metadata and unused categories do not."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from textveil.errors import TextveilError
from textveil.plumbing.arrays import Ints
from textveil.plumbing.limits import MAX_COLUMNS, MAX_DEPTH, MAX_ROW_BYTES, too_long, too_wide
from textveil.tables import cells
from textveil.tables.table import BATCH_BYTES, Table
from textveil.tables.writer import TableWriter

_MAX_BATCH_ROWS = 16_384
_MAX_UNPACKED_BYTES = 128_000_000
_VALUE_BYTES = 8
_ROW_GROUP_BYTES = 32_000_000
_CELL_BYTES = 16
_BUFFERING = {"buffer_size": 1 << 20, "pre_buffer": False}


class ParquetTable(Table):
    def __init__(self, stream: IO[bytes], name: str) -> None:
        super().__init__(name, "parquet")
        self._rows_read, self.rule = 0, ["The rows and columns are those that the Parquet file declares."]
        with self._reading():
            self._file = pq.ParquetFile(stream, **_BUFFERING)
            self.columns = self._file.schema_arrow.names
            if self._file.metadata.num_columns > MAX_COLUMNS:
                raise too_wide(name)
            leaves = range(self._file.metadata.num_columns)
            self._packed = pq.ParquetFile(
                stream, metadata=self._file.metadata, read_dictionary=leaves, **_BUFFERING
            )
        if not self.columns:
            raise TextveilError(f"{name} is empty: it has no columns.")
        if len(set(self.columns)) != len(self.columns):
            raise TextveilError(f"{name} has two columns of the same name. Rename one of the duplicates.")

    def fraction_read(self) -> float:
        total: int = self._file.metadata.num_rows
        return self._rows_read / total if total else 1.0

    def _frames(self) -> Iterator[pl.DataFrame]:
        with self._reading():
            yield self._frame(self._file.schema_arrow.empty_table())
            for index in range(self._file.num_row_groups):
                for batch in self._file.iter_batches(self._batch_rows(index), [index]):
                    whole = self._frame(batch)
                    flat = (column for column in whole if not column.dtype.is_nested())
                    if batch.nbytes > MAX_ROW_BYTES and np.max(sum(map(_sizes, flat))) > MAX_ROW_BYTES:
                        raise too_long(f"{self.name} has a row")
                    step = max(1, batch.num_rows * BATCH_BYTES // max(batch.nbytes, 1))
                    for frame in whole.iter_slices(step):
                        self._rows_read += frame.height
                        yield frame

    def _batch_rows(self, index: int) -> int:
        """How many rows of a group to unpack at once."""
        group = self._file.metadata.row_group(index)
        values = sum(group.column(position).num_values for position in range(group.num_columns))
        mean = max(group.total_byte_size, _VALUE_BYTES * values) / max(group.num_rows, 1)
        if mean > MAX_ROW_BYTES:
            raise too_long(f"{self.name} has a row")
        # A repeated value is stored once, in a dictionary, so rows can be far larger than the file suggests.
        first = next(self._packed.iter_batches(1, [index]), None)
        longest = sum(map(_longest_repeated, first.columns)) if first else 0
        rows = min(BATCH_BYTES / max(mean, 1), _MAX_UNPACKED_BYTES / max(longest, 1), _MAX_BATCH_ROWS)
        return max(1, int(rows))

    def _frame(self, batch: Any) -> pl.DataFrame:
        columns = {}
        for name, values in zip(self.columns, batch.columns, strict=True):
            values.validate(full=True)
            columns[name] = pl.Series(values.cast(_bare(values.type)))
        return pl.DataFrame(columns)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (
            pa.ArrowException,
            OSError,
            UnicodeError,
            pl.exceptions.PolarsError,
            pl.exceptions.PanicException,
        ):
            raise TextveilError(
                f"Cannot read {self.name}: it is not Parquet, is damaged or encrypted, or has a column of "
                f"an unsupported type or nested beyond {MAX_DEPTH} levels."
            ) from None


class ParquetWriter(TableWriter):
    """A row's group follows from the sizes of the rows before it, and each group is encoded in one piece."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream)
        self._writer: Any = None
        self._waiting: list[pl.DataFrame] = []
        self._room = _ROW_GROUP_BYTES

    def _write(self, batch: pl.DataFrame, first: bool) -> None:
        batch = pl.DataFrame({column.name: cells.plain(column) for column in batch})
        if first:
            if "\0" in "".join(batch.columns):
                raise TextveilError(
                    "A column's name holds a NUL character. Rename it, or write .csv instead."
                )
            self._writer = pq.ParquetWriter(self._stream, _to_table(batch.clear()).schema, compression="zstd")
        sizes = np.sum([_sizes(column) for column in batch], axis=0)
        while batch.height:
            filled = np.cumsum(sizes)
            count = min(int(np.searchsorted(filled, self._room)) + 1, batch.height)
            self._waiting.append(batch[:count])
            self._room -= int(filled[count - 1])
            if self._room <= 0:
                self._flush()
            batch, sizes = batch[count:], sizes[count:]

    def _flush(self) -> None:
        if self._waiting:
            self._writer.write_table(_to_table(pl.concat(self._waiting, rechunk=True)))
        self._waiting, self._room = [], _ROW_GROUP_BYTES

    def finish(self) -> None:
        self._flush()
        self._writer.close()

    def close(self) -> None:
        if self._writer:
            with suppress(OSError, pa.ArrowException):
                self._writer.close()


def _longest_repeated(values: Any) -> int:
    if isinstance(values, pa.DictionaryArray):
        return pc.max(pc.binary_length(values.dictionary)).as_py() or 0
    if isinstance(values, pa.StructArray):
        return sum(map(_longest_repeated, values.flatten()))
    return _longest_repeated(values.values) if hasattr(values, "values") else 0


def _sizes(column: pl.Series) -> Ints:
    """Roughly each cell's bytes, from its value alone."""
    if column.dtype == pl.Binary:
        lengths = column.bin.size()
    elif column.dtype.is_nested() or column.dtype in (pl.String, pl.Categorical, pl.Enum):
        lengths = cells.as_text(column).str.len_bytes()
    else:
        return np.full(len(column), _CELL_BYTES)
    return lengths.fill_null(0).to_numpy().astype(np.int64) + _CELL_BYTES


def _to_table(frame: pl.DataFrame) -> Any:
    return pa.table([_to_arrow(column) for column in frame], names=frame.columns)


def _to_arrow(column: pl.Series) -> Any:
    if column.dtype in (pl.Categorical, pl.Enum):
        # The list of categories can hold values of other rows and, in Polars, of other columns.
        return column.cast(pl.String).to_arrow().cast(pa.string()).dictionary_encode()
    values = column.to_arrow()
    return values.cast(_bare(values.type, nested=True))


def _bare(kind: Any, nested: bool = False) -> Any:
    """The type without field metadata, and without dictionaries inside lists and structs."""
    if isinstance(kind, pa.BaseExtensionType):
        return _bare(kind.storage_type, nested)
    if pa.types.is_dictionary(kind) and (nested or kind.value_type not in (pa.string(), pa.large_string())):
        return _bare(kind.value_type)
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, _bare(field.type, True)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_bare(kind.key_type, True), _bare(kind.item_type, True))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(_bare(kind.value_type, True), kind.list_size)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(_bare(kind.value_type, True))
    return {pa.large_string(): pa.string(), pa.large_binary(): pa.binary()}.get(kind, kind)
