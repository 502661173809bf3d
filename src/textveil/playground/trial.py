"""Releases one text as `privatize` would, then attacks the result and explains its guarantee."""

import threading
import warnings
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from textveil.auditing.knowledge import Knowledge
from textveil.errors import TextveilError, TextveilWarning
from textveil.explanation.odds import Odds, odds_for
from textveil.explanation.scenario import load_scenario
from textveil.explanation.subject import Strength, from_receipt
from textveil.explanation.tradeoff import WorstCase
from textveil.explanation.wording import verdict
from textveil.mechanisms.crowd import Crowd
from textveil.playground.attacker import CrowdAttacker
from textveil.plumbing.arrays import Ints
from textveil.release.budgets import budget
from textveil.release.offer import Offer
from textveil.release.settings import Options
from textveil.release.texts import privatize
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.tokens import fold, tokenize

Allocation = Literal["even", "protect", "preserve"]
ALLOCATIONS: tuple[Allocation, ...] = ("even", "protect", "preserve")

MAX_CHARACTERS = 2000
TOO_LONG = f"The playground takes up to {MAX_CHARACTERS:,} characters. For more, use textveil privatize."
# The slider's stops: twelve to each power of ten, from 0.01 to 32.
EPSILONS = tuple(float(f"{10 ** (step / 12):.2g}") for step in range(-24, 19))
FIRST_EPSILON = 12.0
EXAMPLE = "Last Monday Maria told her doctor in Leeds that she had lost her job and could not sleep."

# Warnings are caught for the whole process, so one release at a time may catch them.
_CATCHING_WARNINGS = threading.Lock()


@dataclass(frozen=True, repr=False)
class Word:
    original: str
    masked: bool
    epsilon: float
    released: str
    guess: str
    recovered: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class Trial:
    """It holds the original words, so it is as private as the text."""

    private: str
    words: list[Word]
    epsilon_per_word: float
    epsilon_per_text: float
    word_odds: Odds
    text_odds: Odds
    strength: Strength
    verdict: str
    exposed: list[str]
    assumptions: list[str]
    warnings: list[str]

    @property
    def recovered(self) -> int:
        return sum(word.recovered for word in self.words)


class Bench:
    """Lives as long as the server, so it holds public tables only: never a key, a text or a result."""

    def __init__(self, lexicon: Lexicon | Offer) -> None:
        lexicon = lexicon.lexicon if isinstance(lexicon, Offer) else lexicon
        self.lexicon, self.mechanism = lexicon, Crowd()
        self._attacker = CrowdAttacker(self.mechanism, lexicon)
        self._scenario = load_scenario("texts")

    def warm_up(self) -> None:
        """Load all that a first request would otherwise wait for."""
        for allocate in ALLOCATIONS:
            self.trial(f"{EXAMPLE} Qzélx.", FIRST_EPSILON, allocate)

    def trial(self, text: str, epsilon: float, allocate: Allocation = "even") -> Trial:
        """A new release under a new key. An uneven split gives the words `epsilon` on average."""
        if len(text) > MAX_CHARACTERS:
            raise TextveilError(TOO_LONG)
        options = self.options(epsilon, allocate)
        budgets = budget(text, **options).words
        with _CATCHING_WARNINGS, warnings.catch_warnings(record=True) as caught:
            # They describe the text, so they go to its owner and not to the server's terminal.
            warnings.simplefilter("always", TextveilWarning)
            private, receipt = privatize(text, **options)

        released, outputs = self.read(private, len(budgets))
        knowledge = Knowledge(receipt, self.lexicon, self.mechanism)
        knowledge.settle_levels(np.array([len(outputs)]))
        guesses = [self.lexicon.words[word] for word in self._attacker.guess(outputs, knowledge.levels[0])]

        promise, subject = receipt.guarantee, from_receipt(receipt, 1)
        per_word, per_text = promise.epsilon_per_word, promise.epsilon_per_text
        assert per_word is not None and per_text is not None
        return Trial(
            private=private,
            words=[
                Word(paid.word, paid.masked, paid.epsilon or 0.0, shown, guess, guess == fold(paid.word))
                for paid, shown, guess in zip(budgets, released, guesses, strict=True)
            ],
            epsilon_per_word=per_word,
            epsilon_per_text=per_text,
            word_odds=odds_for(WorstCase(per_word), self._scenario, "may-lie", "releases"),
            text_odds=odds_for(WorstCase(per_text), self._scenario, "may-lie", "releases"),
            strength=subject.strength,
            verdict=verdict(subject, self._scenario),
            exposed=promise.exposed,
            assumptions=knowledge.assumptions(),
            warnings=[str(found.message) for found in caught if found.category is TextveilWarning],
        )

    def options(self, epsilon: float, allocate: Allocation = "even") -> Options:
        if not EPSILONS[0] <= epsilon <= EPSILONS[-1]:
            raise TextveilError(f"The playground's ε runs from {EPSILONS[0]:g} to {EPSILONS[-1]:g}.")
        return Options(epsilon=epsilon, allocate=allocate, mechanism=self.mechanism, vectors=self.lexicon)

    def read(self, private: str, count: int) -> tuple[list[str], Ints]:
        """The `count` words of a private text and their ids, from the text alone, as any reader has it."""
        words = tokenize(pl.Series([private]), released=True).flat.to_list()
        ids = np.array([self.lexicon.ids.get(fold(word), -1) for word in words], np.int64)
        if len(ids) != count or ids.min() < 0:
            raise TextveilError("This release does not line up with the original word by word. Try again.")
        return words, ids
