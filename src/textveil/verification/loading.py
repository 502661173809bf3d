"""Finds what the user named: one of our mechanisms, or their own code as module:name or file.py:name."""

import runpy
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from typing import Any

from textveil.errors import TextveilError
from textveil.mechanisms.base import Mechanism
from textveil.mechanisms.registry import by_name

_FORMS = "Name your own mechanism as module:name or file.py:name."


def start(mechanism: object, parameters: Mapping[str, Any]) -> tuple[Any, Mapping[str, Any]]:
    """The mechanism, and the parameters that making it did not take.

    Each call sets it up anew, as far as we can, so that a seed set at the start shows.
    """
    if isinstance(mechanism, str):
        if ":" not in mechanism and not mechanism.endswith(".py"):
            return by_name(mechanism, parameters), {}
        mechanism = _run(mechanism)
    if isinstance(mechanism, type):
        try:
            return mechanism(**parameters), {}
        except TypeError as error:
            raise TextveilError(f"Cannot make a {mechanism.__name__}: {error}. See --param.") from None
    if isinstance(mechanism, Mechanism) and parameters:
        raise TextveilError("That mechanism is made already, so it takes no parameters.")
    return mechanism, parameters


@contextmanager
def importable(mechanism: object) -> Iterator[None]:
    """As when Python runs it, the user's code can import what lies beside it."""
    if not isinstance(mechanism, str) or ":" not in mechanism:
        yield
        return
    source = mechanism.rpartition(":")[0]
    folder = str(Path(source).resolve().parent if source.endswith(".py") else Path.cwd())
    sys.path.insert(0, folder)
    try:
        yield
    finally:
        sys.path.remove(folder)


def _run(reference: str) -> object:
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise TextveilError(_FORMS)
    if source.endswith(".py") and not Path(source).is_file():
        raise TextveilError(f"There is no file {source}.")
    try:
        # runpy warns when the module has been imported before. Running it again is the point.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            names = runpy.run_path(source) if source.endswith(".py") else runpy.run_module(source)
    except (Exception, SystemExit) as error:
        raise TextveilError(f"Cannot load {source}: {type(error).__name__}: {error}") from None
    first, *rest = name.split(".")
    try:
        return reduce(getattr, rest, names[first])
    except (KeyError, AttributeError):
        raise TextveilError(f"{source} defines no {name}.") from None
