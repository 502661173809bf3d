"""Adds up each person's or row's pure ε over releases. A charge precedes its output and is never refunded.

Names are stored as keyed hashes. The key is in a file of its own, so that a copy of the ledger alone
does not let anyone try out names.
"""

import hashlib
import math
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import polars as pl

from textveil.core.guarantee import checked_epsilon
from textveil.errors import TextveilError
from textveil.plumbing.arrays import Floats
from textveil.plumbing.atomic import atomic_path
from textveil.plumbing.databases import Schema, transaction
from textveil.plumbing.progress import announce
from textveil.release.identities import canonical

Holder = Literal["person", "id"]

_SCHEMA = Schema(
    tag=b"tvlg",
    version=1,
    tables="""
    CREATE TABLE ledger (key_check BLOB NOT NULL);
    CREATE TABLE charges (job TEXT PRIMARY KEY, charged_by TEXT NOT NULL, charged_at TEXT NOT NULL);
    CREATE TABLE totals (holder BLOB PRIMARY KEY, epsilon REAL NOT NULL) WITHOUT ROWID
    """,
)
_WAIT_SECONDS = 3600
# Seven shares of 60 must fit under a cap of 60.
_ROUNDING = 1 + 1e-12
_DAMAGED = r"^(?:-?[0-9](?:[.,][0-9]+)?e\+[0-9]+|#n/a|#name\?|#(?:div/0|null|num|ref|value)!)$"
_PLURAL = {"person": "people", "id": "rows"}
_NO_BOUND = (
    "This run has no pure bound on whole texts, so it exceeds every cap. A seed, kept words, and "
    "mechanisms with a partial guarantee or none all have that effect."
)


