"""Tables that come without reading options of their own: demographics, and the texts to be judged."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from textveil.errors import TextveilError
from textveil.tables import read_table


def read_side_table(path: Path, expect: Sequence[str]) -> pl.DataFrame:
    try:
        return read_table(path, expect=expect)
    except TextveilError as error:
        if " --" not in str(error):
            raise
        raise TextveilError(
            f"{error} This file takes no such option: save it as a UTF-8 CSV that starts with its header."
        ) from None
