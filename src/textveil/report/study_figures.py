"""A study's figures, each with its caption, by the section of the report that shows them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter, PercentFormatter

from textveil.report import plots
from textveil.report.study_tables import (
    OUTCOMES,
    Document,
    bracketed,
    figure,
    p_value,
    people_name,
    scenarios_of,
    score_name,
)
from textveil.study.analysis.psychometric import refusal_probability

Captioned = tuple[str, Markup]

_MARKERS = "os^DvPX"


def acceptance_figures(document: Document) -> dict[str, list[Captioned]]:
    """For the default design these are the nine figures of Weiss, Kreuter and Habernal, in their order."""
    rows = document["thresholds"]
    by_scenario = {row["scenario"]: row for row in rows if row["scenario"] and not row["people"]}

    def by_size(scenario: str | None) -> dict[str, Document]:
        return {
            f"{people_name(row['people'])} people": row
            for row in rows
            if row["scenario"] == scenario and row["people"]
        }

    pooled = {"All answers": rows[0]}
    return {
        "rates": [
            _rates("“Don't share” answers by ε.", pooled),
            _rates("“Don't share” answers by ε and scenario.", by_scenario),
            _rates("“Don't share” answers by ε and the number of people in the data.", by_size(None)),
            *(
                _rates(f"The same, in the scenario “{name}”.", by_size(name))
                for name in scenarios_of(document)
            ),
        ],
        "curves": [
            _curves("The psychometric curve of all answers. A dashed line marks a fitted threshold.", pooled),
            _curves(
                "The psychometric curve of each scenario. Shading shows the threshold's 95% interval.",
                by_scenario,
            ),
        ],
        "people": [
            _against_score(document, name)
            for name, found in document["correlations"].items()
            if found["count"] and not any(name.startswith(f"{scale}_") for scale in document["correlations"])
        ],
    }


@contextmanager
def _refusal_axes() -> Iterator[Axes]:
    with plots.figure() as drawn:
        axes = drawn.subplots()
        axes.set(xlabel="ε", ylabel="“Don't share”", ylim=(-0.03, 1.03))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        yield axes


def _captioned(axes: Axes, caption: str) -> Captioned:
    drawn = axes.get_figure(root=True)
    assert drawn
    return caption, plots.embed(drawn, caption)


def _points(row: Document) -> tuple[list[float], list[float]]:
    return [rate["epsilon"] for rate in row["rates"]], [rate["dont_share"] for rate in row["rates"]]


def _rates(caption: str, groups: dict[str, Document]) -> Captioned:
    with _refusal_axes() as axes:
        lines = [
            axes.plot(*_points(row), marker=marker, markersize=4)[0]
            for row, marker in zip(groups.values(), cycle(_MARKERS))
        ]
        axes.legend(lines, list(groups), loc="best")
        return _captioned(axes, caption)


def _curves(caption: str, groups: dict[str, Document]) -> Captioned:
    with _refusal_axes() as axes:
        axes.axhline(0.5, color="#999999", linewidth=0.8)
        handles, labels = [], []
        for (name, row), colour, marker in zip(groups.items(), cycle(plots.COLOURS), cycle(_MARKERS)):
            levels, rates = _points(row)
            handles += axes.plot(levels, rates, marker, color=colour, markersize=5)
            fit = f"{figure(row['epsilon'])}, RMSE {figure(row['rmse'])}, r² {figure(row['r_squared'])}"
            labels.append(f"{name}: threshold {bracketed(row) if row['bracket'] else fit}")
            if row["slope"] is not None:
                grid = np.linspace(0, max(levels), 200, dtype=np.float64)
                axes.plot(
                    grid,
                    refusal_probability(grid, row["intercept"], row["slope"], row["lapse"]),
                    color=colour,
                )
            if row["epsilon"] is not None and not row["bracket"]:
                axes.axvline(row["epsilon"], color=colour, linestyle="--", linewidth=1)
            if row["low"] is not None:
                high = row["rates"][-1]["epsilon"] if row["high"] is None else row["high"]
                axes.axvspan(row["low"], high, color=colour, alpha=0.12, linewidth=0)
            elif row["bracket"]:
                axes.axvspan(*row["bracket"], color=colour, alpha=0.12, linewidth=0)
        axes.legend(handles, labels, loc="best")
        return _captioned(axes, caption)


def _against_score(document: Document, name: str) -> Captioned:
    found = document["correlations"][name]
    points = np.array([(row[name], row["epsilon"]) for row in document["participant_means"]], dtype=float)
    scores, thresholds = points[np.isfinite(points).all(axis=1)].T
    with plots.figure() as drawn:
        axes = drawn.subplots()
        axes.scatter(scores, thresholds, s=16, alpha=0.5, linewidths=0, rasterized=len(scores) > 3_000)
        if found["r"] is not None:
            ends = np.array([scores.min(), scores.max()])
            axes.plot(ends, np.polyval(np.polyfit(scores, thresholds, 1), ends), color=plots.COLOURS[1])
        axes.set(xlabel=f"{score_name(name)} score", ylabel="Mean ε threshold")
        result = f"r {figure(found['r'])}, p {p_value(found['p'])}"
        return _captioned(
            axes, f"Each participant's mean threshold against their {score_name(name)} score ({result})."
        )


def explanation_figures(document: Document) -> dict[str, list[Captioned]]:
    arms = [arm["arm"] for arm in document["arms"] if not arm["control"]]
    controls = [arm["arm"] for arm in document["arms"] if arm["control"]]
    found = [row for row in document["odds_ratios"] if row["odds_ratio"] is not None]
    by_control = {control: [row for row in found if row["control"] == control] for control in controls}
    return {"ratios": [_forest(rows, arms, control) for control, rows in by_control.items() if rows]}


def _forest(rows: Sequence[Document], arms: Sequence[str], control: str) -> Captioned:
    with plots.figure(height=2.4 + 0.6 * len(arms)) as drawn:
        axes = drawn.subplots()
        for place, (arm, colour, marker) in enumerate(zip(arms, cycle(plots.COLOURS), cycle(_MARKERS))):
            own = [row for row in rows if row["arm"] == arm]
            heights = [
                list(OUTCOMES).index(row["outcome"]) + 0.7 * ((place + 0.5) / len(arms) - 0.5) for row in own
            ]
            axes.hlines(heights, [row["low"] for row in own], [row["high"] for row in own], color=colour)
            axes.plot(
                [row["odds_ratio"] for row in own], heights, marker, color=colour, markersize=5, label=arm
            )
        axes.axvline(1, color="#555555", linewidth=1)
        axes.set_xscale("log", base=2)
        axes.set(xlabel=f"Odds ratio against\n{control}", ylim=(len(OUTCOMES) - 0.5, -0.5))
        # As decimals, small powers of two are so long that they overlap.
        fractions = FuncFormatter(lambda ratio, _: f"{ratio:g}" if ratio >= 1 else f"1/{1 / ratio:g}")
        axes.xaxis.set(major_formatter=fractions, minor_formatter=NullFormatter())
        axes.set_yticks(range(len(OUTCOMES)), list(OUTCOMES.values()))
        drawn.legend(loc="outside upper right", ncols=min(len(arms), 4))
        return _captioned(
            axes, f"Each arm against {control}, with 95% intervals. To the right of 1, the arm scores higher."
        )


def judgement_figures(document: Document) -> dict[str, list[Captioned]]:
    labels = {"pick": "Picked right", "rate": "Mean rating"}
    judged = {
        kind: label
        for kind, label in labels.items()
        if any(text[kind] is not None for text in document["texts"])
    }
    return {"agreement": [_against_measures(document, kind, label) for kind, label in judged.items()]}


def _against_measures(document: Document, kind: str, label: str) -> Captioned:
    measures, names = list(document["correlations"]), [release["texts"] for release in document["releases"]]
    lines = -(-len(measures) // 3)
    with plots.figure(height=0.6 + 2.1 * lines) as drawn:
        panels = list(drawn.subplots(lines, 3, sharey=True, squeeze=False).flat)
        for axes, measure in zip(panels, measures, strict=False):
            dots = []
            for name, marker in zip(names, cycle(_MARKERS)):
                texts = [text for text in document["texts"] if text["texts"] == name]
                points = (np.array([text[key] for text in texts], dtype=float) for key in (measure, kind))
                dots.append(axes.scatter(*points, s=16, alpha=0.6, linewidths=0, marker=marker))
            axes.set_xlabel(f"{measure} (ρ {figure(document['correlations'][measure][kind]['r'])})")
        for spare in panels[len(measures) :]:
            spare.remove()
        if kind == "pick":
            panels[0].yaxis.set_major_formatter(PercentFormatter(1))
        drawn.supylabel(label, fontsize=10)
        drawn.legend(dots, names, loc="outside upper right", ncols=min(len(names), 4))
        return _captioned(panels[0], f"{label}, against each of the audit's measures. A point is one text.")
