"""Numbers in lay words. A risk is never rounded to nothing, nor to a certainty."""

import math
import re

from textveil.plumbing.chances import count_of_100, omega, out_of_100

__all__ = ["count_of_100", "omega", "out_of_100"]


def percent(probability: float) -> str:
    if probability > 0.9999:
        return "more than 99.99%"
    if probability < 1e-12:
        return "less than 0.0000000001%"
    decimals = max(2, 1 - math.floor(math.log10(100 * probability)))
    return f"{100 * probability:.{decimals}f}".rstrip("0").rstrip(".") + "%"


def one_out_of(probability: float) -> str:
    """As a natural frequency. Above a half, "1 out of 1.3" would be harder to read than a count of 100."""
    if probability < 1e-15:
        return "fewer than 1 out of 1,000,000,000,000,000 cases"
    if probability > 0.5:
        return f"{out_of_100(probability)} cases"
    return f"1 out of {omega(probability)} cases"


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= value < 1e15 else f"{value:,.4g}"


def one_line(text: object) -> str:
    """Words from a file, without the control characters that would steer a terminal."""
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", str(text)).split())


def inside(probability: float) -> float:
    """Undo floating point's own rounding to 0 or 1."""
    return min(max(probability, 1e-300), 1 - 1e-15)


def sentence(text: str) -> str:
    """Capitalise the first letter, and leave names and acronyms as they are."""
    return text[:1].upper() + text[1:]
