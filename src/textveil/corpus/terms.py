"""Finds a corpus's words and phrases, and who uses them, by noisy sums over candidates from public words."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import polars as pl

from textveil.corpus.estimates import Tally, confirmed, group_shares, odds_of_use, significant
from textveil.corpus.queries import END_ID, START_ID, Query, Terms
from textveil.corpus.vocabulary import Vocabulary
from textveil.mechanisms.gaussian_sums import Noisy
from textveil.plumbing.arrays import Floats, Ints
from textveil.text.summary import END, START

WORD_ROUNDS = {"words, round 1": 0.12, "words, round 2": 0.28, "words, round 3": 0.6}
_WELL_KNOWN_SDS, _MOST_DOUBTFUL = 4, 1300
# Drawing the noise takes time for every cell, and these bound it.
_MOST_WORDS, _MOST_PHRASES, _MOST_CANDIDATES, _MOST_CELLS = 6000, 8000, 60_000, 120_000


class Ask(Protocol):
    def __call__(self, name: str, query: Query) -> Noisy: ...


@dataclass(frozen=True)
class Found:
    """Words, or phrases of one length, as rows of ids."""

    terms: Ints
    weights: Floats

    @staticmethod
    def heaviest(terms: Ints, weights: Floats, most: int | None = None) -> "Found":
        order = np.argsort(-weights)[:most]
        return Found(terms[order], weights[order])

    def first(self, count: int) -> "Found":
        return Found(self.terms[:count], self.weights[:count])

    def __add__(self, other: "Found") -> "Found":
        return Found(np.vstack([self.terms, other.terms]), np.append(self.weights, other.weights))

    def spelled(self, vocabulary: Vocabulary) -> dict[str, float]:
        ends = {START_ID: START, END_ID: END}
        return {
            " ".join(ends.get(word) or vocabulary.words[word] for word in term): float(f"{weight:.4g}")
            for term, weight in zip(self.terms.tolist(), self.weights.tolist(), strict=True)
        }


class Doubtful(NamedTuple):
    """The `words` that came nearest to being found, with the log `odds` that each is in use, best first."""

    words: Found
    odds: Floats


def find_words(ask: Ask, vocabulary: Vocabulary) -> tuple[Found, Doubtful]:
    """Each round leaves out the words that are well known by then, so that the norm goes to rarer ones."""
    ids, weights = np.arange(len(vocabulary.words))[:, None], _discount(vocabulary.frequencies, 3e-4, 0.35)
    tally = Tally(len(ids))
    for name in WORD_ROUNDS:
        asked = np.flatnonzero(tally.scores < _WELL_KNOWN_SDS)
        tally.add(asked, ask(name, Terms(ids[asked], weights[asked])))
    kept = significant(tally.scores)
    odds = odds_of_use(tally.scores)
    others = np.setdiff1d(np.flatnonzero(tally.scores > 0), kept)
    near = others[np.argsort(-odds[others])[: min(_MOST_DOUBTFUL, 5 * len(kept))]]
    # A word that one group confirms is used more than a low answer says.
    uses = tally.values * np.maximum(1, 2 / np.maximum(tally.scores, 1e-9)) / weights
    return Found.heaviest(ids[kept], uses[kept], _MOST_WORDS), Doubtful(
        Found(ids[near], uses[near]), odds[near]
    )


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


def words_by_group(
    ask: Ask, words: Found, doubtful: Doubtful, sizes: Floats, nearness: Callable[[Ints], Floats]
) -> tuple[Found, list[Found]]:
    """All the words, now with the doubtful ones that a group confirms, and each group's own.

    `nearness` gives, for each group and each of some word ids, the product of their vectors.
    """
    if not len(words.terms) or len(sizes) == 1:
        return words, [words.first(0)] * len(sizes)
    known = words.first(_MOST_CELLS // len(sizes))
    maybe = doubtful.words.first(_MOST_CELLS // len(sizes) - len(known.terms))
    asked, weights = known + maybe, np.append(_group_weights(known), np.ones(len(maybe.terms)))
    answer = ask("words by group", Terms(asked.terms, weights, len(sizes)))
    counts, kept = answer.values.reshape(len(sizes), -1), np.ones(len(weights), bool)
    if count := len(maybe.terms):
        kept[-count:] = confirmed(
            doubtful.odds[:count], counts[:, -count:] / answer.sd, nearness(maybe.terms[:, 0])
        )
        words += Found(maybe.terms[kept[-count:]], maybe.weights[kept[-count:]])
    own = _own(
        Found(asked.terms[kept], asked.weights[kept]), Noisy(counts[:, kept], answer.sd), weights[kept], sizes
    )
    return Found.heaviest(words.terms, words.weights), own


def pairs_by_group(ask: Ask, pairs: Found, sizes: Floats) -> list[Found]:
    if not len(pairs.terms) or len(sizes) == 1:
        return [pairs.first(0)] * len(sizes)
    asked = pairs.first(_MOST_CELLS // len(sizes))
    weights = _group_weights(asked)
    return _own(asked, ask("phrases by group", Terms(asked.terms, weights, len(sizes))), weights, sizes)


def _group_weights(found: Found) -> Floats:
    return _discount(found.weights, 0.0015 * found.weights.sum(), 0.4)


def _own(found: Found, answer: Noisy, weights: Floats, sizes: Floats) -> list[Found]:
    """For each group, the terms that it uses more than its size explains, with its part of their weight."""
    counts = answer.values.reshape(len(sizes), -1) / weights
    shares = group_shares(counts, answer.sd / weights, found.weights, sizes)
    marked = shares > 1.05 * (sizes / sizes.sum())[:, None]
    return [
        Found.heaviest(found.terms[own], (share * found.weights)[own])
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
