"""SQLite files that say what they are and which version they have, and that only their owner can read."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class Schema:
    tag: bytes
    """Four bytes that tell this kind of file from others."""
    version: int
    tables: str
    """Statements between semicolons."""
    page_bytes: int = 4096
    upgrades: Mapping[int, str] = field(default_factory=dict)
    """For each earlier version, the statements that turn it into the next."""

    def connect(self, path: Path, *, create: bool, wait: float) -> sqlite3.Connection:
        """Upgrades an older file. Raises sqlite3.Error, with the cause, if it is foreign or too new."""
        return self._upgraded(self._open(path, create, wait))

    def read(self, path: Path, *, wait: float) -> sqlite3.Connection:
        """Like `connect`, but an older file is upgraded in memory, and stays as it is on the disk."""
        stored = self._open(path, False, wait)
        if _version(stored) == self.version:
            return stored
        with closing(stored):
            stored.backup(copy := sqlite3.connect(":memory:", isolation_level=None))
        return self._upgraded(copy)

    def _open(self, path: Path, create: bool, wait: float) -> sqlite3.Connection:
        if create and not path.exists():
            path.touch(mode=0o600)
        connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=wait)
        with _closed_on_error(connection):
            # A commit is then on the disk, even if the power fails. On macOS, a plain fsync does not do that.
            for setting in ("synchronous = EXTRA", "fullfsync = ON", "checkpoint_fullfsync = ON"):
                connection.execute(f"PRAGMA {setting}")
            if create and _is_empty(connection):
                self._create(connection)
            if connection.execute("PRAGMA application_id").fetchone()[0] != int.from_bytes(self.tag):
                raise sqlite3.DatabaseError("textveil did not write it as one")
            if _version(connection) > self.version:
                raise sqlite3.DatabaseError("it needs a newer textveil")
        return connection

    def _upgraded(self, connection: sqlite3.Connection) -> sqlite3.Connection:
        with _closed_on_error(connection):
            if _version(connection) in self.upgrades:
                with transaction(connection, write=True):
                    while (version := _version(connection)) in self.upgrades:
                        for statement in self.upgrades[version].split(";"):
                            connection.execute(statement)
                        connection.execute(f"PRAGMA user_version = {version + 1}")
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


@contextmanager
def _closed_on_error(connection: sqlite3.Connection) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error:
        connection.close()
        raise


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchall()[0][0])


def _is_empty(connection: sqlite3.Connection) -> bool:
    return not connection.execute("SELECT 1 FROM sqlite_master").fetchall()
