"""The public choices of one search: the obfuscator, how many queries it sends, and how deep they go."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import cast

from textveil.core.guarantee import checked_epsilon
from textveil.errors import TextveilError, TextveilWarning
from textveil.mechanisms.context import ContextMechanism
from textveil.mechanisms.registry import by_name
from textveil.mechanisms.wordnet import WordNet
from textveil.plumbing.checks import check_count
from textveil.release.settings import MAX_COPIES, Options, Settings
from textveil.retrieval.keyquery import Keyqueries
from textveil.retrieval.obfuscation import Heuristic, Obfuscated, by_heuristic, by_mechanism
from textveil.retrieval.scrambling import Scrambler
from textveil.text.lexicon.languages import checked_language

# Faggioli and Ferro (2024).
PUBLISHED_COUNT, PUBLISHED_DEPTH = 20, 100
MAX_DEPTH = 10_000
# A pool of 2,000 finds much of a small collection by chance, so by default it may hold this share of one.
_POOL_SHARE, _LEAST_DEPTH = 0.1, 5
_SWEEP_FACTORS, _SWEEP_COUNTS, _MAX_SWEEP = (2 / 3, 5 / 6, 1, 4 / 3), (1, 5, 20), 12
_BUDGETS = ("epsilon", "text_epsilon")
_NO_EPSILON = (
    "Choose a budget. For queries we recommend --epsilon 10 --length 1 --allocate preserve --send 100 "
    "--depth 100, and --encode-words if you have the neural extra. It sends one privatised word and its "
    "neighbours. --epsilon 12 alone privatises every word, and an engine can usually recognise the query."
)


class Protocol:
    def __init__(
        self, options: Options, send: int | None, depth: int | None, local_docs: Mapping[str, str] | None
    ) -> None:
        if unknown := sorted(options.keys() - Options.__optional_keys__):
            raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
        self._options, self._depth = options, depth
        self.language = checked_language(
            options.get("language", getattr(options.get("vectors"), "language", "en"))
        )
        self._heuristic = self._find_heuristic(local_docs)
        if not self._heuristic and all(options.get(name) is None for name in _BUDGETS):
            raise TextveilError(_NO_EPSILON)
        self._settings = None if self._heuristic else self._release_settings(options)
        copies = self._settings.copies if self._settings else 1
        self.count = max(PUBLISHED_COUNT, copies) if send is None else send
        check_count("send", self.count, 1, MAX_COPIES)
        if self.count < copies:
            raise TextveilError("--send must be at least --copies: a copy that is not sent wastes budget.")
        if depth is not None:
            check_count("depth", depth, 1, MAX_DEPTH)

    def depth(self, collection_size: int | None) -> int:
        if self._depth or not collection_size:
            return self._depth or PUBLISHED_DEPTH
        return min(max(int(_POOL_SHARE * collection_size / self.count), _LEAST_DEPTH), PUBLISHED_DEPTH)

    def obfuscate(self, queries: Sequence[str], depth: int, seed: int | str | None) -> Obfuscated:
        return self._obfuscate(queries, self._settings, self.count, depth, seed)

    def grid(
        self, epsilons: Sequence[float] | None, counts: Sequence[int] | None
    ) -> list[tuple[Settings | None, int]]:
        """The settings of a frontier: for each ε and N, one draw expanded to N, and N draws."""
        counts = _SWEEP_COUNTS if counts is None else counts
        if not 0 < len(counts) <= _MAX_SWEEP or not (epsilons is None or 0 < len(epsilons) <= _MAX_SWEEP):
            raise TextveilError(f"--epsilons and --counts each take from 1 to {_MAX_SWEEP} values.")
        for count in counts:
            check_count("counts", count, 1, MAX_COPIES)
        if self._settings is None:
            return [(None, count) for count in sorted(set(counts))]
        name = "epsilon" if self._settings.epsilon else "text_epsilon"
        if epsilons is None:
            epsilons = [float(f"{getattr(self._settings, name) * factor:.6g}") for factor in _SWEEP_FACTORS]
        return [
            (self._release_settings(cast(Options, {**self._options, name: epsilon, "copies": copies})), count)
            for epsilon in sorted(set(map(checked_epsilon, epsilons)))
            for count in sorted(set(counts))
            for copies in sorted({1, count})
        ]

    def trials(
        self,
        grid: list[tuple[Settings | None, int]],
        queries: Sequence[str],
        depth: int,
        seed: int | str | None,
    ) -> Iterator[Obfuscated]:
        return (self._obfuscate(queries, settings, count, depth, seed) for settings, count in grid)

    def _obfuscate(
        self,
        queries: Sequence[str],
        settings: Settings | None,
        count: int,
        depth: int,
        seed: int | str | None,
    ) -> Obfuscated:
        if settings:
            return by_mechanism(queries, settings, count, depth, seed)
        assert self._heuristic
        return by_heuristic(queries, self._heuristic, count, depth, seed)

    def _find_heuristic(self, local_docs: Mapping[str, str] | None) -> Heuristic | None:
        mechanism = self._options.get("mechanism", "crowd")
        keyquery = is_keyquery(mechanism)
        if keyquery != (local_docs is not None):
            raise TextveilError(
                "--mechanism keyquery and --local-docs, a small corpus of your own, go together."
            )
        if isinstance(mechanism, str) and not keyquery:
            mechanism = by_name(mechanism)
        if not keyquery and not isinstance(mechanism, WordNet):
            return None
        name = "keyquery" if keyquery else "wordnet"
        given = {key for key, value in self._options.items() if value and value != "even"}
        if unused := sorted(given - {"mechanism", "language", "device", *_BUDGETS}):
            raise TextveilError(f"--{unused[0].replace('_', '-')} does not apply to a search with {name}.")
        if given.intersection(_BUDGETS):
            warnings.warn(f"{name} is a heuristic with no ε, so the budget is ignored.", TextveilWarning, 4)
        if isinstance(mechanism, WordNet):
            return Scrambler(mechanism, self.language)
        return Keyqueries(local_docs or {}, self.language)

    @staticmethod
    def _release_settings(options: Options) -> Settings:
        """A release refuses a device that it has no use for, but here the engine or re-ranker may need it."""
        mechanism, scoring = options.get("mechanism", "crowd"), options.get("scoring")
        mechanism = by_name(mechanism) if isinstance(mechanism, str) else mechanism
        neural = (
            isinstance(mechanism, ContextMechanism)
            or options.get("encode_words")
            or (scoring and scoring.neural)
        )
        return Settings(options if neural else options | Options(device=None))


def is_keyquery(mechanism: object) -> bool:
    return isinstance(mechanism, str) and mechanism.strip().lower() == "keyquery"
