"""Tables derived from public data, kept on disk without pickle. Nothing private is ever stored here.

Every file is written atomically and ends with a checksum, and one that fails it is built again. Processes
that want the same table take turns, so one builds it and the others read it. A cache that cannot be written
still serves. The readers and writers also serve other folders, whose files have no checksum.
"""

import hashlib
import json
import mmap
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path, user_state_path
from xxhash import xxh3_64

from textveil.errors import TextveilError, TextveilWarning
from textveil.plumbing.atomic import atomic_path

T = TypeVar("T")

# Raise this whenever a cached table would be built differently.
_LAYOUT = "v2"
_CHECKSUM_BYTES = 8
# A builder that takes longer has probably been suspended. Building beside it is only wasteful.
_PATIENCE_SECONDS = 1800
_supplied: dict[Path, Any] = {}


class UnwritableCacheWarning(TextveilWarning):
    pass


def cache_path(*parts: str) -> Path:
    return Path(os.environ.get("TEXTVEIL_CACHE") or user_cache_path("textveil")).joinpath(_LAYOUT, *parts)


def state_path() -> Path:
    """For what is private and only serves to resume. It stays out of the cache, which users copy."""
    return Path(os.environ.get("TEXTVEIL_STATE") or user_state_path("textveil")).resolve()


def digest(*values: object) -> str:
    """A file name for a combination of settings."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]


def read_array(path: Path) -> NDArray[Any] | None:
    try:
        _content(path)
        return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
    except (OSError, ValueError, EOFError):
        return None


def read_json(path: Path) -> Any:
    try:
        return json.loads(bytes(_content(path)))
    except (OSError, ValueError):
        return None


def write_array(path: Path, array: NDArray[Any]) -> None:
    _write(path, _save_array, array)


def write_json(path: Path, value: Any) -> None:
    _write(path, save_json, value)


def cached_array(path: Path, build: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    return cached(path, build, read_array, _save_array)


def cached_json(path: Path, build: Callable[[], Any]) -> Any:
    return _supplied[path] if path in _supplied else cached(path, build, read_json, save_json)


def supply_json(path: Path, value: Any) -> None:
    """Let this process use another machine's table, whatever its own cache holds."""
    _supplied[path] = value


def cached(
    path: Path,
    build: Callable[[], T],
    read: Callable[[Path], T | None],
    save: Callable[[IO[bytes], T], object],
    *,
    warn: bool = True,
) -> T:
    """`read` gives None for a file that is missing or damaged."""
    if (value := read(path)) is not None:
        return value
    with _turn(path) as alone:
        if (value := read(path)) is not None:
            return value
        value = build()
        try:
            _write(path, save, value, token="building" if alone else None)
        except TextveilError:
            if warn:
                message = (
                    f"The cache folder {cache_path().parent} is read-only or full, and lacks a table, which "
                    "every run will build again. Set TEXTVEIL_CACHE to another."
                )
                warnings.warn(message, UnwritableCacheWarning, stacklevel=1)
    return value


def save_json(file: IO[bytes], value: Any) -> None:
    file.write(json.dumps(value).encode())


def files_sha256(files: Sequence[Path]) -> str:
    """The hash of some public files end to end. It is computed again when they change or move."""
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return _files_sha256(tuple(files), cache_path("weights", digest(stamps)))


@lru_cache(maxsize=16)
def _files_sha256(files: tuple[Path, ...], record: Path) -> str:
    def compute() -> str:
        state = hashlib.sha256()
        for file in files:
            try:
                with file.open("rb") as opened:
                    hashlib.file_digest(opened, lambda: state)
            except OSError as error:
                raise TextveilError(f"Cannot read {file}: {error.strerror}.") from None
        return state.hexdigest()

    # Copying a cache always moves the files, and hashing them takes only a moment.
    return str(cached(record, compute, read_json, save_json, warn=False))


@contextmanager
def _turn(path: Path) -> Iterator[bool]:
    """Says whether this process holds the file's lock. The system frees that of a killed one."""
    from filelock import FileLock

    with ExitStack() as held:
        try:
            held.enter_context(FileLock(path.with_name(f".{path.name}.lock"), _PATIENCE_SECONDS))
            alone = True
        except (OSError, NotImplementedError):
            alone = False
        yield alone


def _save_array(file: IO[bytes], array: NDArray[Any]) -> None:
    np.save(file, array, allow_pickle=False)


def _write(path: Path, save: Callable[[IO[bytes], T], object], value: T, token: str | None = None) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TextveilError(f"Cannot create the folder {path.parent}: {error.strerror}.") from None
    with atomic_path(path, token=token) as scratch, scratch.open("wb") as file:
        save(file, value)
        if path.is_relative_to(cache_path()):
            file.flush()
            file.write(_checksum(path, _mapped(scratch)))


def _content(path: Path) -> memoryview:
    """A file without its checksum. Raises ValueError if that is wrong."""
    whole = _mapped(path)
    if not path.is_relative_to(cache_path()):
        return whole
    if _checksum(path, whole[:-_CHECKSUM_BYTES]) != whole[-_CHECKSUM_BYTES:]:
        raise ValueError
    return whole[:-_CHECKSUM_BYTES]


def _checksum(path: Path, content: memoryview) -> bytes:
    """It covers the file's place in the cache, so that a whole table under another's name fails too."""
    state = xxh3_64(os.fsencode(path.relative_to(cache_path()).as_posix()))
    state.update(content)
    return state.digest()


def _mapped(path: Path) -> memoryview:
    with path.open("rb") as file:
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
