"""Real queries in; what the engine will see, and its receipt, out. All before the first request."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import polars as pl

from textveil.core.receipt import Output, Promise, Receipt
from textveil.release.run import Run
from textveil.release.settings import Settings
from textveil.release.texts import lines_sha256
from textveil.retrieval.expansion import expand
from textveil.text.lexicon.lexicon import Lexicon
from textveil.version import __version__

_EXPOSED = (
    "Which sent queries belong to one real query.",
    "Who searches and when: the connection, any account, and the time taken to prepare the queries.",
    "Whatever you do next at the engine, such as opening a result or searching again.",
)
_NOTES = (
    "The receipt covers what the engine saw: the sent queries, their order, retries and results.",
    "Rankings, scores and attack results were made from the real queries. They are private and not covered.",
)
_EXPANDED = "Each group opens with its draws ({}). The rest were made from those alone, at no cost."
_ONE_SEARCHER = "The ε for a person is the sum over all queries, as if one person had asked them all."
_LOCAL_WORDS = "Words of the local documents, names among them: the sent queries are made of those."
_HEURISTIC = "{} is a heuristic. It has no ε and no formal guarantee."


@dataclass(frozen=True, repr=False)
class Obfuscated:
    """`sent` has a group for each real query. The rest is what an attacker who read the receipt knows."""

    sent: list[list[str]]
    receipt: Receipt
    drawn: list[str] | None = None
    """The draws of a mechanism, with each query's copies in a run."""
    settings: Settings | None = None
    lexicon: Lexicon | None = None
    footprint: Callable[[str], str] | None = None
    warning: str | None = None


class Heuristic(Protocol):
    name: str

    def parameters(self) -> dict[str, Any]: ...

    def queries(self, query: str, count: int, random: np.random.Generator) -> list[str]:
        """Up to `count` queries to send, and none if there is no fit one."""

    def footprint(self, query: str) -> str:
        """The words that might be sent for a query, by which an attacker can recognise it."""


def by_mechanism(
    queries: Sequence[str], settings: Settings, count: int, depth: int, seed: int | str | None
) -> Obfuscated:
    column, run, copies = pl.Series(queries, dtype=pl.String), Run(settings, seed), settings.copies
    drawn: list[str] = []
    total = 0.0
    for rows in run.slices([column]):
        rewritten = run.rewrite(column[rows], pl.Series(np.arange(rows.start, rows.stop)), "query")
        total += float(run.record([rewritten]).sum())
        drawn += rewritten.texts.to_list()
    # A language model's outputs have no vectors to expand by.
    lexicon = Lexicon.load(language=settings.language) if settings.in_context else run.lexicon
    sent = expand([drawn[first : first + copies] for first in range(0, len(drawn), copies)], count, lexicon)

    receipt = run.receipt(_digest(sent), layout=_layout(count, depth), per_person=total)
    promise = receipt.guarantee
    notes = [*map(_of_queries, promise.notes), *[_EXPANDED.format(copies)] * (count > copies)]
    promise = replace(
        promise,
        # An empty query is refused, so it is no neighbour.
        neighbours=_of_queries(promise.neighbours).replace(", or by none", ""),
        exposed=[*map(_of_queries, promise.exposed), *_EXPOSED],
        notes=[*notes, *[_ONE_SEARCHER] * (promise.epsilon_per_person is not None), *_NOTES],
    )
    receipt = replace(receipt, output=replace(receipt.output, rows=sum(map(len, sent))), guarantee=promise)
    return Obfuscated(sent, receipt, drawn, settings, lexicon, warning=run.unknown_warning())


def by_heuristic(
    queries: Sequence[str], heuristic: Heuristic, count: int, depth: int, seed: int | str | None
) -> Obfuscated:
    random = np.random.default_rng(None if seed is None else list(str(seed).encode()))
    sent = [heuristic.queries(query, count, random) for query in queries]
    receipt = Receipt(
        mechanism={"name": heuristic.name, "parameters": heuristic.parameters(), "version": __version__},
        settings={"epsilon": None, "text_epsilon": None} | _layout(count, depth),
        output=Output(sha256=_digest(sent), rows=sum(map(len, sent)), copies=count, seeded=seed is not None),
        guarantee=Promise(
            kind="none",
            epsilon_per_word=None,
            epsilon_per_text=None,
            epsilon_per_person=None,
            neighbours="None: no two queries are guaranteed to look alike.",
            exposed=[
                "Anything in the queries: no guarantee covers them.",
                "How many queries are sent, and their order, which both depend on the real query.",
                *[_LOCAL_WORDS] * (heuristic.name == "keyquery"),
                *_EXPOSED,
            ],
            notes=[_HEURISTIC.format(heuristic.name), *_NOTES],
        ),
    )
    return Obfuscated(sent, receipt, footprint=heuristic.footprint)


def as_lines(sent: Sequence[Sequence[str]]) -> str:
    """The sent queries in their order, one a line. The receipt holds the hash of this."""
    return "".join(f"{query}\n" for group in sent for query in group)


def _digest(sent: Sequence[Sequence[str]]) -> str:
    return lines_sha256(group for group in sent if group)


def _layout(count: int, depth: int) -> dict[str, Any]:
    return {"search": {"send": int(count), "depth": int(depth)}}


def _of_queries(sentence: str) -> str:
    """A release's receipt speaks of rows and texts, which here are real queries."""
    plural = re.sub(r"\b(?:rows|texts)\b", "queries", sentence)
    return re.sub(r"\b(?:row's text|row|text)\b", "query", plural)
