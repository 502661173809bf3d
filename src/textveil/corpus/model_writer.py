"""Has a language model turn drafts into sentences, and picks those that fit each group."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from textveil.corpus.encoder import Encoder
from textveil.corpus.findings import typical
from textveil.corpus.people import MAX_CHARACTERS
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
# A model mends a plain draft more surely than a rich one.
CAUTION = 3.0
# What a candidate loses for a unit of log odds behind another group, for a nat of surprise, and as a repeat.
_STRAYING, _SURPRISING, _REPEATING = 0.1, 0.5, 0.5
_LIST_MARK = re.compile(r"""^(?:\d+[.):]\s+|[-*•=+@"“\s])+|["”*\s]+$""")


class Brief(NamedTuple):
    """All that a writer is told of a group. It comes from the summary, and leaves out the group's name."""

    words: list[str]
    phrases: list[str]
    drafts: list[str]
    lifts: dict[str, float]
    """For each word of the summary, how many times as often as everyone the group uses it."""
    length: int
    language: str


class Candidate(NamedTuple):
    text: str
    surprise: float = 0.0
    """How unnatural the writer finds it, in nats a piece, if it can tell."""


class Writer(Protocol):
    name: str

    def __call__(self, briefs: Sequence[Brief], report: Callable[[float], None]) -> list[list[Candidate]]:
        """For each brief, about as many texts as it has drafts. `report` is told what share is done."""


def rewrite(
    writer: Writer, drafter: PhraseWriter, encoder: Encoder, counts: Ints, report: Callable[[float], None]
) -> list[list[str]]:
    profiles = drafter.profiles
    summary, terms = profiles.summary, typical(profiles.summary)
    candidates: list[list[Candidate]] = [[] for _ in counts]
    detector = Detector(DEFAULT_MASKS, language=summary.language)
    for _ in range(_ATTEMPTS):
        missing = np.maximum(counts - list(map(len, candidates)), 0)
        if not missing.any():
            break
        drafts = drafter.write((_CANDIDATES_FOR_A_TEXT * missing + 1) * (missing > 0))
        briefs = [
            Brief(
                *own,
                texts,
                dict(zip(summary.words, lifts.tolist(), strict=True)),
                round(drafter.length),
                summary.language,
            )
            for own, texts, lifts in zip(terms, drafts, profiles.word_lifts, strict=True)
        ]
        for own, new in zip(
            candidates, writer(briefs, lambda share: report(share * counts.sum())), strict=True
        ):
            own += _usable(new, drafter.length, detector)
    if (counts > list(map(len, candidates))).any():
        raise TextveilError(f"The writer {writer.name} gave too few usable texts. Try another model.")
    return [_pick(profiles, encoder, group, own, int(counts[group])) for group, own in enumerate(candidates)]


def _usable(written: list[Candidate], length: float, detector: Detector) -> list[Candidate]:
    """A name or a number that a model made up could be taken for a real one, or be one."""
    tidy = []
    for text, surprise in written:
        text = _LIST_MARK.sub(
            "", "".join(char if char.isprintable() else " " for char in text[:MAX_CHARACTERS])
        )
        if 2 <= len(text.split()) <= 4 * length + 10 and not text.endswith(":"):
            tidy.append(Candidate(text, surprise))
    named = set(detector.find(pl.Series([text for text, _ in tidy], dtype=pl.String)).rows.tolist())
    return [candidate for place, candidate in enumerate(tidy) if place not in named]


def _pick(
    profiles: Profiles, encoder: Encoder, group: int, candidates: list[Candidate], count: int
) -> list[str]:
    if not count:
        return []
    vocabulary, texts = Vocabulary.of(profiles.summary), pl.Series([text for text, _ in candidates])
    vectors = centred(encoder(texts.to_list()), profiles.centre)
    scores = profiles.scores(vectors, bags(*vocabulary.ids(texts), len(vocabulary.words)))
    penalties = _STRAYING * (scores.max(axis=1) - scores[:, group])
    penalties += _SURPRISING * np.array([surprise for _, surprise in candidates])
    penalties += _REPEATING * ~texts.is_first_distinct().to_numpy()
    return texts.gather(herd(vectors, profiles.means[0][group], count, penalties)).to_list()
