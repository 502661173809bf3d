"""Carries errors from executors to the user. Spark logs whatever a task raises, so none may hold text."""

import json
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException

from textveil.errors import TextveilError, type_and_place
from textveil.version import __version__

Task = Callable[[Iterable[Any]], Iterator[Any]]

_MARK = "textveil stopped: "
_OURS = re.compile(rf'{_MARK}("(?:[^"\\\n]|\\.)*")')
_NO_MODULE = re.compile(r"^ModuleNotFoundError: No module named '([\w.]+)'", re.MULTILINE)


def guarded(task: Task) -> Task:
    """`task`, raising nothing but our own messages."""
    driver = __version__

    def textveil(batches: Iterable[Any]) -> Iterator[Any]:
        try:
            _check_version(driver)
            yield from task(batches)
            return
        except TextveilError as error:
            message = str(error)
        except (GeneratorExit, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic of Polars is no Exception.
            message = f"An executor raised {type_and_place(error)}."
        # Out here, the new error has no link to the old one.
        raise TextveilError(_MARK + json.dumps(message))

    return textveil


@contextmanager
def explained() -> Iterator[None]:
    """Turns Spark's errors, which quote cells and whole rows, into ours."""
    try:
        with warnings.catch_warnings():
            # We exchange Arrow batches only.
            warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
            yield
    except (PySparkException, Py4JError) as error:
        raise TextveilError(_explain(error)) from None


def _explain(error: Exception) -> str:
    text = str(error)
    if ours := _OURS.search(text):
        return str(json.loads(ours[1]))
    if module := _NO_MODULE.search(text):
        return f"The executors cannot import {module[1]}. Install there what the driver's Python has."
    kind, place = type(error).__name__, ""
    # The innermost condition says most. Of its parameters, only a path cannot be a piece of the input.
    named = False
    for cause in _causes(error):
        with suppress(Py4JError):
            # Spark 4 renamed this to getCondition, and keeps both.
            if condition := cause.getErrorClass():
                parameters = cause.getMessageParameters()
                path = parameters.get("path") or parameters.get("file")
                kind, place, named = condition, f" at {path}" if path else place, True
        if not named:
            kind = cause.getClass().getSimpleName()
    return (
        f"Spark stopped with {kind}{place}. Its message could quote the input, so it is left to "
        "Spark's own log (see spark.log.level)."
    )


def _causes(error: Exception) -> Iterator[Any]:
    """Java's exceptions, from the outermost."""
    cause = getattr(error, "java_exception", None) or getattr(error, "_origin", None)
    while cause is not None:
        yield cause
        cause = cause.getCause()


def _check_version(driver: str) -> None:
    if driver != __version__:
        raise TextveilError(f"The driver has textveil {driver}, and an executor has {__version__}.")
