"""Decides which words of a batch go through the mechanism, and with what budget."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl

from textveil.allocation import split
from textveil.allocation.scorers import Scores
from textveil.plumbing.arrays import Bools, Floats, Ints, positions, row_counts
from textveil.release.settings import Settings
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.mapping import Mapped, Mapper
from textveil.text.tokens import Tokens, tokenize

EPSILON_WORTH_SPENDING = 12
# A word that the lexicon lacks loses much of its meaning before the mechanism even starts.
_UNKNOWN_WORD_WORTH = 0.3


@dataclass(frozen=True, repr=False)
class Plan:
    """The words of a batch of texts, end to end. All of it is private."""

    read_tokens: Callable[[], Tokens]
    lengths: Ints
    mapped: Mapped
    epsilon: Floats
    covered: Ints
    """For each text, how many of its words go through the mechanism."""
    scores: Floats | None
    raw_scores: dict[str, Floats]

    @cached_property
    def tokens(self) -> Tokens:
        """The main path never needs the tokens as strings, and saves much time by not making them."""
        return self.read_tokens()


class Planner:
    def __init__(self, settings: Settings, lexicon: Lexicon) -> None:
        self._settings, self._lexicon = settings, lexicon
        self.mapper = Mapper(lexicon, settings.masks, settings.keep, settings.keep_stopwords)
        self._unmasked = Mapper(lexicon, ())

    def __call__(self, texts: pl.Series) -> Plan:
        settings = self._settings
        if settings.length is None:
            read = cache(lambda: tokenize(texts))
            mapped, lengths = self.mapper.map_texts(texts)
        else:
            read = cache(lambda: self._fit(tokenize(texts), settings.length or 0))
            mapped, lengths = self.mapper(read().flat), read().lengths
        drawn = ~mapped.kept
        covered = self._covered(mapped, lengths)
        totals = text_budgets(settings, covered)

        if not splits_by_reading(settings):
            each = (
                np.full(len(covered), settings.epsilon)
                if settings.epsilon
                else totals / np.maximum(covered, 1)
            )
            return Plan(read, lengths, mapped, each.repeat(lengths) * drawn, covered, None, {})

        tokens = read()
        raw, scores, marks = self._score(tokens)
        epsilon = np.zeros(len(drawn))
        if settings.allocate == "protect":
            epsilon[drawn] = split.protect(scores[drawn], marks[drawn], covered, totals)
        else:
            enough = settings.mechanism.epsilon_worth_spending
            counts = np.full(len(covered), settings.focus or np.floor(totals / enough + 0.5))
            worth = _worth_keeping(tokens, scores, mapped, marks)
            epsilon[drawn] = split.preserve(worth[drawn], covered, totals, counts.astype(np.int64))
        return Plan(read, lengths, mapped, epsilon, covered, scores, raw)

    def covered(self, texts: pl.Series) -> Ints:
        """The same as the plan's, without the work of scoring."""
        if self._settings.length is not None:
            return np.full(len(texts), self._settings.length)
        return self._covered(*self.mapper.map_texts(texts))

    def _covered(self, mapped: Mapped, lengths: Ints) -> Ints:
        settings = self._settings
        covered = row_counts(~mapped.kept, lengths) if settings.keeps_words else lengths
        fixed = settings.mechanism.draws_per_text
        return np.minimum(covered, 1) * fixed if fixed else covered

    def _score(self, tokens: Tokens) -> tuple[dict[str, Floats], Floats, Bools]:
        scoring = self._settings.scoring
        scores = Scores(tokens, self._unmasked(tokens.flat), self._lexicon, scoring, self._settings.device)
        raw = scores.raw()
        return raw, split.combine(raw, scoring.active_weights(), tokens.lengths), scores.marks

    def _fit(self, tokens: Tokens, length: int) -> Tokens:
        """Exactly `length` tokens a text, in their order: the first or the best, then a fixed word."""
        if self._settings.allocate == "preserve":
            _, scores, marks = self._score(tokens)
            worth = _worth_keeping(tokens, scores, self.mapper(tokens.flat), marks)
            taken = split.best(worth, tokens.lengths, np.full(len(tokens.lengths), length))
        else:
            taken = positions(tokens.lengths) < length
        sources = np.full((len(tokens.lengths), length), len(tokens.flat))
        sources[np.arange(length) < tokens.lengths[:, None]] = np.flatnonzero(taken)
        padded = pl.concat([tokens.flat, pl.Series([self._lexicon.words[self.mapper.filler]])])
        return Tokens(padded.gather(sources.reshape(-1)), np.full(len(tokens.lengths), length))


def splits_by_reading(settings: Settings) -> bool:
    """With a fixed length, `preserve` reads the text to choose words, but gives each the same budget."""
    return settings.allocate == "protect" or (settings.allocate == "preserve" and settings.length is None)


def text_budgets(settings: Settings, covered: Ints) -> Floats:
    if settings.epsilon is None:
        # A heuristic has neither budget. It ignores this stand-in, which only has to be positive.
        return np.full(len(covered), settings.text_epsilon or 1.0)
    return settings.epsilon * covered.astype(np.float64)


def _worth_keeping(tokens: Tokens, scores: Floats, mapped: Mapped, marks: Bools) -> Floats:
    """Budget spent on a repeat, a placeholder or punctuation preserves little. Scores are at most 1."""
    rows = np.arange(len(tokens.lengths)).repeat(tokens.lengths)
    pairs = pl.DataFrame({"row": rows, "word": tokens.flat.str.to_lowercase()})
    first: Bools = pairs.select(pl.struct("row", "word").is_first_distinct()).to_series().to_numpy()
    worth: Floats = scores * np.where(mapped.unknown, _UNKNOWN_WORD_WORTH, 1)
    worth -= 2.0 * (~first | mapped.masked) + 4.0 * marks
    return worth
