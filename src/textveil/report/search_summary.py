"""A search in a few lines for the terminal, and the table rows that its page shares."""

import re
from collections.abc import Iterator
from typing import Any

from textveil.report.terminal import Table, grid
from textveil.retrieval.result import Answer, Search

QUALITY_HEADS = ("nDCG@10", "P@5", "Pool recall", "Pool", "Of the collection")
ATTACK_HEADS = ("P@1", "R@10", "MRR")
# Documents come from an untrusted engine, and these characters could command a terminal.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_QUERIES_SHOWN = 3


def summarise(found: Search) -> str:
    alone = len(found.answers) == 1
    lines = [overview(found)]
    for answer in found.answers[:_QUERIES_SHOWN]:
        lines += ["", *_answer(answer, 20 if alone else 3, 10 if alone else 3)]
    if (more := len(found.answers) - _QUERIES_SHOWN) > 0:
        lines += ["", f"And {more:,} more. --seen, --run and --json give them all."]
    if found.quality:
        lines += ["", grid(Table(["Quality (private)", *QUALITY_HEADS], quality_rows(found)))]
    if attack := found.attack:
        title = f"Attack among {attack['candidates']:,} queries (private)"
        lines += ["", grid(Table([title, *ATTACK_HEADS], attack_rows(found)))]
    if found.frontier:
        heads = ["Frontier (private)", "nDCG@10", "Of the collection", "Best attack's P@1"]
        lines += ["", grid(Table(heads, frontier_rows(found)))]
    return "\n".join(lines)


def overview(found: Search) -> str:
    count, settings = len(found.answers), found.settings
    pool = sum(answer.pool_size for answer in found.answers) / count
    share = f", {pool / settings['documents']:.1%} of the collection" if settings["documents"] else ""
    return (
        f"Obfuscated queries sent: {found.receipt.output.rows:,}, for {count:,} real "
        f"{'one' if count == 1 else 'ones'}, at depth {settings['depth']:,}. "
        f"Documents in a pool: {pool:,.0f}{share}."
    )


def quality_rows(found: Search) -> list[list[str]]:
    rows = {"This search": found.quality, "No privacy": found.baseline, "Unrelated queries": found.unrelated}
    return [
        [
            name,
            *(f"{row[key]:.3f}" for key in ("ndcg_at_10", "p_at_5", "recall")),
            f"{row['pool_size']:,.0f}",
            _share(row["pool_share"]),
        ]
        for name, row in rows.items()
        if row
    ]


def attack_rows(found: Search) -> list[list[str]]:
    methods: dict[str, Any] = found.attack["methods"] if found.attack else {}
    return [
        [name.replace("_", " "), _share(row["p_at_1"]), _share(row["recall_at_10"]), f"{row['mrr']:.3f}"]
        for name, row in methods.items()
    ]


def frontier_rows(found: Search) -> list[list[str]]:
    return [
        [
            series_name(point)
            if point["epsilon"] is None
            else f"ε {point['epsilon']:g}, {series_name(point)}",
            f"{point['ndcg_at_10']:.3f}",
            _share(point["pool_share"]),
            _share(point["attack"]["p_at_1"]),
        ]
        for point in found.frontier
    ]


def series_name(point: dict[str, Any]) -> str:
    if point["epsilon"] is None:
        return f"up to {point['send']} sent"
    if point["copies"] < point["send"]:
        return f"1 draw expanded to {point['send']}"
    return "1 draw" if point["copies"] == 1 else f"{point['copies']} draws"


def excerpt(text: str, width: int) -> str:
    plain = " ".join(_CONTROLS.sub(" ", text[: 4 * width]).split())
    return plain if len(plain) <= width else plain[: width - 1] + "…"


def _answer(answer: Answer, sent: int, ranked: int) -> Iterator[str]:
    yield f"Query {excerpt(answer.id, 40)}. The engine saw:" + " nothing." * (not answer.sent)
    yield from (f"  {excerpt(query, 200)}" for query in answer.sent[:sent])
    if len(answer.sent) > sent:
        yield f"  and {len(answer.sent) - sent:,} more"
    yield "Ranked here against the real query (private):" + " no document of the pool matches." * (
        not answer.ranking
    )
    for rank, hit in enumerate(answer.ranking[:ranked], 1):
        yield f"{rank:4}. {excerpt(hit.id, 60)}  {excerpt(hit.text, 80)}"


def _share(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.1%}"
