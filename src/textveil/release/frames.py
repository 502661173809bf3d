"""Privatises every column of a pandas or Polars table, or of a two-dimensional array, as one release."""

from typing import Any

import numpy as np
import polars as pl

from textveil.errors import TextveilError
from textveil.release.forks import refuse_broken_fork
from textveil.release.run import Run
from textveil.release.settings import Options, Settings
from textveil.release.texts import Release, as_column, in_form_of, release_columns


def column_names(table: Any) -> list[Any]:
    """None stands for each column that has no name. A list or a series is one column."""
    if hasattr(table, "columns"):
        return list(table.columns)
    return [None] * table.shape[1] if getattr(table, "ndim", 1) == 2 else [getattr(table, "name", None)]


def privatize_frame(table: Any, options: Options) -> Release:
    """A row's ε is the sum over its columns. The receipt's hash is of one column after another."""
    refuse_broken_fork()
    indexed = hasattr(table, "iloc")
    if not indexed and not isinstance(table, pl.DataFrame | np.ndarray):
        raise TextveilError("A table of texts must be a pandas or Polars DataFrame, or a NumPy array.")
    if not table.shape[1]:
        raise TextveilError("The table has no columns.")
    originals = [(table.iloc if indexed else table)[:, place] for place in range(table.shape[1])]
    # Names can repeat, and two columns under one name would share their noise.
    columns = {str(place): as_column(column) for place, column in enumerate(originals)}
    exposed = ["The names of the columns."] * hasattr(table, "columns")
    private, receipt = release_columns(
        columns, Run(Settings(options), None), indexed=indexed, exposed=exposed
    )
    formed = [in_form_of(original, column, 1) for original, column in zip(originals, private, strict=True)]
    if isinstance(table, np.ndarray):
        return Release(np.array(formed, object).T, receipt)
    if not indexed:
        return Release(pl.DataFrame(formed), receipt)
    import pandas

    return Release(pandas.concat(formed, axis=1).set_axis(table.columns, axis=1), receipt)
