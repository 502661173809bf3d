"""Reads the files that are held whole: settings in TOML, and receipts and results in JSON."""

import json
import re
import tomllib
from os import PathLike
from pathlib import Path
from typing import Any

from textveil.errors import TextveilError
from textveil.plumbing.limits import MAX_DEPTH, MEGABYTE, TOO_DEEP, check_depth

# tomllib takes quadratic time and memory over a key like a.a.a.a.
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}""")
_PASTED_SPACE = re.compile(r"(?m)^[\w. =-]*\xa0")


def read_text(path: str | PathLike[str], kind: str) -> str:
    content = read_bytes(path, kind, megabytes=1)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise TextveilError(f"The {kind} {path} is not plain UTF-8 text. Save it as UTF-8.")
    return text


def parse_toml(text: str, name: str | PathLike[str], kind: str, known_format: int) -> dict[str, Any]:
    try:
        if _DEEP_KEY.search(text):
            raise RecursionError
        check_depth(stored := tomllib.loads(text))
    except RecursionError:
        raise TextveilError(f"{name} {TOO_DEEP}.") from None
    except ValueError as error:
        cause = error if isinstance(error, tomllib.TOMLDecodeError) else "a number is too long"
        remedy = 'Words go in straight quotes: key = "words".'
        if _PASTED_SPACE.search(text):
            remedy = "It has no-break spaces, as text copied from a web page does. Type ordinary ones."
        raise TextveilError(f"{name} is not valid TOML: {cause}. {remedy}") from None
    check_format(stored.get("format"), known_format, name, kind)
    return stored


def read_json(path: str | PathLike[str], kind: str, known_format: int) -> dict[str, Any]:
    content = read_bytes(path, kind, megabytes=50)
    try:
        check_depth(stored := json.loads(content))
    except json.JSONDecodeError as error:
        raise TextveilError(f"The {kind} {path} is not valid JSON, at line {error.lineno}.") from None
    except RecursionError:
        raise TextveilError(f"The {kind} {path} {TOO_DEEP}.") from None
    except ValueError:
        stored = None
    if not isinstance(stored, dict):
        raise TextveilError(f"The {kind} {path} does not hold a JSON object.")
    check_format(stored.get("format"), known_format, path, kind)
    return stored


def check_format(found: object, known: int, path: str | PathLike[str], kind: str) -> None:
    if type(found) is not int or found < 1:
        raise TextveilError(f'{path} is not a textveil {kind}: "format" must be the integer {known}.')
    if found > known:
        raise TextveilError(
            f"{path} has {kind} format {found}, and this version reads {known}. Upgrade textveil."
        )


def read_bytes(path: str | PathLike[str], kind: str, megabytes: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(megabytes * MEGABYTE + 1)
    except OSError as error:
        raise TextveilError(f"Cannot read the {kind} {path}: {error.strerror}.") from None
    if len(content) > megabytes * MEGABYTE:
        raise TextveilError(f"The {kind} {path} is larger than the limit of {megabytes} MB.")
    return content
