"""Which scorers judge how informative a word is, and how much each counts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from textveil.errors import TextveilError

SCORERS = ("information", "part-of-speech", "entity", "sentence-difference", "word-importance")
# Lee (2024). NN is a noun, PR a pronoun, VB a verb, CD a number, JJ an adjective, RB an adverb.
POS_WEIGHTS = {"NN": 15.0, "PR": 14.0, "VB": 8.0, "CD": 6.0, "JJ": 3.7, "RB": 3.4, "other": 0.1}

Scorer = Callable[[list[str]], Sequence[float]]


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """`weights` maps a scorer's name to its weight: 1 by default, and 0 switches it off.

    `scorers` adds your own by name. Each takes one text's tokens and returns a score of at least 0
    for each. It must read nothing private except that text. `neural` uses a sentence encoder and a
    named-entity model in place of the fast forms.
    """

    weights: Mapping[str, float] = field(default_factory=dict)
    pos_weights: Mapping[str, float] = field(default_factory=dict)
    scorers: Mapping[str, Scorer] = field(default_factory=dict)
    neural: bool = False

    def __post_init__(self) -> None:
        _check_weights("scorer", self.weights, [*SCORERS, *self.scorers])
        _check_weights("part of speech", self.pos_weights, list(POS_WEIGHTS))
        if not self.active_weights():
            raise TextveilError("Every scorer is switched off. Give at least one a positive weight.")

    def active_weights(self) -> dict[str, float]:
        weights = {name: float(self.weights.get(name, 1)) for name in (*SCORERS, *self.scorers)}
        return {name: weight for name, weight in weights.items() if weight > 0}

    def describe(self) -> dict[str, Any]:
        pos_weights = {tag: float(self.pos_weights.get(tag, usual)) for tag, usual in POS_WEIGHTS.items()}
        return {"weights": self.active_weights(), "pos_weights": pos_weights, "neural": self.neural}


def _check_weights(kind: str, weights: Mapping[str, float], names: list[str]) -> None:
    for name, weight in weights.items():
        if name not in names:
            raise TextveilError(f"There is no {kind} called {name}. Choose from: {', '.join(names)}.")
        if not isinstance(weight, Real) or not 0 <= weight <= 1e9:
            raise TextveilError(f"The weight of {name} must be a number from 0 to 1e9.")
