"""Announcements and progress bars, always on standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_live: list["Progress"] = []
# With those that reorder a line, and the stand-ins for a file name's undecodable bytes.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def announce(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Names come from users' files, and a control character could wipe the guarantee off the screen."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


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
