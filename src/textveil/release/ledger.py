"""Adds up each person's or row's ε and δ over releases. A charge precedes its output and is never refunded.

Names are stored as keyed hashes. The key is in a file of its own, so that a copy of the ledger alone
does not let anyone try out names.
"""

import hashlib
import math
import secrets
import shlex
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from operator import gt
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import polars as pl

from textveil.core.guarantee import checked_epsilon
from textveil.core.loss import replaced
from textveil.errors import TextveilError
from textveil.plumbing.arrays import Floats
from textveil.plumbing.atomic import atomic_path
from textveil.plumbing.databases import Schema, transaction
from textveil.plumbing.progress import announce
from textveil.release.identities import canonical, earlier_spellings, lightly_folded

Holder = Literal["person", "id"]

# The first two figures are for replacing someone's texts, and the central ones for adding or removing them.
_FIGURES = ("epsilon", "delta", "central_epsilon", "central_delta")
_TOTALS = "CREATE TABLE totals (holder BLOB PRIMARY KEY, {}) WITHOUT ROWID".format(
    ", ".join(f"{name} REAL NOT NULL" for name in _FIGURES)
)
_COLUMNS = "CREATE TABLE holder_columns (name TEXT PRIMARY KEY)"
# Format 1 folded names less, and a hash cannot be folded further. So its totals wait in old_totals, and move
# to totals when a run shows whose they are.
_SCHEMA = Schema(
    tag=b"tvlg",
    version=2,
    tables=f"""
    CREATE TABLE ledger (key_check BLOB NOT NULL);
    CREATE TABLE charges (job TEXT PRIMARY KEY, charged_by TEXT NOT NULL, charged_at TEXT NOT NULL);
    CREATE TABLE old_totals (holder BLOB PRIMARY KEY, epsilon REAL NOT NULL) WITHOUT ROWID;
    {_TOTALS}; {_COLUMNS}
    """,
    upgrades={1: f"ALTER TABLE totals RENAME TO old_totals; {_TOTALS}; {_COLUMNS}"},
)
_ADD_TO_TOTALS = "INSERT INTO totals {} ON CONFLICT (holder) DO UPDATE SET " + ", ".join(
    f"{name} = {name} + excluded.{name}" for name in _FIGURES
)
_AFTER_THIS_RUN = "SELECT {} FROM due LEFT JOIN totals USING (holder)".format(
    ", ".join(f"due.{name} + coalesce(totals.{name}, 0)" for name in _FIGURES)
)
_WAIT_SECONDS = 3600
# Seven shares of 60 must fit under a cap of 60.
_ROUNDING = 1 + 1e-12
# A spreadsheet rounds what it writes as 1.2E+9. Other programs write 1.2E9, which is exact up to 15 digits.
_DAMAGED = (
    r"^'?(?:-?[0-9](?:[.,][0-9]+)?e\+[0-9]+|-?[0-9][.,][0-9]+e(?:1[5-9]|[2-9][0-9])"
    r"|#n/a|#name\?|#(?:div/0|null|num|ref|value)!)$"
)
_PLURAL = {"person": "people", "id": "rows"}
_NO_BOUND = (
    "This run has no pure bound on whole texts, so it exceeds every cap. A seed, kept words, and "
    "mechanisms with a partial guarantee or none all have that effect."
)


class OverCapError(TextveilError):
    pass


class UnfitNameError(TextveilError):
    pass


class Cost(NamedTuple):
    epsilon: float = 0
    delta: float = 0


_NOTHING = Cost()


def _total(epsilon: float, delta: float, central_epsilon: float, central_delta: float) -> Cost:
    """Costs add only between the same neighbours, so beside a local cost a central one is converted."""
    if not (epsilon and central_epsilon):
        return Cost(epsilon + central_epsilon, delta + central_delta)
    converted = replaced(central_epsilon, central_delta)
    return Cost(epsilon + converted.epsilon, delta + converted.delta)


def _highest(totals: Collection[Cost]) -> Cost:
    return Cost(*map(max, zip(_NOTHING, *totals, strict=True)))


