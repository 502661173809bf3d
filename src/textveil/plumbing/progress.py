"""Announcements and progress bars, always on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_live: list["Progress"] = []


def announce(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the amount done so far. Only a terminal shows the bar."""
    if not sys.stderr.isatty():
        yield lambda done: None
        return
    with _display() as display:
        task = display.add_task(description, total=total)
        try:
            yield lambda done: display.update(task, completed=done)
        finally:
            display.remove_task(task)


@contextmanager
def _display() -> Iterator["Progress"]:
    """Nested bars share one display, as two would draw over each other."""
    if _live:
        yield _live[0]
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        _live.append(display)
        try:
            yield display
        finally:
            _live.clear()
