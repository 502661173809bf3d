"""The contract of a word-level mechanism."""

from abc import ABC, abstractmethod
from dataclasses import fields, is_dataclass
from typing import Any, ClassVar

import numpy as np

from textveil.core.guarantee import Guarantee
from textveil.core.noise import Noise
from textveil.errors import TextveilError
from textveil.mechanisms.prior import Prior
from textveil.plumbing.arrays import Floats, Ints
from textveil.text.lexicon.lexicon import Lexicon

NO_SPLIT_GUARANTEE = Guarantee(
    "none",
    notes=("This mechanism loses its guarantee when the split of the budget reads the text.",),
)


class Mechanism(ABC):
    """Replaces each word of a batch by a random word of the lexicon, independently of the others.

    To write your own, subclass this as a frozen dataclass whose fields are its public parameters,
    and implement `sample`. Until you override `guarantee`, receipts promise nothing.
    """

    name: ClassVar[str] = "custom"
    # About how many words `sample` gets at once, and whether several threads may call it together.
    batch_words: ClassVar[int] = 100_000
    threaded: ClassVar[bool] = False
    # Parameters that replace the usual defaults when it is chosen by name for `allocate="preserve"`.
    _preserving_defaults: ClassVar[dict[str, Any]] = {}

    @abstractmethod
    def sample(self, lexicon: Lexicon, words: Ints, epsilon: Floats, noise: Noise) -> Ints:
        """One output id for each id in `words`, each with its own positive ε and its own noise stream."""

    def guarantee(self, lexicon: Lexicon, epsilon: float) -> Guarantee:
        """The promise for one word, at an ε that was fixed without reading the text."""
        return Guarantee("none", notes=("This mechanism states no guarantee.",))

    def split_guarantee(self, lexicon: Lexicon, total: float) -> Guarantee:
        """The promise for a whole text, when `total` was split over its words by reading them."""
        return NO_SPLIT_GUARANTEE

    def channel(self, lexicon: Lexicon, words: Ints, epsilon: float) -> Floats | None:
        """P(output | word), a row for each of `words`, or None if there is no closed form."""
        return None

    def sample_blind(self, lexicon: Lexicon, noise: Noise) -> Ints:
        """The output for words whose budget is zero. It cannot read them."""
        return Prior.of(lexicon, 1.0).sample(noise)

    def parameters(self) -> dict[str, Any]:
        """The settings that go on the receipt."""
        if not is_dataclass(self):
            return {}
        return {field.name.rstrip("_"): getattr(self, field.name) for field in fields(self)}


def perturb(mechanism: Mechanism, lexicon: Lexicon, words: Ints, epsilon: Floats, noise: Noise) -> Ints:
    """Run a mechanism on words of which some may have no budget, and check what it returns."""
    paid = epsilon > 0
    if paid.all() and len(words):
        return _checked(mechanism.sample(lexicon, words, epsilon, noise), len(words), lexicon)
    outputs = np.empty(len(words), np.int64)
    if paid.any():
        outputs[paid] = perturb(mechanism, lexicon, words[paid], epsilon[paid], noise[paid])
    if not paid.all():
        outputs[~paid] = _checked(mechanism.sample_blind(lexicon, noise[~paid]), int((~paid).sum()), lexicon)
    return outputs


def _checked(outputs: object, count: int, lexicon: Lexicon) -> Ints:
    ids = np.asarray(outputs)
    if ids.shape != (count,) or ids.dtype.kind not in "iu" or ids.min() < 0 or ids.max() >= len(lexicon):
        raise TextveilError("The mechanism must return one id of the lexicon for each word.")
    return ids.astype(np.int64, copy=False)
