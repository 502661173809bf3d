"""Renders a template. Every value is escaped unless it is marked as markup."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from textveil.version import __version__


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
    return _environment().get_template(template).render(version=__version__, **values)
