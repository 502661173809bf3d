"""The risk of being picked out among n people, under pure ε.

Lee and Clifton (2011) bound the chance ρ that an attacker picks the right one of n equally likely
candidates. Mehner et al. (2021) take its worst cases, and rescale its gain over a blind guess to a "leak".
The formulas use e^(−ε) and expm1, so that they neither overflow nor cancel.
"""

import math

from textveil.errors import TextveilError
from textveil.explanation.domain import check_people, check_probability


def risk(epsilon: float, people: int, ratio: float = 1.0) -> float:
    """ρ = 1 / (1 + (n − 1)·e^(−ε·r)). The sensitivity ratio r = 1 gives the maximum risk."""
    return 1 / (1 + (check_people(people, least=1) - 1) * math.exp(-_effective(epsilon, ratio)))


def global_risk(epsilon: float) -> float:
    """The risk at its worst: two people, and r = 1."""
    return risk(epsilon, 2)


def local_leak(epsilon: float, people: int, ratio: float = 1.0) -> float:
    """γ = (ρ − 1/n) / (1 − 1/n), a probability. People are told "1 out of 1/γ cases"."""
    return -math.expm1(-_effective(epsilon, ratio)) * risk(epsilon, check_people(people), ratio)


def global_leak(epsilon: float) -> float:
    return local_leak(epsilon, 2)


def epsilon_for_risk(target: float, people: int, ratio: float = 1.0) -> float:
    """The largest ε at which ρ stays within `target`."""
    if not 1 / check_people(people) < check_probability(target, "The risk") < 1:
        raise TextveilError(
            f"Among {people:,} people the risk must be below 1 and above {1 / people:.3g}, "
            "which a blind guess already reaches."
        )
    return math.log1p((people * target - 1) / (1 - target)) / check_ratio(ratio)


def epsilon_for_leak(target: float, people: int, ratio: float = 1.0) -> float:
    """The largest ε at which the local leak stays within `target`."""
    if not 0 < check_probability(target, "The leak") < 1:
        raise TextveilError("The leak must be above 0 and below 1.")
    return math.log1p(check_people(people) * target / (1 - target)) / check_ratio(ratio)


def check_ratio(ratio: float) -> float:
    if not 1e-12 <= ratio <= 1:
        raise TextveilError(f"The sensitivity ratio must be from 1e-12 to 1, not {ratio!r}.")
    return ratio


def _effective(epsilon: float, ratio: float) -> float:
    if not 0 <= epsilon < math.inf:
        raise TextveilError(f"ε must be a finite number, 0 or more, not {epsilon!r}.")
    return epsilon * check_ratio(ratio)
