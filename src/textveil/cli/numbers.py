"""Option types for numbers as people type them."""

import re
from typing import Any

import click


class _Count(click.ParamType[int]):
    name = "count"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value).strip()
        if re.fullmatch(r"\d{1,3}([, ]\d{3})+", text):
            text = re.sub("[, ]", "", text)
        # "10.000" is ten to some people and ten thousand to others.
        if not re.fullmatch(r"\d{1,18}|\d{1,9}(\.\d+)?[eE]\+?\d{1,2}", text) or not float(text).is_integer():
            self.fail(f"{value!r} is not a plain whole number, such as 100000 or 1e5.", param, ctx)
        return int(float(text))


class _Proportion(click.ParamType[float]):
    name = "proportion"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        top, slash, bottom = re.sub("%$", "/100", str(value).strip()).partition("/")
        try:
            return float(top) / (float(bottom) if slash else 1)
        except (ValueError, ZeroDivisionError):
            self.fail(f"{value!r} is not a proportion, such as 0.02, 2% or 1/50.", param, ctx)


COUNT = _Count()
PROPORTION = _Proportion()
