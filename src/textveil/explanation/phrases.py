"""Numbers in lay words. A risk is never rounded to nothing, nor to a certainty."""

import math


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


def one_out_of(probability: float) -> str:
    """As a natural frequency. ω is rounded down, so that the risk is never understated."""
    if probability < 1e-15:
        return "fewer than 1 out of 1,000,000,000,000,000 cases"
    if probability > 0.1:
        count = math.ceil(round(100 * probability, 6))
        return f"{count if count < 100 else 'more than 99'} out of 100 cases"
    return f"1 out of {math.floor(round(1 / probability, 6)):,} cases"


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e4 <= value < 1e15 else f"{value:,.4g}"


def sentence(text: str) -> str:
    """Capitalise the first letter, and leave names and acronyms as they are."""
    return text[:1].upper() + text[1:]