@dataclass(frozen=True)
class Spending:
    """A ledger file, and the total that nobody in a run may pass."""

    path: Path
    cap: float | None = None

    @classmethod
    def of(cls, path: str | PathLike[str] | None, cap: float | None) -> "Spending | None":
        if path is None and cap is not None:
            raise TextveilError("--cap limits the totals of a ledger. Name one with --ledger.")
        if path is None:
            return None
        return cls(Path(path).resolve(), None if cap is None else checked_epsilon(cap, "cap"))

    @property
    def key_path(self) -> Path:
        return self.path.with_name(f"{self.path.name}.key")

    @staticmethod
    def holder(person: str | None, identity: str | None) -> tuple[Holder, str]:
        """What is charged, and the column that names it."""
        if person is not None:
            return "person", person
        if identity is None:
            raise TextveilError("--ledger needs to know whom to charge. Give --person or --id.")
        return "id", identity

    def charge(self, holders: Iterable[tuple[pl.Series, Floats]], by: Holder, job: str | None = None) -> str:
        """Add all the costs or none, and return a line for the terminal. A `job` pays only once.

        `holders` gives names and their costs from `Run.spending`, in batches. Names may repeat.
        """
        job = job or secrets.token_hex(16)
        with self._open(create=True) as (connection, key):
            if connection.execute("SELECT 1 FROM charges WHERE job = ?", [job]).fetchall():
                return "The ledger was charged for this job already."
            self._check_kind(connection, by)
            # Reading the input takes long, so it holds no lock: the costs wait in a temporary table.
            connection.execute("CREATE TEMP TABLE costs (holder BLOB, epsilon REAL)")
            for names, costs in holders:
                self._stage(connection, key, names, costs, by)
            connection.execute(
                "CREATE TEMP TABLE due AS SELECT holder, sum(epsilon) AS epsilon FROM costs GROUP BY holder"
            )
            with transaction(connection, write=True):
                self._check_kind(connection, by)
                count, worst = self._check_cap(connection, by)
                connection.execute("INSERT INTO charges VALUES (?, ?, datetime('now'))", [job, by])
                connection.execute(
                    "INSERT INTO totals SELECT holder, epsilon FROM due WHERE true "
                    "ON CONFLICT DO UPDATE SET epsilon = epsilon + excluded.epsilon"
                )
        return f"Charged the ledger for {_PLURAL[by]}: {count:,}. Their highest total is {shown(worst)}."

    def _stage(
        self, connection: sqlite3.Connection, key: bytes, names: pl.Series, costs: Floats, by: Holder
    ) -> None:
        due = pl.DataFrame({"name": canonical(names), "cost": costs}).filter(pl.col("cost") > 0)
        if self.cap is not None and due["cost"].is_infinite().any():
            raise TextveilError(_NO_BOUND)
        if (due["name"] == "").any():
            raise TextveilError(f"A row with a text has no --{by}, so the ledger cannot charge for it.")
        if due["name"].str.contains(_DAMAGED).any():
            raise TextveilError(
                f"A --{by} looks like 1.2E+15 or #N/A, as when a spreadsheet has lost its digits, so its "
                "earlier charges cannot be found. Export that column as text."
            )
        due = due.group_by("name").sum()
        with transaction(connection, write=False):
            rows = zip(_hashes(key, due["name"]), due["cost"].to_list(), strict=True)
            connection.executemany("INSERT INTO costs VALUES (?, ?)", rows)

    def _check_kind(self, connection: sqlite3.Connection, by: Holder) -> None:
        for (other,) in connection.execute("SELECT charged_by FROM charges LIMIT 1").fetchall():
            if other != by:
                remedy = "Give --person" if other == "person" else "Give --id without --person"
                raise TextveilError(
                    f"{self.path} keeps totals by --{other}, which this run would escape. {remedy}."
                )

    def _check_cap(self, connection: sqlite3.Connection, by: Holder) -> tuple[int, float]:
        count, worst, over = connection.execute(
            "SELECT count(*), coalesce(max(total), 0), sum(total > ?) FROM (SELECT "
            "due.epsilon + coalesce(totals.epsilon, 0) AS total FROM due LEFT JOIN totals USING (holder))",
            [(self.cap or math.inf) * _ROUNDING],
        ).fetchall()[0]
        if over:
            raise TextveilError(
                f"This run would take {over:,} of {count:,} {_PLURAL[by]} over the cap of {self.cap:,.6g}: "
                f"the highest total would be {shown(worst)}. Nothing was written or charged."
            )
        return count, worst

    @contextmanager
    def _open(self, *, create: bool) -> Iterator[tuple[sqlite3.Connection, bytes]]:
        # The key is made after the tables, so this is a loss and not a first run in progress.
        if self.key_path.exists() and not (self.path.is_file() and self.path.stat().st_size):
            raise TextveilError(
                f"The ledger {self.path} is missing or empty, but its key is there. Restore the ledger, "
                f"or delete {self.key_path.name} to start from zero."
            )
        if not create and not self.path.exists():
            raise TextveilError(f"There is no ledger {self.path}.")
        if not self.path.exists():
            announce(f"Starting a new ledger at {self.path}, with every total at zero.")
        try:
            with closing(_SCHEMA.connect(self.path, create=create, wait=_WAIT_SECONDS)) as connection:
                yield connection, self._key(connection)
        except sqlite3.Error as error:
            raise TextveilError(f"Cannot use {self.path} as a ledger: {error}.") from None
        except OSError as error:
            raise TextveilError(f"Cannot use {self.path} as a ledger: {error.strerror}.") from None

    def _key(self, connection: sqlite3.Connection) -> bytes:
        if not connection.execute("SELECT 1 FROM ledger").fetchall():
            with transaction(connection, write=True):
                if not connection.execute("SELECT 1 FROM ledger").fetchall():
                    with atomic_path(self.key_path, mode=0o600) as scratch:
                        scratch.write_text(secrets.token_hex(32) + "\n")
                    connection.execute("INSERT INTO ledger VALUES (?)", [_check_value(self._read_key())])
        key = self._read_key()
        if connection.execute("SELECT key_check FROM ledger").fetchall() != [(_check_value(key),)]:
            raise TextveilError(
                f"{self.key_path} is missing, or is not this ledger's key. Without it, earlier charges "
                "cannot be found. Restore it."
            )
        return key

    def _read_key(self) -> bytes:
        stored = self.key_path.read_bytes().strip() if self.key_path.exists() else b""
        return hashlib.blake2b(stored).digest()


def ledger(path: str | PathLike[str], names: str | Iterable[str] = ()) -> dict[str, Any]:
    """What a ledger holds, and the totals of the given people or ids. An unbounded total is None."""
    names = [names] if isinstance(names, str) else [str(name) for name in names]
    with (
        Spending(Path(path).resolve())._open(create=False) as (connection, key),
        transaction(connection, write=False),
    ):
        runs, by = connection.execute("SELECT count(*), min(charged_by) FROM charges").fetchone()
        holders, worst = connection.execute("SELECT count(*), max(epsilon) FROM totals").fetchone()
        totals = [
            connection.execute("SELECT max(epsilon) FROM totals WHERE holder = ?", [holder]).fetchone()[0]
            for holder in _hashes(key, canonical(pl.Series(names, dtype=pl.String)))
        ]
    return {
        "by": by,
        "runs": runs,
        "holders": holders,
        "highest": _finite(worst),
        "totals": dict(zip(names, map(_finite, totals), strict=True)),
    }


def _hashes(key: bytes, names: pl.Series) -> list[bytes]:
    return [hashlib.blake2b(name.encode(), key=key, digest_size=16).digest() for name in names.to_list()]


def _check_value(key: bytes) -> bytes:
    return hashlib.blake2b(key=key, person=b"key check", digest_size=16).digest()


def _finite(total: float | None) -> float | None:
    return None if total == math.inf else float(f"{total or 0:.12g}")


def shown(total: float | None) -> str:
    return "unbounded" if total is None or total == math.inf else f"ε = {total:,.6g}"
