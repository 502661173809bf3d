"""Renders a template. Every value is escaped unless it is marked as markup."""

from collections.abc import Container
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from textveil.report.terminal import Table
from textveil.version import __version__

# What fits beside a table's first column. A wider table is printed as a paragraph for each row.
_CHARACTERS_ON_A4 = 85


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("textveil.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **values: Any) -> str:
    return (
        _environment().get_template(template).render({"version": __version__, "table": render_table} | values)
    )


def render_table(shown: Table, marked: Container[int] = ()) -> Markup:
    """A table that fits a phone and a sheet of A4. Templates have it as `table`."""
    columns = list(zip(shown.header, *shown.rows, strict=True))[1:]
    narrowest = sum(2 + max(map(len, " ".join(map(str, cells)).split()), default=0) for cells in columns)
    return Markup(render("table.html", shown=shown, marked=marked, wide=narrowest > _CHARACTERS_ON_A4))
