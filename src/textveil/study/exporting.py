"""A study's answers as CSV that is safe to open in a spreadsheet."""

from os import PathLike
from pathlib import Path
from typing import Literal

import polars as pl

from textveil.errors import TextveilError
from textveil.plumbing.atomic import atomic_path, refuse_overwrite
from textveil.study.database import database_path
from textveil.study.records import read_records

Table = Literal["responses", "participants"]


def export(
    study: str | PathLike[str], output: str | PathLike[str] | None = None, *, table: Table = "responses"
) -> pl.DataFrame:
    """Return one table of a study, given its study file or its database, and write it to `output` as CSV.

    `responses` holds the task's answers under pseudonyms. `participants` holds Prolific IDs, demographics
    and the questionnaires.
    """
    if table not in ("responses", "participants"):
        raise TextveilError("The table must be responses or participants.")
    database = database_path(Path(study))
    records = read_records(database)
    frame = records.participants if table == "participants" else records.responses()
    if output is not None:
        refuse_overwrite(Path(output), [Path(study), database])
        write_csv(frame, Path(output))
    return frame


def write_csv(frame: pl.DataFrame, output: Path) -> None:
    if output.suffix.lower() != ".csv":
        raise TextveilError(f"The table is written as CSV, so the name {output} must end in .csv.")
    with atomic_path(output) as scratch:
        scratch.write_bytes(csv_bytes(frame))


def csv_bytes(frame: pl.DataFrame) -> bytes:
    """An apostrophe goes before whatever a spreadsheet would run as a formula.

    That includes what follows a semicolon, a tab or a line break, where some locales start a new cell.
    """
    text = pl.col(pl.String).str.replace_all(r"""(^|[;\t\r\n])([\s"]*[=+\-@＝＋－＠])""", "${1}'${2}")
    return frame.with_columns(text).write_csv().encode()
