"""One release: the only object that holds a key. It must not outlive the call that made it."""

import json
from collections.abc import Iterator, Sequence
from copy import copy as shallow_copy
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl

from textveil.core.noise import Noise, new_key
from textveil.core.receipt import Output, Receipt
from textveil.mechanisms.base import perturb
from textveil.plumbing.arrays import Floats, Ints
from textveil.release.accounting import Accountant, for_ledger
from textveil.release.context import InContext
from textveil.release.planning import Plan, Planner
from textveil.release.settings import Settings
from textveil.text.spelling import Speller
from textveil.version import __version__

_UNKNOWN_SHARE_TO_WARN = 0.2
_BYTES_PER_WORD = 5
_SCORED_BATCH_WORDS = 200_000


@dataclass(frozen=True, repr=False)
class Rewritten:
    """One column of some rows, with each row's copies in a run. The counts are private."""

    texts: pl.Series
    covered: Ints
    words: int
    unknown: int


@dataclass(frozen=True, repr=False)
class Tally:
    """What a run has recorded, as plain numbers, for another process to go on from. It is private."""

    rows: int
    words: int
    unknown: int
    lengths: list[int]
    """Each number of covered words that some text had."""
    worst_row: float


class Run:
    def __init__(self, settings: Settings, seed: int | str | None, key: bytes | None = None) -> None:
        """A `key` continues a release that began elsewhere, on the same input: `new_key(seed)` made it."""
        self.settings = settings
        self._model = InContext(settings, settings.in_context) if settings.in_context else None
        self.lexicon = self._model.lexicon if self._model else settings.load_lexicon()
        self._accountant = Accountant(settings, self.lexicon)
        self._planner = Planner(settings, self.lexicon)
        outputs = self._model.vocabulary if self._model else self.lexicon
        spellings, ids = outputs.spellings, outputs.ids
        kept = [spellings[ids[word]] if word in ids else word for word in self._planner.mapper.kept_words]
        spaced = settings.length is not None
        build = partial(Speller, spellings + kept if kept else spellings, spaced=spaced)
        # A lexicon outlives the run, so it never holds the user's kept words.
        name = ("speller", spaced, settings.keep_stopwords)
        self._spell = build() if settings.keep else outputs.derived.remember(name, build)
        self._key, self._seeded = key or new_key(seed), seed is not None
        self.context = json.dumps([self._describe_mechanism(), settings.describe()], sort_keys=True)
        self.rows = self._words = self._unknown = 0

    def another(self) -> "Run":
        """A new release under a new key. It shares this one's tables, and the tokens seen so far."""
        other = shallow_copy(self)
        other._key, other._seeded = new_key(), False
        other._accountant = Accountant(self.settings, self.lexicon)
        other.rows = other._words = other._unknown = 0
        return other

    def slices(self, columns: Sequence[pl.Series]) -> Iterator[slice]:
        """Cuts rows into pieces that the mechanism handles in a moment and in little memory."""
        sizes = sum(column.str.len_bytes().fill_null(0).to_numpy().astype(np.int64) for column in columns)
        words = (sizes // _BYTES_PER_WORD + (self.settings.length or 1)) * self.settings.copies
        # Scoring holds several arrays and a string for each word.
        limit = np.inf if self.settings.allocate == "even" else _SCORED_BATCH_WORDS
        piece = np.cumsum(words) // min(self.settings.mechanism.batch_words, limit)
        cuts = [0, *(np.flatnonzero(np.diff(piece)) + 1).tolist(), len(piece)]
        return map(slice, cuts, cuts[1:])

    def rewrite(self, texts: pl.Series, identities: pl.Series, column: str) -> Rewritten:
        """Safe to call from several threads. No two rows of a run may have the same identity."""
        plan = self._planner(texts)
        identities = identities.cast(pl.String)
        # The identity's length keeps it apart from the text.
        filled = texts.fill_null("") if texts.has_nulls() else texts
        rows = identities.str.len_bytes().cast(pl.String) + ":" + identities + filled
        messages = rows.cast(pl.Binary).to_list()
        noises = (self.noise(plan.covered, messages, column, copy) for copy in range(self.settings.copies))
        if self._model:
            copies = [self._spell(*drawn) for drawn in self._model.draw(plan, list(noises))]
        else:
            copies = [self._draw(plan, noise) for noise in noises]
        if self.settings.length is None and texts.has_nulls():
            copies = [
                copy.zip_with(texts.is_not_null(), pl.Series([None], dtype=pl.String)) for copy in copies
            ]
        by_row = np.arange(len(texts) * len(copies)).reshape(len(copies), -1).T.reshape(-1)
        private = copies[0] if len(copies) == 1 else pl.concat(copies).gather(by_row)
        return Rewritten(private, plan.covered, len(plan.epsilon), int(np.count_nonzero(plan.mapped.unknown)))

    def record(self, columns: Sequence[Rewritten]) -> Floats:
        """Charge for rows that go into the output. Returns each row's cost."""
        self.rows += len(columns[0].covered)
        self._words += sum(column.words for column in columns)
        self._unknown += sum(column.unknown for column in columns)
        return self._accountant.charge([column.covered for column in columns])

    def spending(self, columns: Sequence[pl.Series]) -> Floats:
        """What a ledger charges for each row, ahead of its release: its pure ε, or infinity without one."""
        costs = self._forecast.charge([self._planner.covered(texts) for texts in columns])
        return for_ledger(costs, self._forecast.promise(seeded=self._seeded))

    @cached_property
    def _forecast(self) -> Accountant:
        return Accountant(self.settings, self.lexicon)

    def tally(self) -> Tally:
        return Tally(self.rows, self._words, self._unknown, *self._accountant.charged())

    def absorb(self, tally: Tally) -> None:
        """Record the rows that another process of this release has recorded."""
        self.rows += tally.rows
        self._words += tally.words
        self._unknown += tally.unknown
        self._accountant.absorb(tally.lengths, tally.worst_row)

    def receipt(
        self,
        sha256: str,
        *,
        layout: dict[str, Any] | None = None,
        exposed: Sequence[str] = (),
        per_person: float | None = None,
    ) -> Receipt:
        copies = int(self.settings.copies)
        return Receipt(
            mechanism=self._describe_mechanism(),
            settings=self.settings.describe() | (layout or {}),
            output=Output(sha256=sha256, rows=self.rows * copies, copies=copies, seeded=self._seeded),
            guarantee=self._accountant.promise(seeded=self._seeded, exposed=exposed, per_person=per_person),
        )

    def unknown_warning(self) -> str | None:
        """A statistic of the private input: for the terminal, never for the receipt."""
        if self._model or self._unknown <= _UNKNOWN_SHARE_TO_WARN * self._words or self._words < 10:
            return None
        return (
            f"{self._unknown / self._words:.0%} of the words are unknown to the lexicon. They are protected, "
            "but their meaning is mostly lost. Check --language and --vectors."
        )

    def noise(self, covered: Ints, messages: list[bytes], column: str, copy: int) -> Noise:
        context = json.dumps([self.context, column, copy]).encode()
        return Noise.for_rows(self._key, context, messages, covered)

    def _draw(self, plan: Plan, noise: Noise) -> pl.Series:
        words, mechanism = plan.mapped.words, self.settings.mechanism
        if self.settings.keeps_words:
            paid = ~plan.mapped.kept
            outputs = words.copy()
            outputs[paid] = perturb(mechanism, self.lexicon, words[paid], plan.epsilon[paid], noise)
        else:
            outputs = perturb(mechanism, self.lexicon, words, plan.epsilon, noise)
        return self._spell(outputs, plan.lengths)

    def _describe_mechanism(self) -> dict[str, Any]:
        mechanism, lexicon = self.settings.mechanism, self.lexicon
        common = {
            "name": mechanism.name,
            "parameters": json.loads(json.dumps(mechanism.parameters(), default=_plain)),
            "version": __version__,
        }
        if self._model:
            return common | self._model.describe()
        return common | {
            "lexicon": {
                "source": lexicon.source,
                "language": lexicon.language,
                "words": len(lexicon),
                "sha256": lexicon.sha256,
            },
        }


def _plain(value: object) -> object:
    """A parameter that JSON lacks is named by its type: its contents need not be public."""
    return value.item() if isinstance(value, np.generic) else f"<{type(value).__name__}>"
