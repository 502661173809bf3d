"""jsPsych's JSON export: a list with an object for each trial."""

import json
from pathlib import Path

import polars as pl

from textveil.errors import TextveilError
from textveil.plumbing.limits import MAX_KEYS, TOO_DEEP, check_depth
from textveil.plumbing.small_files import read_bytes

_MAX_CELLS = 20_000_000


def read_jspsych_json(path: Path) -> pl.DataFrame:
    """The table that the same data's CSV export holds: every cell is text."""
    content = read_bytes(path, "jsPsych export", megabytes=200)
    try:
        check_depth(stored := json.loads(content, parse_int=str, parse_float=str, parse_constant=str))
    except json.JSONDecodeError as error:
        raise TextveilError(
            f"{path} is not valid JSON, at line {error.lineno}. "
            "If it has one object on each line, give --format jsonl."
        ) from None
    except ValueError:
        raise TextveilError(f"{path} is not UTF-8 text.") from None
    except RecursionError:
        raise TextveilError(f"{path} {TOO_DEEP}.") from None
    # Saving jsPsych's data collection itself, rather than its json(), wraps the list.
    trials = stored.get("trials") if isinstance(stored, dict) else stored
    if not (isinstance(trials, list) and trials and all(isinstance(trial, dict) for trial in trials)):
        raise TextveilError(f"{path} must hold a list with an object for each trial, as jsPsych saves it.")
    names = dict.fromkeys(name for trial in trials for name in trial)
    if len(names) > MAX_KEYS or len(names) * len(trials) > _MAX_CELLS:
        raise TextveilError(
            f"{path} goes past the limit of {MAX_KEYS:,} different keys, or of {_MAX_CELLS:,} cells. "
            "Give a folder with a file for each participant, or the CSV export."
        )
    return pl.DataFrame(
        pl.Series(_text(name), [_text(trial.get(name)) for trial in trials], pl.String) for name in names
    )


def _text(value: object) -> str:
    # A browser can save half of an emoji, which UTF-8 cannot hold.
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="replace").decode()
