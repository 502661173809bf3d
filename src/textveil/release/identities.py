"""What must be remembered across the rows of a file: which ids were seen, and each person's total."""

import numpy as np
import polars as pl

from textveil.errors import TextveilError
from textveil.plumbing.arrays import Floats

_THOUSANDS = r"[0-9]{1,3}(?:[,.' ][0-9]{3})+"


def canonical(names: pl.Series) -> pl.Series:
    """One spelling for "Ann " and "ann", and for 1000, 01000, 1,000 and 1000.0, as spreadsheets change those.

    Merging two people by mistake only overstates a total. Ledgers store hashes of these: never change them.
    """
    plain = names.cast(pl.String).fill_null("").str.normalize("NFKC").str.to_lowercase()
    plain = plain.str.replace_all(r"\p{Cf}", "").str.replace_all(r"\s+", " ").str.strip_chars()
    plain = plain.str.replace(rf"^(-?(?:[0-9]+|{_THOUSANDS}))[.,]00?$", "${1}")
    grouped = plain.str.contains(rf"^-?{_THOUSANDS}$")
    plain = plain.str.replace_all(r"[,.' ]", "").zip_with(grouped, plain)
    return plain.str.replace(r"^(-?)0*([0-9]+)$", "${1}${2}")


class UniqueIds:
    """Rows with one id and one text would share their noise, and so show that their texts are equal."""

    def __init__(self, column: str) -> None:
        self._column = column
        self._hashes: list[pl.DataFrame] = []

    def add(self, ids: pl.Series) -> None:
        if ids.has_nulls() or (ids == "").any():
            raise TextveilError(f'Column "{self._column}" is the --id, so it needs a value in every row.')
        self._hashes.append(pl.DataFrame({"low": ids.hash(1), "high": ids.hash(2)}))

    def finish(self) -> None:
        hashes = pl.concat(self._hashes)
        repeats = np.flatnonzero(
            ~hashes.select(pl.struct(pl.all()).is_first_distinct()).to_series().to_numpy()
        )
        if repeats.size:
            raise TextveilError(
                f'Column "{self._column}" is the --id, but data row {repeats[0] + 1:,} repeats a value. '
                "For a column that groups one person's rows, use --person."
            )


class PersonTotals:
    """Rows with no person count as one person's, as they may be."""

    def __init__(self) -> None:
        self._parts = [pl.DataFrame(schema={"person": pl.UInt64, "epsilon": pl.Float64})]

    def add(self, people: pl.Series, costs: Floats) -> None:
        self._parts.append(pl.DataFrame({"person": canonical(people).hash(), "epsilon": costs}))
        if sum(map(len, self._parts[1:])) > max(len(self._parts[0]), 1_000_000):
            self._parts = [self._totals()]

    def worst(self) -> float:
        return float(self._totals()["epsilon"].to_numpy().max(initial=0))

    def _totals(self) -> pl.DataFrame:
        return pl.concat(self._parts).group_by("person").sum()
