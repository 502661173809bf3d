"""What a summary says, for people: each group's size, its typical words and phrases, and what is too rare."""

import csv
import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from textveil.corpus.profiles import Profiles
from textveil.errors import TextveilWarning
from textveil.text.lexicon.word_lists import word_lists
from textveil.text.masks import placeholders
from textveil.text.summary import END, START, Count, Group, Summary

FORMAT = 1
_WORDS, _PHRASES = 8, 5
# A group is shown when noise alone would give its size less than once in 700.
_CLEAR_SDS = 3


@dataclass(frozen=True)
class Finding:
    """`low` and `high` hold the true number of people 95 times in 100."""

    name: str
    people: int
    low: int
    high: int
    share: float
    words: list[str]
    phrases: list[str]


@dataclass(frozen=True)
class Findings:
    """`groups` are the largest first. Those in `too_rare` have fewer than about `smallest_shown` people."""

    everyone: Finding
    groups: list[Finding]
    too_rare: list[str]
    smallest_shown: int
    ungrouped: Finding | None
    warnings: list[str]
    guarantee: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, "kind": "findings"} | asdict(self)

    def to_csv(self) -> str:
        writer = csv.writer(text := io.StringIO())
        writer.writerow(["group", "people", "low", "high", "share", "words", "phrases"])
        for group in self.groups:
            cells = group.name, ", ".join(group.words), "; ".join(group.phrases)
            name, words, phrases = map(_inert, cells)
            writer.writerow([name, group.people, group.low, group.high, group.share, words, phrases])
        writer.writerows([_inert(name), *[""] * 6] for name in self.too_rare)
        return text.getvalue()


def findings(summary: Summary) -> Findings:
    def found(name: str, count: Count, words: list[str], phrases: list[str]) -> Finding:
        people = max(round(count.estimate), 0)
        share = round(min(people / max(summary.people.estimate, 1), 1), 4)
        return Finding(name, people, *count.interval, share, words, phrases)

    groups = sorted(
        zip(summary.groups, typical(summary), strict=True), key=lambda pair: -pair[0].people.estimate
    )
    telling = _telling(summary)
    common = _phrases(summary.phrases, telling)
    return Findings(
        everyone=found(
            "Everyone", summary.people, [word for word in summary.words if word in telling][:_WORDS], common
        ),
        groups=[
            found(_title(summary, group, terms[0]), group.people, *terms)
            for group, terms in groups
            if is_clear(group.people)
        ],
        too_rare=[_title(summary, group, []) for group, _ in groups if not is_clear(group.people)],
        smallest_shown=round(
            summary.label_threshold
            or _CLEAR_SDS * min((group.people.sd for group in summary.groups), default=0)
        ),
        ungrouped=found("Others", summary.ungrouped, [], []) if is_clear(summary.ungrouped) else None,
        warnings=_warnings(summary),
        guarantee=summary.receipt.to_dict()["guarantee"],
    )


def is_clear(count: Count) -> bool:
    return count.estimate > _CLEAR_SDS * count.sd


def warn_of(summary: Summary, notices: Sequence[str] = ()) -> None:
    for warning in [*notices, *_warnings(summary)]:
        warnings.warn(warning, TextveilWarning, stacklevel=3)


def _warnings(summary: Summary) -> list[str]:
    """From the noisy counts, so they can be published."""
    found, epsilon = [], summary.receipt.guarantee.epsilon
    if summary.too_few:
        low, high = summary.people.interval
        fewer = "fewer groups, " * (len(summary.groups) > 2)
        found.append(
            f"There are too few people for ε = {epsilon:g}: between {low:,} and {high:,} by the noisy count, "
            f"and it needs about {summary.people_needed:,}. Much of this summary is noise. More people, "
            f"{fewer}or a larger ε would help, and a second run costs its ε again."
        )
    if summary.label is not None and is_clear(others := summary.ungrouped):
        cause = (
            "is not listed in --labels"
            if summary.label_threshold is None
            else f"has fewer than about {summary.label_threshold:,.0f} people. "
            "If the labels are public, list them with --labels"
        )
        if others.estimate > 0.02 * summary.people.estimate:
            found.append(f"About {others.estimate:,.0f} people have no label, or one that {cause}.")
    return found


def typical(summary: Summary) -> list[tuple[list[str], list[str]]]:
    """For each group, the words and the phrases that set it apart most."""
    if not summary.groups or not summary.words:
        return [([], []) for _ in summary.groups]
    telling, profiles = _telling(summary), Profiles(summary)
    found = []
    for group, size, own in zip(summary.groups, profiles.sizes, profiles.word_lifts, strict=True):
        # Few groups allow only small lifts, and a single group none.
        least = min(3, 1 + 0.3 * (1 / size - 1))
        lift = {
            word: times
            for word, times in zip(summary.words, own.tolist(), strict=True)
            if word in telling and times >= least * 0.999
        }
        worth = {
            word: group.words.get(word, summary.words[word] * size) * np.log(times + 0.01)
            for word, times in lift.items()
        }
        words = sorted(worth, key=lambda word: -worth[word])[:_WORDS]
        words = [word for word in words if worth[word] > 0.1 * worth[words[0]]]
        estimates = _estimated_phrases(summary, group, size, {word: lift[word] for word in words})
        # "Change my pin" is not typical of a group that has "change" and seldom "pin".
        seldom = {word for word, times in zip(summary.words, own, strict=True) if times < 0.8} & telling
        fitting = {phrase: use for phrase, use in estimates.items() if seldom.isdisjoint(phrase.split(" "))}
        found.append((words, _phrases(fitting, set(words))))
    return found


def _estimated_phrases(
    summary: Summary, group: Group, size: float, lift: dict[str, float]
) -> dict[str, float]:
    """The group's use of each phrase, where its own words or pairs explain much of everyone's."""
    estimates = {}
    for phrase, weight in summary.phrases.items():
        words = phrase.split(" ")
        if not lift.keys().isdisjoint(words):
            pairs = map(" ".join, pairwise(words))
            shares = [group.phrases[pair] / summary.phrases[pair] for pair in pairs if pair in group.phrases]
            share = max([*shares, *(lift.get(word, 0) * size for word in words)])
            if share >= min(0.2, 3 * size):
                estimates[phrase] = weight * share**2
    return estimates


def _phrases(weights: dict[str, float], telling: set[str]) -> list[str]:
    """The heaviest that hold a telling word. Longer ones count for more, and none is a part of another."""
    chosen: list[str] = []
    for phrase in sorted(weights, key=lambda phrase: -weights[phrase] * phrase.count(" ")):
        words = [word for word in phrase.split(" ") if word not in (START, END)]
        text = re.sub(r" (?='s\b|-)|(?<=-) ", "", " ".join(words))
        whole = len(words) > 1 and re.fullmatch(r"\w[\w' -]*\w", text) and not telling.isdisjoint(words)
        if whole and not any(f" {text} " in f" {other} " or f" {other} " in f" {text} " for other in chosen):
            chosen.append(text)
        if len(chosen) == _PHRASES:
            break
    return chosen


def _telling(summary: Summary) -> set[str]:
    empty = word_lists(summary.language).stopwords | set(placeholders(summary.language).values())
    return {word for word in summary.words if word[0].isalpha() and word not in empty}


def _title(summary: Summary, group: Group, words: list[str]) -> str:
    if summary.label is not None:
        return group.name
    return f"Theme {group.name}" + f": {', '.join(words[:3])}" * bool(words)


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if re.match(r"[=+@-]", cell) and not re.fullmatch(r"[+-][\d.]+", cell) else cell
