"""Runs a mechanism on a planned batch, word by word or text by text, and spells what it drew."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from textveil.core.noise import Noise
from textveil.mechanisms.base import Passage, perturb
from textveil.plumbing.arrays import starts
from textveil.plumbing.progress import progress
from textveil.release.planning import Plan, Planner, text_budgets
from textveil.release.settings import Settings
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.spelling import Speller


class WordByWord:
    def __init__(self, settings: Settings) -> None:
        self._settings, self.lexicon = settings, settings.load_lexicon()
        if most := settings.epsilon or (settings.text_epsilon or 0) / (settings.length or 1):
            settings.mechanism.check_epsilon(self.lexicon, most)
        self.plan = Planner(settings, self.lexicon)
        self._spell = _speller(settings, self.lexicon, self.plan.mapper.kept_spellings)

    def describe(self) -> dict[str, Any]:
        return {"lexicon": self.lexicon.describe()}

    def draw(self, plan: Plan, noises: Sequence[Noise], redact: Callable[[], pl.Series]) -> list[pl.Series]:
        """The texts of each copy. `redact` gives the masked texts as typed, for a user's function."""
        return [self._copy(plan, noise) for noise in noises]

    def _copy(self, plan: Plan, noise: Noise) -> pl.Series:
        words, mechanism = plan.mapped.words, self._settings.mechanism
        if self._settings.keeps_words:
            drawn = ~plan.mapped.kept
            outputs = words.copy()
            outputs[drawn] = perturb(mechanism, self.lexicon, words[drawn], plan.epsilon[drawn], noise)
        else:
            outputs = perturb(mechanism, self.lexicon, words, plan.epsilon, noise)
        return self._spell(outputs, plan.lengths)


class TextByText:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._rewriter = settings.mechanism.rewriter(settings.language, settings.device)
        outputs = self._rewriter.vocabulary
        # Only the scorers need word vectors.
        self.lexicon = outputs if outputs and settings.allocate == "even" else settings.load_lexicon()
        self.plan = Planner(settings, self.lexicon)
        self._outputs = outputs or self.lexicon
        self._spell = _speller(settings, self._outputs, self.plan.mapper.kept_spellings)

    def describe(self) -> dict[str, Any]:
        return self._rewriter.describe()

    def draw(self, plan: Plan, noises: Sequence[Noise], redact: Callable[[], pl.Series]) -> list[pl.Series]:
        typed = redact().to_list() if self._rewriter.vocabulary is None else [""] * len(plan.lengths)
        passages = self._passages(plan, noises, typed)
        with progress("Rewriting", len(passages)) as report:
            rewritten = self._rewriter.rewrite(passages, report)
        return [self._copy(plan, [text[copy] for text in rewritten]) for copy in range(len(noises))]

    def _copy(self, plan: Plan, texts: list[Any]) -> pl.Series:
        if self._rewriter.vocabulary is None:
            written = pl.Series(["", *texts], dtype=pl.String)
            return written.gather(np.cumsum(plan.covered > 0) * (plan.covered > 0))
        drawn = np.concatenate([np.empty(0, np.int64), *texts])
        if self._settings.mechanism.draws_per_text:
            lengths = np.zeros_like(plan.covered)
            lengths[plan.covered > 0] = list(map(len, texts))
            return self._spell(drawn, lengths)
        # The ids of kept words count on past the last output word.
        words = plan.mapped.words - len(self.lexicon) + len(self._outputs)
        words[~plan.mapped.kept] = drawn
        return self._spell(words, plan.lengths)

    def _passages(self, plan: Plan, noises: Sequence[Noise], typed: list[str]) -> list[Passage]:
        """The texts that have something to draw."""
        words, fixed = plan.tokens.flat.to_list(), self._settings.mechanism.draws_per_text
        firsts, first_draws = starts(plan.lengths), starts(plan.covered)
        totals = text_budgets(self._settings, plan.covered)
        passages = []
        for row in np.flatnonzero(plan.covered):
            own = slice(firsts[row], firsts[row] + plan.lengths[row])
            draws = np.arange(plan.covered[row]) + first_draws[row]
            places = np.flatnonzero(~plan.mapped.kept[own])
            epsilon = np.full(fixed, totals[row] / fixed) if fixed else plan.epsilon[own][places]
            passages.append(
                Passage(words[own], places, epsilon, [noise[draws] for noise in noises], typed[row])
            )
        return passages


DRAWING: dict[str, type[WordByWord] | type[TextByText]] = {"word": WordByWord, "text": TextByText}


def _speller(settings: Settings, outputs: Lexicon, kept: list[str]) -> Speller:
    spellings, spaced = outputs.spellings, settings.length is not None
    build = partial(
        Speller, spellings + kept if kept else spellings, spaced=spaced, language=outputs.language
    )
    # A lexicon outlives the run, so it never holds the user's kept words.
    name = ("speller", spaced, settings.keep_stopwords)
    return build() if settings.keep else outputs.derived.remember(name, build)
