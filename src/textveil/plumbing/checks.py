"""Checks of the numbers and choices that users give."""

import math
from numbers import Integral, Real

from textveil.errors import TextveilError


def check_number(name: str, value: object, low: float, high: float = math.inf, *, ends: bool = True) -> None:
    """`ends` says whether the limits themselves are allowed."""
    if isinstance(value, Real) and not isinstance(value, bool) and value < 1e308 and not value < -1e308:
        number = float(value)
        if low < number < high or (ends and number in (low, high)):
            return
    if high == math.inf:
        raise TextveilError(f"{name} must be a number {'of at least' if ends else 'above'} {low:g}.")
    raise TextveilError(f"{name} must be a number {'' if ends else 'strictly '}between {low:g} and {high:g}.")


def check_count(name: str, value: object, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise TextveilError(f"{name} must be a whole number from {low:,} to {high:,}.")


def check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise TextveilError(f"{name} must be one of: {', '.join(choices)}.")


def typed_value(value: str) -> int | float | str:
    """The value of a NAME=VALUE that a user typed."""
    for kind in (int, float):
        try:
            return kind(value)
        except ValueError:
            continue
    return value
