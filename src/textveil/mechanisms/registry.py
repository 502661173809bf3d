"""Finds a built-in mechanism by the name that the command line and receipts use."""

from collections.abc import Mapping
from typing import Any

from textveil.errors import TextveilError
from textveil.mechanisms.base import Mechanism
from textveil.mechanisms.crowd import Crowd
from textveil.mechanisms.custext import CusText
from textveil.mechanisms.diffractor import Diffractor
from textveil.mechanisms.dp_mlm import DPMLM
from textveil.mechanisms.dp_prompt import DPPrompt
from textveil.mechanisms.santext import SanText, SanTextPlus
from textveil.mechanisms.tem import TEM
from textveil.mechanisms.vector_noise import CMP, Mahalanobis, Vickrey, VickreyMahalanobis
from textveil.mechanisms.wordnet import WordNet

MECHANISMS: dict[str, type[Mechanism]] = {
    kind.name: kind
    for kind in (
        Crowd,
        CMP,
        Mahalanobis,
        Vickrey,
        VickreyMahalanobis,
        SanText,
        SanTextPlus,
        CusText,
        TEM,
        Diffractor,
    )
}
# The word-level ones above, those in which a language model reads the whole text, and a heuristic.
BUILT_IN = MECHANISMS | {kind.name: kind for kind in (DPMLM, DPPrompt, WordNet)}


def by_name(name: str, parameters: Mapping[str, Any] | None = None, allocate: str = "even") -> Mechanism:
    kind = BUILT_IN.get(name.strip().lower().replace("_", "-"))
    if kind is None:
        raise TextveilError(f"There is no such mechanism. Choose from: {', '.join(BUILT_IN)}.")
    known, given = kind().parameters(), dict(parameters or {})
    if allocate == "preserve":
        given = kind._preserving_defaults | given
    if unknown := sorted(given.keys() - known.keys()):
        offer = f"It has: {', '.join(known)}." if known else "It has none."
        raise TextveilError(f"{kind.name} has no parameter {unknown[0]}. {offer}")
    return kind(**{"lambda_" if key == "lambda" else key: value for key, value in given.items()})
