"""Loads the user's own code, named as module:name or file.py:name."""

import runpy
import sys
import warnings
from functools import reduce
from pathlib import Path

from textveil.errors import TextveilError


def names_code(reference: str) -> bool:
    return ":" in reference or reference.endswith(".py")


def load(reference: str) -> object:
    """Each call runs the code anew. As when Python runs it, it can import what lies beside it."""
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise TextveilError("Name your own code as module:name or file.py:name.")
    is_file = source.endswith(".py")
    if is_file and not Path(source).is_file():
        raise TextveilError(f"There is no file {source}.")
    # Last, so that a file beside it cannot stand in for a library that we import later.
    if (folder := str(Path(source).resolve().parent if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        # runpy warns when the module has been imported before. Running it again is the point.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            names = runpy.run_path(source) if is_file else runpy.run_module(source)
    except (Exception, SystemExit) as error:
        raise TextveilError(f"Cannot load {source}: {type(error).__name__}: {error}") from None
    first, *rest = name.split(".")
    try:
        return reduce(getattr, rest, names[first])
    except (KeyError, AttributeError):
        raise TextveilError(f"{source} defines no {name}.") from None
