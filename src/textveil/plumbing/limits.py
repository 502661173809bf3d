"""The limits on input that several readers share. docs/files.md lists them all."""

from os import PathLike

from textveil.errors import TextveilError

MEGABYTE = 1_000_000
MAX_ROW_BYTES = 32 * MEGABYTE
MAX_COLUMNS = 16_384
MAX_KEYS = 2000
MAX_DEPTH = 100

ROW_SIZE = f"{MAX_ROW_BYTES // MEGABYTE} MB"
TOO_DEEP = f"is nested more deeply than the limit of {MAX_DEPTH} levels"


def too_long(what: str) -> TextveilError:
    return TextveilError(f"{what} longer than the limit of {ROW_SIZE}. Split it into several.")


def too_wide(name: str | PathLike[str]) -> TextveilError:
    return TextveilError(f"{name} has more columns than the limit of {MAX_COLUMNS:,}.")


def check_depth(value: object) -> None:
    """Raise RecursionError, as a parser does at a depth that depends on its caller's stack."""
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if not (nested := [item for item in level if isinstance(item, (dict, list))]):
            return
        level = [part for item in nested for part in (item.values() if isinstance(item, dict) else item)]
    raise RecursionError
