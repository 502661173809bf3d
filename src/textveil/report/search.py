"""A search as one self-contained page. It shows real queries and their rankings, so it is private."""

from collections import defaultdict
from typing import Any

from markupsafe import Markup
from matplotlib.ticker import PercentFormatter

from textveil.report import search_summary
from textveil.report.page import render
from textveil.report.plots import embed, figure
from textveil.retrieval.result import Search

_QUERIES_SHOWN = 10
# A good setting keeps this share of the baseline's nDCG, while the attack stays under this P@1.
_KEPT, _RISK = 0.8, 0.2


def search_page(found: Search) -> str:
    return render(
        "search.html",
        search=found,
        promise=found.receipt.guarantee,
        answers=found.answers[:_QUERIES_SHOWN],
        summary=search_summary,
        plot=_frontier_plot(found) if found.frontier else None,
    )


def _frontier_plot(found: Search) -> Markup:
    assert found.baseline and found.quality and found.attack
    series: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for point in found.frontier:
        series[search_summary.series_name(point)].append(point)
    baseline = found.baseline["ndcg_at_10"]
    right = 1.08 * max(baseline, 0.01, *(point["ndcg_at_10"] for point in (*found.frontier, found.quality)))
    with figure(8.5, 4.8) as drawn:
        axes = drawn.subplots()
        aim = f"{_KEPT:.0%} kept, risk under {_RISK:.0%}"
        axes.fill_between([_KEPT * baseline, right], 0, _RISK, color="#e3f3ea", label=aim)
        axes.axvline(baseline, color="#555555", linestyle=":", label="no privacy")
        for name, points in series.items():
            places = [(point["ndcg_at_10"], point["attack"]["p_at_1"]) for point in points]
            expanded = points[0]["copies"] < points[0]["send"]
            (line,) = axes.plot(
                *zip(*places, strict=True), "o-" if expanded else "s--", label=name, markersize=4
            )
            for point, place in zip(points, places, strict=True):
                label = "" if point["epsilon"] is None else f"{point['epsilon']:.3g}"
                axes.annotate(
                    label,
                    place,
                    (-3, 4),
                    textcoords="offset points",
                    ha="right",
                    fontsize=8,
                    color=line.get_color(),
                )
        axes.plot(
            found.quality["ndcg_at_10"], found.attack["p_at_1"], "k*", markersize=11, label="this search"
        )
        axes.set(xlim=(0, right), ylim=(0, 1.06), xlabel="nDCG@10", ylabel="Best attack's P@1")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        drawn.legend(loc="outside right upper")
        return embed(drawn, "The attack's success against nDCG, for each ε and number of queries.")
