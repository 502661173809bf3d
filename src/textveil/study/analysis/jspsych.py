"""jsPsych's JSON export: a list with an object for each trial."""

import json
from pathlib import Path

import polars as pl

from textveil.errors import TextveilError
from textveil.tables.table import cannot_read


def read_jspsych_json(path: Path) -> pl.DataFrame:
    """The table that the same data's CSV export holds: every cell is text."""
    try:
        stored = json.loads(path.read_bytes(), parse_int=str, parse_float=str, parse_constant=str)
    except OSError as error:
        raise cannot_read(str(path), error) from None
    except json.JSONDecodeError as error:
        raise TextveilError(
            f"{path} is not valid JSON, at line {error.lineno}. "
            "If it has one object on each line, give --format jsonl."
        ) from None
    except (ValueError, RecursionError):
        raise TextveilError(f"{path} is not UTF-8 text, or is nested too deeply.") from None
    # Saving jsPsych's data collection itself, rather than its json(), wraps the list.
    trials = stored.get("trials") if isinstance(stored, dict) else stored
    if not (isinstance(trials, list) and trials and all(isinstance(trial, dict) for trial in trials)):
        raise TextveilError(f"{path} must hold a list with an object for each trial, as jsPsych saves it.")
    names = dict.fromkeys(name for trial in trials for name in trial)
    return pl.DataFrame(
        pl.Series(_text(name), [_text(trial.get(name)) for trial in trials], pl.String) for name in names
    )


def _text(value: object) -> str:
    # A browser can save half of an emoji, which UTF-8 cannot hold.
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="replace").decode()
