"""The limits on input that several readers share. docs/files.md lists them all."""

from os import PathLike
from typing import IO

from textveil.errors import TextveilError

MEGABYTE = 1_000_000
MAX_ROW_BYTES = 32 * MEGABYTE
MAX_COLUMNS = 16_384
MAX_KEYS = 2000
MAX_DEPTH = 100
_MAX_UNPACKED_GB = 2
_MAX_PACKING = 100  # Real sheets unpack to about ten times their size.

ROW_SIZE = f"{MAX_ROW_BYTES // MEGABYTE} MB"
TOO_DEEP = f"is nested more deeply than the limit of {MAX_DEPTH} levels"


def too_long(what: str) -> TextveilError:
    return TextveilError(f"{what} longer than the limit of {ROW_SIZE}. Split it into several.")


def too_wide(name: str | PathLike[str]) -> TextveilError:
    return TextveilError(f"{name} has more columns than the limit of {MAX_COLUMNS:,}.")


def check_archive(stream: IO[bytes], name: str, advice: str) -> None:
    """zipfile never unpacks more of a part than the size that it declares."""
    from zipfile import ZipFile

    with ZipFile(stream) as archive:
        parts = archive.infolist()
    if sum(part.file_size for part in parts) > _MAX_UNPACKED_GB * 1000 * MEGABYTE or any(
        part.file_size > max(10 * MEGABYTE, _MAX_PACKING * part.compress_size) for part in parts
    ):
        raise TextveilError(
            f"{name} unpacks to more than the limit of {_MAX_UNPACKED_GB} GB, or of {_MAX_PACKING} times "
            f"its size. {advice}"
        )


def check_depth(value: object) -> None:
    """Raise RecursionError, as a parser does at a depth that depends on its caller's stack."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if not (nested := [item for item in level if isinstance(item, (dict, list))]):
            return
        level = [part for item in nested for part in (item.values() if isinstance(item, dict) else item)]
    raise RecursionError
