"""Tables in and out: CSV, TSV, JSON Lines, Parquet, xlsx, text and documents, streamed as Polars frames."""

from textveil.tables.formats import FORMATS, format_of
from textveil.tables.header import find_column
from textveil.tables.reading import input_format, open_table, read_table
from textveil.tables.table import Table
from textveil.tables.writer import TableWriter
from textveil.tables.writing import write_table

__all__ = [
    "FORMATS",
    "Table",
    "TableWriter",
    "find_column",
    "format_of",
    "input_format",
    "open_table",
    "read_table",
    "write_table",
]