@dataclass(frozen=True)
class Spending:
    """A ledger file, and the totals that nobody in a run may pass."""

    path: Path
    cap: float | None = None
    cap_delta: float | None = None
    renamed_from: str | None = None
    """The name that this run's column of people or ids had in earlier runs."""

    @classmethod
    def of(
        cls,
        path: str | PathLike[str] | None,
        cap: float | None,
        *,
        cap_delta: float | None = None,
        renamed_from: str | None = None,
    ) -> "Spending | None":
        if path is None:
            for flag, given in {
                "--cap": cap,
                "--cap-delta": cap_delta,
                "--renamed-from": renamed_from,
            }.items():
                if given is not None:
                    raise TextveilError(f"{flag} is about a ledger. Name one with --ledger.")
            return None
        if cap_delta is not None and not 0 <= cap_delta < 1:
            raise TextveilError("cap-delta must be at least 0 and below 1, such as 1e-5.")
        cap = None if cap is None else checked_epsilon(cap, "cap")
        return cls(Path(path).resolve(), cap, cap_delta, renamed_from)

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

    def check(self, by: Holder, column: str) -> None:
        """Refuse now a ledger that could not be charged later."""
        with self._open(create=True) as (connection, _):
            self._check_holders(connection, by, column)

    def charge(
        self,
        holders: Iterable[tuple[pl.Series, Floats]],
        by: Holder,
        job: str | None = None,
        *,
        column: str | None = None,
        once: Cost = _NOTHING,
        central: bool = False,
    ) -> str:
        """Add all the costs or none, and return a line for the terminal. A `job` pays only once.

        `holders` gives names from `column`, as they are written, and the ε of their rows, in batches. Names
        may repeat. Everyone named also pays `once`, however many rows they have. If it is `central`,
        it is for adding or removing them, and no message counts them, since the release hides their number.
        """
        job = job or secrets.token_hex(16)
        with self._open(create=True) as (connection, key):
            if connection.execute("SELECT 1 FROM charges WHERE job = ?", [job]).fetchall():
                return "The ledger was charged for this job already."
            self._check_holders(connection, by, column)
            if column is not None and not _holder_columns(connection) and _old_totals(connection):
                announce(f'This ledger did not record its column. It takes "{column}" to be the same one.')
            # Reading the input takes long, so it holds no lock: the costs wait in a temporary table.
            staging = _Staging(connection, key)
            for names, costs in holders:
                staging.add(self._payers(names, costs, once, by))
            staging.finish(once, central)
            with transaction(connection, write=True):
                self._check_holders(connection, by, column)
                staging.claim_old_totals()
                count, worst = self._check_cap(connection, by, central)
                if column is not None:
                    connection.execute("INSERT OR IGNORE INTO holder_columns VALUES (?)", [column])
                connection.execute("INSERT INTO charges VALUES (?, ?, datetime('now'))", [job, by])
                connection.execute(_ADD_TO_TOTALS.format("SELECT * FROM due WHERE true"))
        payers = f"each of the {_PLURAL[by]}" if central else f"{_PLURAL[by]}: {count:,}"
        return f"Charged the ledger for {payers}. Their highest total is {shown(*worst)}."

    def _payers(self, names: pl.Series, costs: Floats, once: Cost, by: Holder) -> pl.DataFrame:
        due = pl.DataFrame({"name": names, "cost": costs})
        if not any(once):
            due = due.filter(pl.col("cost") > 0)
        if self.cap is not None and due["cost"].is_infinite().any():
            raise OverCapError(_NO_BOUND)
        due = due.group_by("name").sum()
        if ((light := lightly_folded(due["name"])) == "").any():
            raise UnfitNameError(f"A row with a text has no --{by}, so the ledger cannot charge for it.")
        if light.str.contains(_DAMAGED).any():
            raise UnfitNameError(
                f"A --{by} looks like 1.2E+15 or #N/A, as when a spreadsheet has lost its digits, so its "
                "earlier charges cannot be found. Export that column as text."
            )
        return due

    def _check_holders(self, connection: sqlite3.Connection, by: Holder, column: str | None) -> None:
        for (other,) in connection.execute("SELECT charged_by FROM charges LIMIT 1").fetchall():
            if other != by:
                remedy = "Give --person" if other == "person" else "Give --id without --person"
                raise TextveilError(
                    f"{self.path} keeps totals by --{other}, which this run would escape. {remedy}."
                )
        known = _holder_columns(connection)
        if known and column is not None and column not in known and self.renamed_from not in known:
            raise TextveilError(
                f'{self.path} knows {_PLURAL[by]} by the column "{known[-1]}", so under --{by} "{column}" '
                "they would start from zero. If that is the same column under a new name, add "
                f"--renamed-from {shlex.quote(known[-1])}."
            )

    def _check_cap(self, connection: sqlite3.Connection, by: Holder, central: bool) -> tuple[int, Cost]:
        caps = Cost(*(math.inf if cap is None else cap * _ROUNDING for cap in (self.cap, self.cap_delta)))
        totals = _count_totals(connection, _AFTER_THIS_RUN)
        count, worst = totals.total(), _highest(totals)
        if over := sum(n for total, n in totals.items() if any(map(gt, total, caps))):
            cap = f"{self.cap:,.6g}" if worst.epsilon > caps.epsilon else f"δ = {self.cap_delta:.3g}"
            some = "some" if central else f"{over:,} of {count:,}"
            raise OverCapError(
                f"This run would take {some} {_PLURAL[by]} over the cap of {cap}: "
                f"the highest total would be {shown(*worst)}. Nothing was written or charged."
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
            connect = partial(_SCHEMA.connect, create=True) if create else _SCHEMA.read
            with closing(connect(self.path, wait=_WAIT_SECONDS)) as connection:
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


class _Staging:
    """Gathers a run's costs in the temporary table `due`, with a row for each holder."""

    def __init__(self, connection: sqlite3.Connection, key: bytes) -> None:
        self._connection, self._key = connection, key
        self._old = _old_totals(connection)
        connection.execute("CREATE TEMP TABLE costs (holder BLOB, epsilon REAL)")
        connection.execute("CREATE TEMP TABLE heirs (old BLOB PRIMARY KEY, holder BLOB)")

    def add(self, due: pl.DataFrame) -> None:
        holders = _holders(self._key, due["name"])
        heirs = ((old, holders[row]) for row, old in _old_holders(self._key, due["name"], self._old))
        with transaction(self._connection, write=False) as connection:
            connection.executemany("INSERT INTO costs VALUES (?, ?)", zip(holders, due["cost"], strict=True))
            connection.executemany("INSERT OR IGNORE INTO heirs VALUES (?, ?)", heirs)

    def finish(self, once: Cost, central: bool) -> None:
        self._connection.execute(
            "CREATE TEMP TABLE due AS SELECT holder, sum(epsilon) + ? AS epsilon, ? AS delta, "
            "? AS central_epsilon, ? AS central_delta FROM costs GROUP BY holder",
            list(map(float, [*_NOTHING, *once] if central else [*once, *_NOTHING])),
        )

    def claim_old_totals(self) -> None:
        if self._old:
            claimed = (
                "SELECT heirs.holder, sum(epsilon), 0, 0, 0 FROM heirs "
                "JOIN old_totals ON old = old_totals.holder GROUP BY heirs.holder"
            )
            self._connection.execute(_ADD_TO_TOTALS.format(claimed))
            self._connection.execute("DELETE FROM old_totals WHERE holder IN (SELECT old FROM heirs)")


def ledger(path: str | PathLike[str], names: str | Iterable[str] = ()) -> dict[str, Any]:
    """What a ledger holds, and the totals of the given people or ids. An unbounded total is None."""
    names = [names] if isinstance(names, str) else [str(name) for name in names]
    asked = pl.Series(names, dtype=pl.String)
    with (
        Spending(Path(path).resolve())._open(create=False) as (connection, key),
        transaction(connection, write=False),
    ):
        runs, by = connection.execute("SELECT count(*), min(charged_by) FROM charges").fetchone()
        columns, old = _holder_columns(connection), _old_totals(connection)
        stored = f"SELECT {', '.join(_FIGURES)} FROM totals"
        everyone = _count_totals(connection, stored)
        rows = [connection.execute(f"{stored} WHERE holder = ?", [holder]) for holder in _holders(key, asked)]
        figures = [list(row.fetchone() or [0] * len(_FIGURES)) for row in rows]
    for row, holder in _old_holders(key, asked, old):
        figures[row][0] += old[holder]
    totals = dict(zip(names, starmap(_total, figures), strict=True))
    worst = _highest([*everyone, *totals.values(), Cost(max(old.values(), default=0))])
    return {
        "by": by,
        "columns": columns,
        "runs": runs,
        "holders": everyone.total() + len(old),
        "highest": _finite(worst.epsilon),
        "highest_delta": _finite(worst.delta),
        "totals": {name: _finite(total.epsilon) for name, total in totals.items()},
        "deltas": {name: _finite(total.delta) for name, total in totals.items()},
    }


def _count_totals(connection: sqlite3.Connection, query: str) -> Counter[Cost]:
    """How many holders have each total. Few totals differ, since they follow from numbers of words."""
    totals = Counter[Cost]()
    for figures, holders in Counter(connection.execute(query)).items():
        totals[_total(*figures)] += holders
    return totals


def _holder_columns(connection: sqlite3.Connection) -> list[str]:
    return [name for (name,) in connection.execute("SELECT name FROM holder_columns ORDER BY rowid")]


def _old_totals(connection: sqlite3.Connection) -> dict[bytes, float]:
    return dict(connection.execute("SELECT holder, epsilon FROM old_totals"))


def _old_holders(key: bytes, names: pl.Series, old: Collection[bytes]) -> list[tuple[int, bytes]]:
    """Each row of `names`, with each hash in `old` that can be shown to be that person's."""
    if not old:
        return []
    hits = [
        (row, holder, guess, None if guess == light else folded)
        for row, (light, folded) in enumerate(zip(lightly_folded(names), canonical(names), strict=True))
        for guess in earlier_spellings(light, folded)
        if (holder := _hash(key, guess)) in old
    ]
    # A guess that is someone else's name must not take their total away.
    guessed = canonical(pl.Series([guess for _, _, guess, _ in hits], dtype=pl.String))
    return [
        (row, holder)
        for (row, holder, _, wanted), found in zip(hits, guessed, strict=True)
        if wanted in (None, found)
    ]


def _holders(key: bytes, names: pl.Series) -> list[bytes]:
    return [_hash(key, name) for name in canonical(names).to_list()]


def _hash(key: bytes, name: str) -> bytes:
    return hashlib.blake2b(name.encode(), key=key, digest_size=16).digest()


def _check_value(key: bytes) -> bytes:
    return hashlib.blake2b(key=key, person=b"key check", digest_size=16).digest()


def _finite(total: float | None) -> float | None:
    return None if total == math.inf else float(f"{total or 0:.12g}")


def shown(epsilon: float | None, delta: float = 0) -> str:
    if epsilon is None or epsilon == math.inf:
        return "unbounded"
    return f"ε = {epsilon:,.6g}" + (f" and δ = {delta:.3g}" if delta else "")
