"""A search as one self-contained page. It shows real queries and their rankings, so it is private."""

from itertools import cycle
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from textveil.report import search_summary
from textveil.report.page import render
from textveil.report.plots import COLOURS, Label, PointLabels, embed, figure
from textveil.retrieval.protocol import RECOMMENDED
from textveil.retrieval.result import Search

_QUERIES_SHOWN = 10
# A good setting keeps this share of the baseline's nDCG, while the attack stays under this P@1.
_KEPT, _RISK = 0.8, 0.2


def search_page(found: Search) -> str:
    plot = None
    if found.frontier:
        with figure(8.5, 4.8) as drawn:
            draw_frontier(drawn, found)
            plot = embed(drawn, "The attack's success against quality, for each ε and number of queries.")
    return render(
        "search.html",
        search=found,
        promise=found.receipt.guarantee,
        answers=found.answers[:_QUERIES_SHOWN],
        summary=search_summary,
        recommended=RECOMMENDED,
        plot=plot,
    )


def draw_frontier(drawn: Figure, found: Search) -> None:
    assert found.baseline and found.quality and found.attack and found.unrelated
    axes, best = drawn.subplots(), found.baseline["ndcg_at_10"] or 1

    def place(point: dict[str, Any]) -> tuple[float, float]:
        return point["ndcg_at_10"] / best, point["attack"]["p_at_1"]

    labels = [Label("", own := place(found.quality | {"attack": found.attack}), "black")]
    axes.plot(*own, "k*", markersize=13, label="this search", zorder=4)
    for (name, points), colour in zip(search_summary.curves(found).items(), cycle(COLOURS)):
        leading = name == search_summary.RECOMMENDED_CURVE
        axes.plot(
            *zip(*map(place, points), strict=True),
            "o-" if points[0]["copies"] < points[0]["send"] else "s--",
            color=colour,
            label=name,
            markersize=6 if leading else 4,
            linewidth=2.5 if leading else 1.1,
        )
        labels += [Label(f"{p['epsilon']:.3g}" if p["epsilon"] else "", place(p), colour) for p in points]
    right = 1.05 * max(1, *(label.place[0] for label in labels))
    axes.axvline(found.unrelated["ndcg_at_10"] / best, color="#555555", linestyle=":", label="random queries")
    axes.fill_between([_KEPT, right], 0, _RISK, color="#e3f3ea", label="our aim")
    axes.set(
        xlim=(0, right), ylim=(-0.03, 1.08), xlabel="Quality kept", ylabel="The engine picks the real query"
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    drawn.legend(loc="outside right upper")
    PointLabels(axes, labels)
