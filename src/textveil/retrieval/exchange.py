"""All contact with the engine. Nothing here is given a real query, so nothing it does can depend on one."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from numbers import Integral

from textveil.errors import TextveilError
from textveil.plumbing.progress import progress
from textveil.retrieval.engines import Engine, Hit, LocalEngine

# Seconds before the second and the third try.
_PAUSES = (0.5, 2.0)
_FAILURES_IN_A_ROW = 3
_SHAPE = "The engine's search method must return pairs of a document's id and its text."

Pool = dict[str, str]


class EngineError(TextveilError):
    """The exchange stopped after the engine had seen some queries."""


@dataclass(repr=False)
class Replies:
    """For each group of sent queries, the documents returned, and how many failed or found nothing."""

    pools: list[Pool] = field(default_factory=list)
    failed: list[int] = field(default_factory=list)
    empty: list[int] = field(default_factory=list)
    errors: set[str] = field(default_factory=set)
    asked: int = 0


def exchange(
    engine: Engine, groups: Sequence[Sequence[str]], depth: int, into: Replies | None = None
) -> Replies:
    """Send every query of every group, in order. A few failures leave gaps. A dead engine stops the run,
    and `into` then tells how far it got."""
    replies, in_a_row = into or Replies(), 0
    patience = min(_FAILURES_IN_A_ROW, sum(map(len, groups)))
    if isinstance(engine, LocalEngine):
        engine.expect(query for group in groups for query in group)
    with progress("Searching", len(groups)) as report:
        for done, group in enumerate(groups, 1):
            answers = []
            for query in group:
                replies.asked += 1
                hits = _ask(engine, query, depth, replies.errors)
                in_a_row = in_a_row + 1 if hits is None else 0
                if in_a_row == patience:
                    raise EngineError(
                        f"The engine failed on {in_a_row} in a row of the obfuscated queries, each tried "
                        f"{len(_PAUSES) + 1} times ({', '.join(sorted(replies.errors))})."
                    )
                answers.append(hits)
            replies.pools.append(_pooled([hits for hits in answers if hits]))
            replies.failed.append(answers.count(None))
            replies.empty.append(answers.count([]))
            report(done)
    return replies


def _ask(engine: Engine, query: str, depth: int, errors: set[str]) -> list[Hit] | None:
    """A retry repeats the same query: a new draw would cost more budget."""
    if isinstance(engine, LocalEngine):
        return engine.search(query, depth)
    for pause in (0, *_PAUSES):
        if pause:
            time.sleep(pause)
        try:
            # Taken at once, so that a lazy engine fetches nothing later.
            found = engine.search(query, depth)
            items = list(islice(found.items() if isinstance(found, Mapping) else found or (), depth))
        except Exception as error:
            # A service's message may hold its address or a token.
            errors.add(type(error).__name__)
        else:
            return [_checked(item) for item in items]
    return None


def _checked(hit: object) -> Hit:
    match hit:
        case [str() | Integral() as name, str() as text] if name != "":
            return _valid(str(name)), _valid(text)
    raise EngineError(_SHAPE)


def _valid(text: str) -> str:
    """JSON from a service can hold lone surrogates, which could not be printed or saved."""
    return text.encode(errors="replace").decode()


def _pooled(answers: Sequence[Sequence[Hit]]) -> Pool:
    """Each answer's first hit, then each one's second, and so on."""
    return dict(hit for rank in zip_longest(*answers) for hit in rank if hit)
