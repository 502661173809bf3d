"""A search in a few lines for the terminal, and the table rows that its page shares."""

import re
from collections.abc import Iterator
from typing import Any

from textveil.plumbing.chances import percent
from textveil.report.terminal import Table, grid, wrap
from textveil.retrieval.protocol import RECOMMENDED_EPSILON
from textveil.retrieval.result import Answer, Search

RECOMMENDED_CURVE = "recommended: one word"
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
    for table in (quality_table(found), attack_table(found), frontier_table(found)):
        lines += ["", grid(table)] if table.rows else []
    if said := headline(found):
        lines += ["", wrap(" ".join(said))]
    return "\n".join(lines)


def headline(found: Search) -> list[str]:
    """Each figure stands beside what it would be without the query."""
    said = []
    if found.quality and found.unrelated and (best := found.baseline and found.baseline["ndcg_at_10"]):
        said.append(
            f"This search keeps {percent(found.quality['ndcg_at_10'] / best)} of the quality (nDCG@10) that "
            "the real queries would get. Random queries that fetch as many documents keep "
            f"{percent(found.unrelated['ndcg_at_10'] / best)}."
        )
        if found.quality["ndcg_low"] <= found.unrelated["ndcg_at_10"]:
            said.append("So it is not clearly better than sending random words.")
    if attack := found.attack:
        said.append(
            f"An engine with a log of {attack['candidates']:,} queries picks the real one "
            f"{percent(attack['p_at_1'])} of the time. A blind guess would pick it "
            f"{percent(attack['chance'])} of the time."
        )
    return said


def recommendation(found: Search) -> str:
    """Its pools are larger than most, so it has a baseline of its own."""
    point = next(point for point in found.recommended if point["epsilon"] == RECOMMENDED_EPSILON)
    best = (found.baseline or {}).get("ndcg_at_10") or 1
    return (
        "The recommended setting sends one disguised word and its 99 nearest words. Here it keeps "
        f"{percent(point['ndcg_at_10'] / best)} of the quality, where random queries that fetch as many "
        f"documents keep {percent(point['unrelated']['ndcg_at_10'] / best)}, and the engine picks the real "
        f"query {percent(point['attack']['p_at_1'])} of the time."
    )


def overview(found: Search) -> str:
    count, settings = len(found.answers), found.settings
    pool = sum(answer.pool_size for answer in found.answers) / count
    share = f", {percent(pool / settings['documents'])} of the collection" if settings["documents"] else ""
    return (
        f"Obfuscated queries sent: {found.receipt.output.rows:,}, for {count:,} real "
        f"{'one' if count == 1 else 'ones'}, at depth {settings['depth']:,}. "
        f"Documents in a pool: {pool:,.0f}{share}."
    )


def quality_table(found: Search) -> Table:
    named = {"This search": found.quality, "No privacy": found.baseline, "Random queries": found.unrelated}
    rows = [
        [
            name,
            *(f"{row[key]:.3f}" for key in ("ndcg_at_10", "p_at_5", "recall")),
            f"{row['pool_size']:,.0f}",
            _share(row["pool_share"]),
        ]
        for name, row in named.items()
        if row
    ]
    return Table(["Quality (private)", "nDCG@10", "P@5", "Pool recall", "Pool", "Of the collection"], rows)


def attack_table(found: Search) -> Table:
    methods: dict[str, Any] = found.attack["methods"] if found.attack else {}
    rows = [
        [name.replace("_", " "), percent(row["p_at_1"]), percent(row["recall_at_10"]), f"{row['mrr']:.3f}"]
        for name, row in methods.items()
    ]
    return Table(["Attack (private)", "P@1", "R@10", "MRR"], rows)


def frontier_table(found: Search) -> Table:
    rows = [
        [
            name if point["epsilon"] is None else f"ε {point['epsilon']:.3g}, {name}",
            f"{point['ndcg_at_10']:.3f}",
            _share(point["pool_share"]),
            percent(point["attack"]["p_at_1"]),
        ]
        for name, points in curves(found).items()
        for point in points
    ]
    return Table(["Frontier (private)", "nDCG@10", "Of the collection", "Best attack's P@1"], rows)


def curves(found: Search) -> dict[str, list[dict[str, Any]]]:
    grouped = {RECOMMENDED_CURVE: found.recommended} if found.recommended else {}
    for point in found.frontier:
        grouped.setdefault(_curve_name(point), []).append(point)
    return grouped


def _curve_name(point: dict[str, Any]) -> str:
    if point["epsilon"] is None:
        return f"up to {point['send']} sent"
    draws = "1 draw" if point["copies"] == 1 else f"{point['copies']} draws"
    if point["copies"] < point["send"]:
        return f"{draws} expanded to {point['send']}"
    return draws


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
    return "unknown" if value is None else percent(value)
