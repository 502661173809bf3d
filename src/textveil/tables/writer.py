"""What the writers of every format share."""

from abc import ABC, abstractmethod
from typing import IO, Any

import polars as pl

from textveil.errors import TextveilError


class TableWriter(ABC):
    """The bytes written depend on the rows alone. Where batches end reveals the input's size."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.columns: list[str] | None = None

    def write(self, batch: pl.DataFrame) -> None:
        """Append rows. The first batch, which may be empty, sets the columns."""
        first = self.columns is None
        if not first and batch.columns != self.columns:
            raise RuntimeError("Every batch must have the same columns.")
        self.columns = batch.columns
        self._write(batch, first)

    @abstractmethod
    def _write(self, batch: pl.DataFrame, first: bool) -> None: ...

    def finish(self) -> None:  # noqa: B027
        """Complete the file, after the last batch."""

    def close(self) -> None:  # noqa: B027
        """Free what the writer holds, whether or not it finished."""


def refuse_binary(batch: pl.DataFrame, format: str) -> None:
    for name, dtype in batch.schema.items():
        if _holds_bytes(dtype):
            raise TextveilError(
                f'Column "{name}" holds binary data, which .{format} cannot store. '
                "Write .parquet instead, or leave it out with --drop."
            )


def _holds_bytes(dtype: Any) -> bool:
    if isinstance(dtype, pl.Struct):
        return any(_holds_bytes(field.dtype) for field in dtype.fields)
    inside = [getattr(dtype, part) for part in ("inner", "key", "value") if hasattr(dtype, part)]
    return dtype == pl.Binary or any(map(_holds_bytes, inside))
