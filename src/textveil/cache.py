"""Tables derived from public data, kept on disk without pickle. Nothing private is ever stored here.

Every file is written atomically, and one that cannot be read is built again.
"""

import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from textveil.atomic import atomic_path, write_text
from textveil.errors import TextveilError

# Raise this whenever a cached table would be built differently.
_LAYOUT = "v1"
_supplied: dict[Path, Any] = {}


def cache_path(*parts: str) -> Path:
    return Path(os.environ.get("TEXTVEIL_CACHE") or user_cache_path("textveil")).joinpath(_LAYOUT, *parts)


def digest(*values: object) -> str:
    """A file name for a combination of settings."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]


def read_array(path: Path) -> NDArray[Any] | None:
    try:
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (OSError, ValueError, EOFError):
        return None


def write_array(path: Path, array: NDArray[Any]) -> None:
    _make_folder(path)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.save(file, array, allow_pickle=False)


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def write_json(path: Path, value: Any) -> None:
    _make_folder(path)
    write_text(path, json.dumps(value))


def cached_array(path: Path, build: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    array = read_array(path)
    if array is None:
        write_array(path, array := build())
    return array


def supply_json(path: Path, value: Any) -> None:
    """Let this process use another machine's table, whatever its own cache holds."""
    _supplied[path] = value


def cached_json(path: Path, build: Callable[[], Any]) -> Any:
    value = _supplied[path] if path in _supplied else read_json(path)
    if value is None:
        write_json(path, value := build())
    return value


def _make_folder(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TextveilError(
            f"Cannot create the cache folder {path.parent}: {error.strerror}. Set TEXTVEIL_CACHE to another."
        ) from None
