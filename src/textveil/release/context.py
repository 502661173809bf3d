"""Runs a mechanism that reads whole texts: what its model is shown, and what goes on the receipt."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from textveil.core.noise import Noise
from textveil.mechanisms.context import ContextMechanism, Passage
from textveil.plumbing import models
from textveil.plumbing.arrays import Ints, starts
from textveil.plumbing.progress import progress
from textveil.release.planning import Plan, text_budgets
from textveil.release.settings import Settings


class InContext:
    def __init__(self, settings: Settings, mechanism: ContextMechanism) -> None:
        self._settings, self._mechanism = settings, mechanism
        self._rewriter = mechanism._load(settings.language, settings.device)
        self.vocabulary = self._rewriter.vocabulary
        # Only the scorers need word vectors.
        self.lexicon = self.vocabulary if settings.allocate == "even" else settings.load_lexicon()

    def describe(self) -> dict[str, Any]:
        model = os.fspath(self._mechanism.model)
        words = {"language": self.vocabulary.language, "words": len(self.vocabulary)}
        return {
            "model": {"source": models.public_name(model), "sha256": models.weights_sha256(model)},
            "clipping": self._rewriter.clipping._asdict(),
            "outputs": words | {"sha256": self.vocabulary.sha256},
        }

    def draw(self, plan: Plan, noises: Sequence[Noise]) -> list[tuple[Ints, Ints]]:
        """For each copy, the output words end to end, and how many each text has."""
        passages = self._passages(plan, noises)
        with progress("Rewriting", len(passages)) as report:
            rewritten = self._rewriter.rewrite(passages, report)
        copies = []
        for copy in range(len(noises)):
            drawn = np.concatenate([np.empty(0, np.int64), *(text[copy] for text in rewritten)])
            if self._settings.cap:
                lengths = np.zeros_like(plan.covered)
                lengths[plan.covered > 0] = [len(text[copy]) for text in rewritten]
                copies.append((drawn, lengths))
            else:
                # The ids of kept words count on past the last output word.
                words = plan.mapped.words - len(self.lexicon) + len(self.vocabulary)
                words[~plan.mapped.kept] = drawn
                copies.append((words, plan.lengths))
        return copies

    def _passages(self, plan: Plan, noises: Sequence[Noise]) -> list[Passage]:
        """The texts that have something to draw."""
        words, cap = plan.tokens.flat.to_list(), self._settings.cap
        for place in np.flatnonzero(plan.mapped.masked).tolist():
            words[place] = self.lexicon.words[plan.mapped.words[place]]
        firsts, first_draws = starts(plan.lengths), starts(plan.covered)
        totals = text_budgets(self._settings, plan.covered)
        passages = []
        for row in np.flatnonzero(plan.covered):
            own = slice(firsts[row], firsts[row] + plan.lengths[row])
            draws = np.arange(plan.covered[row]) + first_draws[row]
            paid = np.flatnonzero(~plan.mapped.kept[own])
            epsilon = np.full(cap, totals[row] / cap) if cap else plan.epsilon[own][paid]
            passages.append(Passage(words[own], paid, epsilon, [noise[draws] for noise in noises]))
        return passages
