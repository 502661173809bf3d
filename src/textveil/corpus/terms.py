"""Finds a corpus's words and phrases, and who uses them, by noisy sums over candidates from public words."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl

from textveil.corpus.estimates import Tally, group_shares, significant
from textveil.corpus.queries import END_ID, START_ID, Query, Terms
from textveil.corpus.vocabulary import Vocabulary
from textveil.mechanisms.gaussian_sums import Noisy
from textveil.plumbing.arrays import Floats, Ints
from textveil.text.summary import END, START

WORD_ROUNDS = {"words, round 1": 0.12, "words, round 2": 0.28, "words, round 3": 0.6}
_WELL_KNOWN_SDS = 4
# Drawing the noise takes time for every cell, and these bound it.
_MOST_WORDS, _MOST_PHRASES, _MOST_CANDIDATES, _MOST_CELLS = 6000, 8000, 60_000, 120_000


class Ask(Protocol):
    def __call__(self, name: str, query: Query) -> Noisy: ...


@dataclass(frozen=True)
class Found:
    """Words, or phrases of one length, as rows of ids, heaviest first."""

    terms: Ints
    weights: Floats

    @staticmethod
    def heaviest(terms: Ints, weights: Floats, most: int) -> "Found":
        order = np.argsort(-weights)[:most]
        return Found(terms[order], weights[order])

    def spelled(self, vocabulary: Vocabulary) -> dict[str, float]:
        ends = {START_ID: START, END_ID: END}
        return {
            " ".join(ends.get(word) or vocabulary.words[word] for word in term): float(f"{weight:.4g}")
            for term, weight in zip(self.terms.tolist(), self.weights.tolist(), strict=True)
        }


def find_words(ask: Ask, vocabulary: Vocabulary) -> Found:
    """Each round leaves out the words that are well known by then, so that the norm goes to rarer ones."""
    ids, weights = np.arange(len(vocabulary.words))[:, None], _discount(vocabulary.frequencies, 3e-4, 0.35)
    tally = Tally(len(ids))
    for name in WORD_ROUNDS:
        asked = np.flatnonzero(tally.scores < _WELL_KNOWN_SDS)
        tally.add(asked, ask(name, Terms(ids[asked], weights[asked])))
    kept = significant(tally.scores)
    return Found.heaviest(ids[kept], (tally.values / weights)[kept], _MOST_WORDS)


def find_phrases(ask: Ask, words: Found) -> list[Found]:
    """Phrases of two, three and four. Each candidate is two shorter ones that overlap."""
    ends = [2 * words.weights.max(initial=1)] * 2
    found = [Found(np.vstack([[[START_ID], [END_ID]], words.terms]), np.append(ends, words.weights))]
    for size in (2, 3, 4):
        candidates = _extensions(found[-1])
        if len(candidates.terms):
            weights = _discount(candidates.weights, float(np.quantile(candidates.weights[:200], 0.25)), 0.25)
            answer = ask(f"phrases of {size}", Terms(candidates.terms, weights))
            kept = significant(answer.values / answer.sd)
            candidates = Found.heaviest(
                candidates.terms[kept], (answer.values / weights)[kept], _MOST_PHRASES
            )
        found.append(candidates)
    return found[1:]


def by_group(ask: Ask, name: str, found: Found, sizes: Floats) -> list[Found]:
    """For each group, the terms that it uses more than its size explains, with its part of their weight."""
    most = _MOST_CELLS // len(sizes)
    terms, totals = found.terms[:most], found.weights[:most]
    if not len(terms) or len(sizes) == 1:
        return [Found(terms[:0], totals[:0])] * len(sizes)
    weights = _discount(totals, 0.0015 * totals.sum(), 0.4)
    answer = ask(name, Terms(terms, weights, len(sizes)))
    shares = group_shares(answer.values.reshape(len(sizes), -1) / weights, answer.sd / weights, totals, sizes)
    marked = shares > 1.05 * (sizes / sizes.sum())[:, None]
    return [
        Found.heaviest(terms[own], (share * totals)[own], most)
        for share, own in zip(shares, marked, strict=True)
    ]


def _discount(uses: Floats, knee: float, power: float) -> Floats:
    """A term that is used more than `knee` stands out anyway, and weighs less."""
    weights: Floats = np.minimum((knee / uses) ** power, 1)
    return weights


def _extensions(found: Found) -> Found:
    """Every term followed by the last word of each that overlaps it, with the weight that this predicts."""
    heads, tails = np.flatnonzero(found.terms[:, -1] != END_ID), np.flatnonzero(found.terms[:, 0] != START_ID)
    numbers: dict[bytes, int] = {}

    def side(places: Ints, overlaps: Ints) -> pl.LazyFrame:
        keys = np.array(
            [numbers.setdefault(overlap.tobytes(), len(numbers)) for overlap in overlaps], np.int64
        )
        return pl.LazyFrame({"overlap": keys, "place": places, "weight": found.weights[places]})

    following = pl.col("weight") / pl.col("weight").sum().over("overlap")
    joined = side(heads, found.terms[heads, 1:]).join(
        side(tails, found.terms[tails, :-1]).with_columns(following), on="overlap"
    )
    expected = joined.select("place", "place_right", weight=pl.col("weight") * pl.col("weight_right"))
    head, tail, weights = (
        column.to_numpy()
        for column in expected.top_k(_MOST_CANDIDATES, by="weight").collect(engine="streaming")
    )
    terms = np.column_stack([found.terms[head], found.terms[tail, -1]])
    worded = (terms >= 0).any(axis=1)
    return Found.heaviest(terms[worded], weights[worded], _MOST_CANDIDATES)
