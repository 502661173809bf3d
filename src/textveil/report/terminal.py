"""Plain text for a terminal. Names come from users' files, and must not steer it."""

import textwrap
from typing import NamedTuple


class Table(NamedTuple):
    """The first `labels` columns hold words, and the others numbers."""

    header: list[str]
    rows: list[list[str]]
    labels: int = 1


def grid(table: Table) -> str:
    if not table.rows:
        return ""
    rows = [list(map(_printable, row)) for row in (table.header, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[place]) if place < table.labels else cell.rjust(widths[place])
            for place, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )


def wrap(text: str, lead: str = "", width: int = 100) -> str:
    return textwrap.fill(
        _printable(text),
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_on_hyphens=False,
    )


def bullet(text: str) -> str:
    return wrap(text, "  - ")


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() or char == "\u00a0" else " " for char in text)
