"""The summary of a collection: its file format, and the loader. Every figure in it already holds noise."""

import json
import re
from dataclasses import asdict, dataclass
from os import PathLike
from typing import Any, Self

from textveil.core.receipt import Receipt
from textveil.errors import TextveilError
from textveil.plumbing.small_files import read_json

FORMAT = 1
KIND = "summary"
# A phrase is its words between spaces. These two stand for the ends of a text.
START, END = "<s>", "</s>"
_PHRASE = re.compile(rf"(?!{END} )\S+(?: (?!{START}|{END} )\S+)+")


@dataclass(frozen=True)
class Count:
    """About how many people, with the standard deviation of the error. It can be negative."""

    estimate: float
    sd: float

    @property
    def interval(self) -> tuple[int, int]:
        """It holds the true number 95 times in 100."""
        reach = 1.96 * self.sd
        return max(round(self.estimate - reach), 0), max(round(self.estimate + reach), 0)


@dataclass(frozen=True, kw_only=True)
class Group:
    """The people with one label or theme. Someone with rows in several groups is split among them.

    `words` and `phrases` hold those that stand out of the noise here. `vector` is the mean of the
    sentence vectors, each placed as the summary's `centre` and `axes` say, and `vector_sd` its noise.
    """

    name: str
    people: Count
    words: dict[str, float]
    phrases: dict[str, float]
    vector: list[float]
    vector_sd: float


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What a collection says. `label` is the column that gave the groups, or None where they are themes.

    `words` and `phrases` map lower-case text to a weight that is roughly in proportion to its use, heaviest
    first. `lengths` counts people by the `length_edges`, in words, that their texts reach. `ungrouped` are
    in none of the `groups`, and `people_needed` is about how many a useful summary takes at this ε.
    Labels that were not public had to reach a noisy count of `label_threshold` people.
    A sentence vector loses the `centre`, then (a·v)a for each a of the `axes`, and is cut to unit length.
    """

    format: int = FORMAT
    kind: str = KIND
    language: str
    encoder: str
    label: str | None
    people: Count
    ungrouped: Count
    people_needed: int
    label_threshold: float | None
    words: dict[str, float]
    phrases: dict[str, float]
    length_edges: list[int]
    lengths: list[float]
    centre: list[float]
    axes: list[list[float]]
    groups: list[Group]
    receipt: Receipt

    def __repr__(self) -> str:
        return f"<Summary of about {max(self.people.estimate, 0):,.0f} people in {len(self.groups)} groups>"

    @property
    def too_few(self) -> bool:
        return self.people.estimate < self.people_needed

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"receipt": self.receipt.to_dict()}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), ensure_ascii=False, allow_nan=False) + "\n"

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        from pydantic import TypeAdapter

        stored = read_json(path, KIND, FORMAT)
        try:
            if stored.get("kind") != KIND:
                raise ValueError
            summary: Self = TypeAdapter(cls).validate_json(json.dumps(stored, allow_nan=False), strict=True)
            summary._check()
        except ValueError:
            raise TextveilError(f"{path} is not a summary that textveil summarize wrote.") from None
        return summary

    def _check(self) -> None:
        known = {*self.words, START, END}
        tables = [self.words, self.phrases]
        for group in self.groups:
            tables += [group.words, group.phrases]
        sound = (
            all(len(group.vector) == len(self.centre) and group.vector_sd > 0 for group in self.groups)
            and all(len(axis) == len(self.centre) for axis in self.axes)
            and all(group.words.keys() <= self.words.keys() for group in self.groups)
            and all(group.phrases.keys() <= self.phrases.keys() for group in self.groups)
            and all(_PHRASE.fullmatch(phrase) for phrase in self.phrases)
            and all(word.split() == [word] and word not in (START, END) for word in self.words)
            and self.receipt.guarantee.model == "central"
            and all(known.issuperset(term.split(" ")) for table in tables for term in table)
            and all(weight > 0 for table in tables for weight in table.values())
            and len({group.name for group in self.groups}) == len(self.groups)
            and len(self.lengths) == len(self.length_edges)
        )
        if not sound:
            raise ValueError
