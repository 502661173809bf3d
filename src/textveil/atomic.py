"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from textveil.errors import TextveilError


def refuse_overwrite(target: Path, inputs: Iterable[Path]) -> None:
    """Stop if `target` is one of the inputs, under any spelling or link."""
    if target.exists() and any(source.exists() and target.samefile(source) for source in inputs):
        raise TextveilError(f"{target} is also an input. Choose another name for the output.")


@contextmanager
def atomic_path(target: Path, *, mode: int = 0o666, lock_name: str | None = None) -> Iterator[Path]:
    """Yield a scratch path beside `target`, which replaces it only if the block succeeds.

    A caller that holds a lock on the target gives `lock_name`, and so clears what a killed run left.
    """
    if target.exists() and not target.is_file():
        raise TextveilError(f"Cannot write {target}: it is not a regular file.")
    scratch = target.with_name(f".{target.name[:100]}.{(lock_name or secrets.token_hex(4))[:8]}.part")
    try:
        if lock_name:
            scratch.unlink(missing_ok=True)
        scratch.touch(mode, exist_ok=False)
    except OSError as error:
        raise _cannot_write(target, error) from None
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise _cannot_write(target, error) from None
    finally:
        scratch.unlink(missing_ok=True)


def write_text(target: Path, text: str) -> None:
    with atomic_path(target) as scratch:
        scratch.write_text(text, encoding="utf-8")


def _cannot_write(target: Path, error: OSError) -> TextveilError:
    return TextveilError(f"Cannot write {target}: {error.strerror or error}.")
