"""Who took part: from the study's own questions, or from Prolific's demographic export."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from textveil.errors import TextveilError
from textveil.study.analysis.numbers import cell_text, decimal_mark, floats, number, parse_numbers
from textveil.study.side_tables import read_side_table
from textveil.tables.table import fold

_ID_COLUMNS = ("participant id", "participant_id", "participant", "prolific_pid")
_BOOKKEEPING = frozenset(
    """submission_id status custom_study_tncs_accepted_at started_at completed_at reviewed_at archived_at
    completion_code started_datetime completed_date_time reviewed_at_datetime entered_code session_id study_id
    participant_id participant prolific_pid condition finished steps_done last_seen_at
    failed_checks""".split()  # noqa: SIM905
)
# What Prolific writes in place of a value that it may no longer give.
_WITHHELD = ["CONSENT_REVOKED", "DATA_EXPIRED"]
_MOST_ANSWERS = 20


def add_demographics(sample: pl.DataFrame, path: Path, notes: list[str]) -> pl.DataFrame:
    """Add the file's columns to `sample`, matching on its `participant` or its `prolific_pid`."""
    table = read_side_table(path, _ID_COLUMNS)
    names = {fold(column): column for column in table.columns}
    key = next((names[name] for name in _ID_COLUMNS if name in names), None)
    if key is None:
        raise TextveilError(
            f'{path} needs a column "Participant id", as Prolific writes it, or "participant".'
        )
    cells = pl.DataFrame([cell_text(column).replace(_WITHHELD, None) for column in table])
    cells = cells.drop_nulls(key).unique(key, keep="last", maintain_order=True)
    for own_key in ("participant", "prolific_pid"):
        if own_key in sample and (matched := sample[own_key].is_in(cells[key].implode()).sum()):
            break
    else:
        raise TextveilError(
            f"No ID in {path} belongs to an analysed participant. For trials that `study export` wrote, "
            "give its participants table first, which links them to Prolific's IDs."
        )
    if matched < sample.height:
        notes.append(f"{path.name} describes only {matched:,} of the {sample.height:,} participants.")
    replaced = [
        column for column in cells.columns if column in sample and column not in (key, own_key, "participant")
    ]
    cells = cells.drop({own_key, "participant"} - {key}, strict=False)
    return sample.drop(replaced).join(cells, left_on=own_key, right_on=key, how="left", maintain_order="left")


def describe_sample(sample: pl.DataFrame, scales: Sequence[str]) -> dict[str, Any]:
    """Counts for each choice, and the mean, median and SD of each number. Single scale items are left out."""
    choices, numbers = {}, {}
    items = {f"{scale}_{item}" for scale in scales for item in range(1, 101)}
    for column in sample:
        if fold(column.name).replace(" ", "_") in _BOOKKEEPING or column.name in items or not column.count():
            continue
        values = _as_numbers(column)
        if values is not None:
            numbers[column.name] = _summary(values)
        else:
            choices[column.name] = _tally(column)
    names = {fold(column): column for column in sample.columns}
    gender = names.get("gender", names.get("sex"))
    if names.get("age") in numbers and gender in choices:
        for answer in choices[gender]["answers"]:
            ages = _as_numbers(sample.filter(pl.col(gender) == answer["answer"])[names["age"]])
            # The mean of a handful of people would all but state their ages.
            if ages is not None and ages.count() >= 5:
                numbers[f"{names['age']} ({answer['answer']})"] = _summary(ages)
    return {"numbers": numbers, "choices": choices}


def _as_numbers(column: pl.Series) -> pl.Series | None:
    text = column.cast(pl.String)
    values = column if column.dtype.is_numeric() else parse_numbers(text, decimal_mark([text]))
    return values if values.count() >= 0.9 * column.count() and values.count() else None


def _summary(values: pl.Series) -> dict[str, Any]:
    known = pl.DataFrame({"value": floats(values.drop_nulls())})
    value = pl.col("value")
    found = known.select(mean=value.mean(), median=value.median(), sd=value.std()).row(0, named=True)
    return {key: number(value) for key, value in found.items()} | {"count": known.height}


def _tally(column: pl.Series) -> dict[str, Any]:
    counts = (
        column.drop_nulls().alias("answer").value_counts().sort(["count", "answer"], descending=[True, False])
    )
    return {
        "answers": counts.head(_MOST_ANSWERS).to_dicts(),
        "others": int(counts["count"][_MOST_ANSWERS:].sum()),
        "count": column.count(),
    }
