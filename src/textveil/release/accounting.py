"""Adds up what a release costs, and puts it into the words of the receipt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textveil.core.guarantee import Guarantee, Kind
from textveil.core.receipt import Promise
from textveil.errors import TextveilError
from textveil.mechanisms.registry import BUILT_IN
from textveil.plumbing.arrays import Floats, Ints
from textveil.release.planning import splits_by_reading, text_budgets
from textveil.release.settings import Settings
from textveil.text.lexicon.lexicon import Lexicon

_SEEDED = "The noise came from a seed. Anyone who guesses the seed can replay it, so nothing is guaranteed."
_FOREIGN = "The guarantee is as stated by the user's own mechanism. textveil has not checked it."
_REPEATS = "Text that is repeated in k rows, or released again, costs k times as much."
_READS_TEXT = (
    "The budget was placed by reading the text, so changing one word can cost the whole text's total."
)
_METRIC = (
    "In one draw, two words are told apart by at most a factor of e^(epsilon·d), where d is the {} between "
    "the lexicon words that they map to. The pure bounds are for the two most distant words."
)
_OWN_MATERIAL = (
    "The guarantee assumes that the vectors or model that the user chose were not made from these texts."
)
_MODEL_READS = "A language model read each text, so changing one word can cost the whole text's total."
_CAPPED = "Every text is charged for the cap of {:,} tokens, however short its output is."


@dataclass(frozen=True)
class _Cost:
    """Pure bounds for one copy of one text."""

    guarantee: Guarantee
    word: float
    text: float


class Accountant:
    """The cost of a text depends only on its number of covered words, which the output shows."""

    def __init__(self, settings: Settings, lexicon: Lexicon) -> None:
        self._settings, self._lexicon = settings, lexicon
        self._charged: dict[int, _Cost] = {}
        self._worst_row = 0.0
        self._smallest = self._cost(settings.length or settings.cap or 1)
        if settings.length is not None and self._smallest.guarantee.epsilon is None:
            raise TextveilError(
                f"--length needs a pure bound, and {settings.mechanism.name} has none with these settings."
            )

    def charge(self, covered: Sequence[Ints]) -> Floats:
        """Record some rows, given the covered words of each text column. Returns each row's total."""
        totals = np.zeros(len(covered[0]))
        for column in covered:
            counts, rows = np.unique(column, return_inverse=True)
            for count in set(counts.tolist()) - self._charged.keys() - {0}:
                self._charged[count] = self._cost(count)
            costs = [self._charged[count].text if count else 0.0 for count in counts.tolist()]
            totals += np.array(costs)[rows]
        totals *= self._settings.copies
        self._worst_row = max(self._worst_row, totals.max(initial=0))
        return totals

    def charged(self) -> tuple[list[int], float]:
        """The different word counts so far, and the worst row's total."""
        return sorted(self._charged), float(self._worst_row)

    def absorb(self, counts: Sequence[int], worst_row: float) -> None:
        self._charged |= {count: self._cost(count) for count in counts if count not in self._charged}
        self._worst_row = max(self._worst_row, worst_row)

    def promise(
        self, *, seeded: bool, exposed: Sequence[str] = (), per_person: float | None = None
    ) -> Promise:
        settings = self._settings
        costs = [self._charged[count] for count in sorted(self._charged)] or [self._smallest]
        guarantees = [cost.guarantee for cost in costs]
        bounded = not seeded and all(guarantee.epsilon is not None for guarantee in guarantees)
        notes = [note for guarantee in guarantees for note in guarantee.notes]
        notes += [_FOREIGN] * (type(settings.mechanism) not in BUILT_IN.values())
        notes += [_OWN_MATERIAL] * settings.brings_own_material
        notes += [_MODEL_READS] * bool(settings.in_context)
        notes += [_CAPPED.format(settings.cap)] if settings.cap else []
        notes += [_READS_TEXT] * (bounded and settings.allocate != "even") + [_REPEATS] * bounded
        if settings.allocate == "even":
            notes[:0] = [_METRIC.format(each.metric) for each in guarantees if each.kind == "metric"]
        kind = "none" if seeded else self._kind(guarantees)
        exposed = [
            *self._exposed_shape(),
            *exposed,
            *(item for guarantee in guarantees for item in guarantee.exposed),
        ]
        exposed += ["Anything in the texts: no guarantee covers them."] * (kind == "none")
        return Promise(
            kind=kind,
            epsilon_per_word=_tidy(max(cost.word for cost in costs) * settings.copies) if bounded else None,
            epsilon_per_text=_tidy(self._worst_row) if bounded else None,
            epsilon_per_person=_tidy(per_person) if bounded and per_person is not None else None,
            neighbours=self._neighbours(),
            exposed=list(dict.fromkeys(exposed)),
            notes=[_SEEDED] if seeded else list(dict.fromkeys(notes)),
        )

    def _cost(self, count: int) -> _Cost:
        settings = self._settings
        total = float(text_budgets(settings, np.array([count]))[0])
        if splits_by_reading(settings):
            guarantee = settings.mechanism.split_guarantee(self._lexicon, total)
            return _Cost(guarantee, guarantee.epsilon or 0, guarantee.epsilon or 0)
        guarantee = settings.mechanism.guarantee(self._lexicon, settings.epsilon or total / count)
        word = guarantee.epsilon or 0
        alone = settings.allocate == "even" and not settings.in_context
        return _Cost(guarantee, word if alone else word * count, word * count)

    def _kind(self, guarantees: list[Guarantee]) -> Kind:
        order: list[Kind] = ["pure", "metric", "partial", "none"]
        kinds = [guarantee.kind for guarantee in guarantees]
        if self._settings.allocate != "even":
            # Choosing words by reading the text keeps a pure bound, but not a metric one.
            kinds = ["pure" if kind == "metric" else kind for kind in kinds]
        return max([*kinds, "partial"] if self._settings.keeps_words else kinds, key=order.index)

    def _neighbours(self) -> str:
        if self._settings.length is not None:
            return "One row's text is replaced by any other text, of any length, or by none."
        if self._settings.cap:
            return "One row's text, if it is not empty, is replaced by any other such text, of any length."
        same = (
            "the same number of words"
            + ", and the same kept words in the same places" * self._settings.keeps_words
        )
        return (
            f"One row's text is replaced by any other text with {same}. A punctuation mark counts as a word."
        )

    def _exposed_shape(self) -> list[str]:
        settings = self._settings
        exposed = ["That each row is present, and the order of the rows."]
        if settings.cap:
            exposed.append("Which texts are empty or missing.")
        elif settings.length is None:
            exposed.append("Each text's word count, and which texts are empty or missing.")
        if settings.keep_stopwords:
            exposed.append("Kept stop words and their positions, including negations and pronouns.")
        if settings.keep:
            exposed.append(f"Kept words from the user's list of {len(settings.keep):,}, and their positions.")
        return exposed


def for_ledger(costs: Floats, promise: Promise) -> Floats:
    """Infinite without a pure bound. A partial guarantee's figure leaves some of the text out."""
    bounded = promise.kind in ("pure", "metric") and promise.epsilon_per_text is not None
    return costs if bounded else np.full(len(costs), np.inf)


def _tidy(epsilon: float) -> float:
    """Drops the noise of floating-point sums, so that seven shares of 60 add up to 60."""
    return float(f"{epsilon:.12g}")
