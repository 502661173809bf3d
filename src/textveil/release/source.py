"""The input of a file's release, and what the user said about it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textveil.errors import TextveilError
from textveil.release.columns import Roles
from textveil.release.settings import Settings
from textveil.tables import Table, open_table


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What the user said about the columns, and `reading`, the options of `open_table`."""

    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    passed: Sequence[str] = ()
    hide: Sequence[str] = ()
    identity: str | None = None
    person: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def expected(self) -> list[str]:
        """The names that mark a row as the header, and the paths that a chat is taken apart at."""
        paths = [name for name in (self.identity, self.person) if name and "." in name]
        return [*(self.columns or ["text"]), *self.drop, *self.passed, *self.hide, *paths]


class Source:
    """Opens the input, as often as needed, and knows whether it is still the same."""

    def __init__(self, path: Path | None, settings: Settings, layout: Layout) -> None:
        self._path, self._layout = path, layout
        self._fixed_length = settings.length is not None
        self.repeatable = path is not None and (path.is_file() or path.is_dir())
        self._first_stamp = self._stamp()

    def open(self) -> AbstractContextManager[Table]:
        layout = self._layout
        return open_table(
            self._path, expect=layout.expected, keep_empty_rows=self._fixed_length, **layout.reading
        )

    def roles(self, table: Table) -> Roles:
        layout = self._layout
        return Roles.assign(
            table,
            layout.columns,
            layout.drop,
            layout.passed,
            layout.identity,
            layout.person,
            self._fixed_length,
            layout.hide,
        )

    def files(self, table: Table) -> list[Path]:
        return [path for path in filter(None, [*table.sources, self._path]) if path.is_file()]

    def check_unchanged(self) -> None:
        if self._stamp() != self._first_stamp:
            raise TextveilError(f"{self._path} changed during the run. Privatise a copy that stays still.")

    def _stamp(self) -> tuple[int, ...] | None:
        if not (self._path and self._path.is_file()):
            return None
        status = self._path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
