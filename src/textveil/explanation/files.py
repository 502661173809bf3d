"""Reads the small files that explanations draw on."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from textveil.errors import TextveilError

_MEGABYTE = 1_000_000


def read_text(path: str | PathLike[str], kind: str) -> str:
    content = _read(path, kind, megabytes=1)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise TextveilError(f"The {kind} {path} is not plain UTF-8 text. Save it as UTF-8.")
    return text


def read_json(path: str | PathLike[str], kind: str, known_format: int) -> dict[str, Any]:
    content = _read(path, kind, megabytes=50)
    try:
        stored = json.loads(content)
    except json.JSONDecodeError as error:
        raise TextveilError(f"The {kind} {path} is not valid JSON, at line {error.lineno}.") from None
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict):
        raise TextveilError(f"The {kind} {path} does not hold a JSON object.")
    check_format(stored.get("format"), known_format, path, kind)
    return stored


def check_format(found: object, known: int, path: str | PathLike[str], kind: str) -> None:
    if not isinstance(found, int) or found < 1:
        raise TextveilError(f'{path} is not a textveil {kind}: "format" must be the integer {known}.')
    if found > known:
        raise TextveilError(
            f"{path} has {kind} format {found}, and this version reads {known}. Upgrade textveil."
        )


def _read(path: str | PathLike[str], kind: str, megabytes: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(megabytes * _MEGABYTE + 1)
    except OSError as error:
        raise TextveilError(f"Cannot read the {kind} {path}: {error.strerror}.") from None
    if len(content) > megabytes * _MEGABYTE:
        raise TextveilError(f"The {kind} {path} is larger than the limit of {megabytes} MB.")
    return content
