"""What an audit found."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

FORMAT = 1


class Example(NamedTuple):
    """One of the most exposed texts. `pieces` spell the original, each with whether it was recovered."""

    row: int
    pieces: list[tuple[str, bool]]
    private: str
    risk: float
    vulnerability: float
    impact: float
    topics: list[str]


@dataclass(frozen=True, kw_only=True, repr=False)
class Audit:
    """`to_dict` gives the JSON of `textveil audit --json`, which holds no private text.

    `per_text` has a row of numbers for each original that is not empty. `per_word` has N_w and S_w for
    words of the originals, so it is private.
    """

    verdict: dict[str, Any]
    input: dict[str, Any]
    metrics: dict[str, dict[str, Any]]
    attacks: dict[str, dict[str, Any]]
    risk: dict[str, Any]
    over_time: dict[str, Any]
    anonymity: dict[str, Any]
    proxies: dict[str, dict[str, float]]
    skipped: dict[str, str]
    notes: list[str]
    per_text: pl.DataFrame
    per_word: pl.DataFrame
    _examples: list[Example] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"<Audit of {self.input['texts']:,} texts: {self.verdict['level']}>"

    def to_dict(self) -> dict[str, Any]:
        private = ("per_text", "per_word", "_examples")
        return {"format": FORMAT} | deepcopy(
            {key: part for key, part in vars(self).items() if key not in private}
        )
