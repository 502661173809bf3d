"""Has a language model turn drafts into sentences, and picks those that fit each group."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from textveil.corpus.encoder import Encoder
from textveil.corpus.findings import typical
from textveil.corpus.phrase_writer import PhraseWriter
from textveil.corpus.picking import herd
from textveil.corpus.profiles import Profiles
from textveil.corpus.queries import centred
from textveil.corpus.vocabulary import Vocabulary, bags
from textveil.errors import TextveilError
from textveil.plumbing.arrays import Ints
from textveil.text.identifiers import Detector
from textveil.text.masks import DEFAULT_MASKS

_CANDIDATES_FOR_A_TEXT, _ATTEMPTS = 2, 4
_LIST_MARK = re.compile(r"""^(?:\d+[.):]\s+|[-*•=+@"“\s])+|["”*\s]+$""")


class Brief(NamedTuple):
    """All that a writer is told of a group. It comes from the summary, and leaves out the group's name."""

    words: list[str]
    phrases: list[str]
    drafts: list[str]
    length: int
    language: str


class Writer(Protocol):
    name: str

    def __call__(self, briefs: Sequence[Brief], report: Callable[[float], None]) -> list[list[str]]:
        """For each brief, about as many texts as it has drafts. `report` is told what share is done."""


def rewrite(
    writer: Writer, drafter: PhraseWriter, encoder: Encoder, counts: Ints, report: Callable[[float], None]
) -> list[list[str]]:
    profiles = drafter.profiles
    summary, terms = profiles.summary, typical(profiles.summary)
    candidates: list[list[str]] = [[] for _ in counts]
    for _ in range(_ATTEMPTS):
        missing = np.maximum(counts - list(map(len, candidates)), 0)
        if not missing.any():
            break
        drafts = drafter.write((_CANDIDATES_FOR_A_TEXT * missing + 2) * (missing > 0))
        briefs = [
            Brief(*own, texts, round(drafter.length), summary.language)
            for own, texts in zip(terms, drafts, strict=True)
        ]
        for own, new in zip(
            candidates, writer(briefs, lambda share: report(share * counts.sum())), strict=True
        ):
            own += _usable(new, drafter.length, summary.language)
    if (counts > list(map(len, candidates))).any():
        raise TextveilError(f"The writer {writer.name} gave too few usable texts. Try another model.")
    return [_pick(profiles, encoder, group, own, int(counts[group])) for group, own in enumerate(candidates)]


def _usable(texts: list[str], length: float, language: str) -> list[str]:
    """A name or a number that a model made up could be taken for a real one, or be one."""
    tidy = [
        _LIST_MARK.sub("", "".join(char if char.isprintable() else " " for char in text[:2000]))
        for text in texts
    ]
    tidy = [text for text in tidy if 2 <= len(text.split()) <= 4 * length + 10 and not text.endswith(":")]
    named = set(
        Detector(DEFAULT_MASKS, language=language).find(pl.Series(tidy, dtype=pl.String)).rows.tolist()
    )
    return [text for place, text in enumerate(tidy) if place not in named]


def _pick(profiles: Profiles, encoder: Encoder, group: int, texts: list[str], count: int) -> list[str]:
    if not count:
        return []
    vocabulary, series = Vocabulary.of(profiles.summary), pl.Series(texts)
    vectors = centred(encoder(texts), profiles.centre)
    scores = profiles.scores(vectors, bags(*vocabulary.ids(series), len(vocabulary.words)))
    penalties = 0.05 * (scores.max(axis=1) - scores[:, group]) + 0.5 * ~series.is_first_distinct().to_numpy()
    return series.gather(herd(vectors, profiles.means[0][group], count, penalties)).to_list()
