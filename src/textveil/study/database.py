"""A study's SQLite file: its schema, and opening it."""

import sqlite3
from pathlib import Path

from textveil.errors import TextveilError
from textveil.plumbing.databases import Schema

_SIGNATURE = b"SQLite format 3\0"
_WAIT_SECONDS = 10

_TABLES = """
CREATE TABLE study (
    id TEXT NOT NULL,
    researcher_token TEXT NOT NULL,
    design TEXT NOT NULL,
    materials TEXT NOT NULL,
    erased INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE participants (
    id TEXT PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,
    prolific_pid TEXT UNIQUE,
    study_id TEXT,
    session_id TEXT,
    condition TEXT NOT NULL,
    steps INTEGER NOT NULL,
    steps_done INTEGER NOT NULL DEFAULT 0,
    started_at INTEGER NOT NULL,
    last_seen_at INTEGER NOT NULL,
    plan TEXT NOT NULL
);
CREATE TABLE answers (
    participant TEXT NOT NULL REFERENCES participants ON DELETE CASCADE,
    step INTEGER NOT NULL,
    page INTEGER NOT NULL,
    value TEXT NOT NULL,
    rt_ms INTEGER NOT NULL,
    PRIMARY KEY (participant, step)
) WITHOUT ROWID;
"""
_SCHEMA = Schema(tag=b"tvst", version=1, tables=_TABLES)


def database_path(study: Path) -> Path:
    """The database that belongs to a study file. Any other path is taken to be a database."""
    return study.with_suffix(".sqlite") if study.suffix.lower() == ".toml" else study


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


def connect(path: Path, *, create: bool = False) -> sqlite3.Connection:
    """A file keeps its journal mode. A new one has a rollback journal, as WAL fails on network drives."""
    if not create and not path.exists():
        raise TextveilError(f"{path} does not exist. `textveil study serve` creates it.")
    try:
        connection = _SCHEMA.connect(path, create=create, wait=_WAIT_SECONDS)
    except sqlite3.Error as error:
        raise TextveilError(f"Cannot open {path} as a study's database: {error}.") from None
    connection.row_factory = sqlite3.Row
    connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
    return connection


def is_busy(error: sqlite3.Error) -> bool:
    return error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY


def scrub(connection: sqlite3.Connection) -> bool:
    """Clear old copies of deleted rows from the unused parts of pages, and from any write-ahead log.

    False if another connection's transaction keeps them there.
    """
    # Trying the checkpoint first keeps each futile VACUUM from adding a copy of the database to the log.
    try:
        if not _empty_log(connection):
            return False
        connection.execute("VACUUM")
        return _empty_log(connection)
    except sqlite3.OperationalError as error:
        if is_busy(error):
            return False
        raise


def _empty_log(connection: sqlite3.Connection) -> bool:
    return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
