"""Numbers in lay words. A risk is never rounded to nothing, nor to a certainty."""

import math
import re
from decimal import ROUND_DOWN, Context


def count_of_100(probability: float) -> str:
    count = round(100 * probability)
    return {0: "fewer than 1", 100: "more than 99"}.get(count, str(count))


def out_of_100(probability: float) -> str:
    return f"{count_of_100(probability)} out of 100"


def percent(probability: float) -> str:
    if probability > 0.9999:
        return "more than 99.99%"
    if probability < 1e-12:
        return "less than 0.0000000001%"
    decimals = max(2, 1 - math.floor(math.log10(100 * probability)))
    return f"{100 * probability:.{decimals}f}".rstrip("0").rstrip(".") + "%"


def omega(probability: float) -> str:
    """The ω of "1 out of ω", rounded down to three significant figures, so that no risk is understated."""
    # Twelve digits first, so that a float just short of a round number is not taken a whole step down.
    rounded = Context(prec=3, rounding=ROUND_DOWN).create_decimal(f"{1 / probability:.12g}")
    return f"{rounded.normalize():,f}"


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
