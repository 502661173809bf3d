"""Matplotlib figures in the pages' style, embedded as images."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": f"cycler('color', {list(COLOURS)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    "font.size": 10,
    # Labels may hold users' words, in which a dollar sign must stay a dollar sign.
    "text.parse_math": False,
}


@contextmanager
def figure(width: float = 7.0, height: float = 3.8) -> Iterator[Figure]:
    """A styled figure. Draw it and call `embed` inside the block."""
    with matplotlib.rc_context(_STYLE):
        yield Figure(figsize=(width, height), layout="constrained")


def embed(drawn: Figure, description: str) -> Markup:
    """An <img> element that holds the figure, with `description` for screen readers."""
    svg = io.BytesIO()
    drawn.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    data = base64.b64encode(svg.getvalue()).decode()
    return Markup('<img class="plot" alt="{}" src="data:image/svg+xml;base64,{}">').format(description, data)
