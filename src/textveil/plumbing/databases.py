"""SQLite files that say what they are and which version they have, and that only their owner can read."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Schema:
    tag: bytes
    """Four bytes that tell this kind of file from others."""
    version: int
    tables: str
    """Statements between semicolons."""
    page_bytes: int = 4096

    def connect(self, path: Path, *, create: bool, wait: float) -> sqlite3.Connection:
        """Raises sqlite3.Error, with a cause for users, if the file is of another kind or too new."""
        if create and not path.exists():
            path.touch(mode=0o600)
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=wait)
        try:
            if create and _is_empty(connection):
                self._create(connection)
            if connection.execute("PRAGMA application_id").fetchone()[0] != int.from_bytes(self.tag):
                raise sqlite3.DatabaseError("textveil did not write it as one")
            if connection.execute("PRAGMA user_version").fetchone()[0] > self.version:
                raise sqlite3.DatabaseError("it needs a newer textveil")
            # A commit is then on the disk, even if the power fails.
            connection.execute("PRAGMA synchronous = EXTRA")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _create(self, connection: sqlite3.Connection) -> None:
        connection.execute(f"PRAGMA page_size = {self.page_bytes}")
        with transaction(connection, write=True):
            # Another process may have been quicker.
            if _is_empty(connection):
                for statement in self.tables.split(";"):
                    connection.execute(statement)
                connection.execute(f"PRAGMA application_id = {int.from_bytes(self.tag)}")
                connection.execute(f"PRAGMA user_version = {self.version}")


@contextmanager
def transaction(connection: sqlite3.Connection, *, write: bool) -> Iterator[sqlite3.Connection]:
    with connection:
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield connection


def _is_empty(connection: sqlite3.Connection) -> bool:
    return not connection.execute("SELECT 1 FROM sqlite_master").fetchall()
