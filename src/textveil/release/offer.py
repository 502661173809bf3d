"""What a service lets its callers ask for: settings whose tables are built already, and bounded work."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, Literal

import polars as pl

from textveil.errors import TextveilError
from textveil.mechanisms.base import Mechanism
from textveil.mechanisms.registry import MECHANISMS, by_name, is_built_in
from textveil.plumbing.arrays import Floats
from textveil.release.run import Run
from textveil.release.settings import Options, Settings
from textveil.release.texts import Release
from textveil.release.together import privatize_each
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.lexicon.unknown_words import prepare_rare_words
from textveil.text.masks import MASKS

MAX_CHARACTERS = 200_000
# cmp and its relatives compare each word with the whole lexicon.
MAX_CHARACTERS_SEARCHED = 10_000
# Every kind of token, so that each table is read: a name, a place, a number, an address, an unknown word.
SAMPLE = "On Monday, Maria told her doctor in Leeds (a@example.org) about 12 sleepless qzélxes."
_SPLITS: tuple[Literal["even", "protect", "preserve"], ...] = ("even", "protect", "preserve")

Texts = Sequence[str | None]


class Offer:
    """Lives as long as the server, so it holds public tables only. The first mechanism is the default.

    `material` has the operator's options that name files and models, which a request can never set.
    """

    def __init__(
        self,
        vectors: str | Lexicon | None = None,
        language: str = "en",
        mechanisms: Sequence[str] = (),
        *,
        parameters: Mapping[str, Any] | None = None,
        material: Options | None = None,
    ) -> None:
        if parameters and len(mechanisms) > 1:
            raise TextveilError("--param goes with a single --mechanism.")
        self._parameters = parameters
        self._offered: dict[str, Mechanism] = {}
        for named in dict.fromkeys(mechanisms or ["crowd"]):
            self._add(by_name(named, parameters))
        self.mechanisms = tuple(self._offered)
        material = material or Options()
        loading: dict[str, Any] = {name: material.get(name) for name in ("encode_words", "device")}
        self.lexicon = (
            vectors if isinstance(vectors, Lexicon) else Lexicon.load(vectors, language=language, **loading)
        )
        # A receipt remarks on vectors of the user's own, so the default ones go unnamed.
        self._material = material | Options(language=self.lexicon.language)
        if vectors:
            self._material |= Options(vectors=self.lexicon, encode_words=False)

    def _add(self, mechanism: Mechanism) -> None:
        name = mechanism.name
        if mechanism.language_model or mechanism.reads == "corpus" or not mechanism.takes_epsilon:
            raise TextveilError(
                f"The service cannot offer {name}, as it needs a language model or has no ε for a text. "
                f"Choose from: {', '.join(MECHANISMS)}, or FILE.py:NAME."
            )
        if name in self._offered and not (is_built_in(mechanism) and is_built_in(self._offered[name])):
            raise TextveilError(f'Two mechanisms are called "{name}". Give your own another `name`.')
        self._offered[name] = mechanism

    def mechanism(self, options: Options) -> Mechanism:
        """A request's word is only looked up here, so it cannot name code."""
        name = str(options.get("mechanism", self.mechanisms[0]))
        if name not in self._offered:
            # The playground shows some of ours that requests cannot choose.
            return by_name(MECHANISMS[name].name, None, options.get("allocate", "even"))
        offered = self._offered[name]
        if is_built_in(offered) and options.get("allocate") == "preserve":
            return by_name(offered.name, self._parameters, "preserve")
        return offered

    def warm_up(self, usual: Options | None = None) -> None:
        """Build every table that a request can need, so that no request writes to the cache.

        The `usual` settings must work with every mechanism.
        """
        prepare_rare_words(self.lexicon)
        usual = usual or Options()
        budget = Options() if "epsilon" in usual or "text_epsilon" in usual else Options(epsilon=12)
        for name in self.mechanisms:
            self.release([[SAMPLE]], usual | budget | Options(mechanism=name))
            for allocate, mask in product(_SPLITS, (None, MASKS)):
                # Not every mechanism takes every split.
                with suppress(TextveilError):
                    self.release(
                        [[SAMPLE]], Options(mechanism=name, allocate=allocate, epsilon=12, mask=mask)
                    )

    def bounded(self) -> list[str]:
        """The mechanisms with a pure bound, which `length` needs."""
        return [
            name
            for name, mechanism in self._offered.items()
            if mechanism.guarantee(mechanism.own_lexicon(self.lexicon), 1).epsilon
        ]

    def load(self, texts: Texts, options: Options) -> float:
        """The request's share of the largest that is allowed. A larger one is refused."""
        mechanism = self.mechanism(options)
        limit = MAX_CHARACTERS_SEARCHED if mechanism.searches_lexicon else MAX_CHARACTERS
        least = options.get("length") or 1
        size = sum(max(len(text or ""), least) for text in texts) * options.get("copies", 1)
        if size > limit:
            raise TextveilError(
                f"With {mechanism.name}, a request takes up to {limit:,} characters, counting every copy. "
                "Split it, or use textveil privatize."
            )
        return size / limit

    def is_quick(self, options: Options) -> bool:
        """Each copy is a pass of its own, listed words need tables, and others' code may take any time."""
        own_lists = options.get("keep") or options.get("hide")
        return options.get("copies", 1) <= 3 and not own_lists and is_built_in(self.mechanism(options))

    def release(self, requests: Sequence[Texts], options: Options) -> list[Release]:
        """A release for each request."""
        return privatize_each(requests, self.settings(options))

    def costs(self, texts: Texts, options: Options) -> Floats:
        """What a ledger charges for each text."""
        return Run(self.settings(options), None).spending([pl.Series(texts, dtype=pl.String)])

    def settings(self, options: Options) -> Settings:
        chosen = options | self._material | Options(mechanism=self.mechanism(options))
        if chosen.get("allocate", "even") == "even":
            chosen.pop("scoring", None)
        return Settings(chosen)
