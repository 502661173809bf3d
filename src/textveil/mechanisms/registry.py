"""Finds a mechanism by the name that the command line and receipts use."""

from collections.abc import Mapping
from typing import Any

from textveil.errors import TextveilError
from textveil.mechanisms import user_code
from textveil.mechanisms.base import Mechanism
from textveil.mechanisms.crowd import Crowd
from textveil.mechanisms.custext import CusText
from textveil.mechanisms.diffractor import Diffractor
from textveil.mechanisms.dp_mlm import DPMLM
from textveil.mechanisms.dp_prompt import DPPrompt
from textveil.mechanisms.function import TextFunction
from textveil.mechanisms.generalize import Generalize
from textveil.mechanisms.santext import SanText, SanTextPlus
from textveil.mechanisms.tem import TEM
from textveil.mechanisms.vector_noise import CMP, Mahalanobis, Vickrey, VickreyMahalanobis
from textveil.mechanisms.wordnet import WordNet

MECHANISMS: dict[str, type[Mechanism]] = {
    kind.name: kind
    for kind in (
        Crowd,
        Generalize,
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


def is_built_in(mechanism: Mechanism) -> bool:
    """A subclass is the user's own, whatever it is called."""
    return type(mechanism) is BUILT_IN.get(mechanism.name)


def by_name(named: object, parameters: Mapping[str, Any] | None = None, allocate: str = "even") -> Mechanism:
    """From one of our names, a Mechanism, its class, a function, or FILE.py:NAME for one of those."""
    if isinstance(named, str):
        if not user_code.names_code(named):
            return _built_in(named, parameters, allocate)
        named = user_code.load(named)
    if isinstance(named, type):
        try:
            named, parameters = named(**parameters or {}), None
        except TypeError as error:
            raise TextveilError(f"Cannot make a {named.__name__}: {error}. See --param.") from None
    if isinstance(named, Mechanism):
        if parameters:
            raise TextveilError("That mechanism is made already, so it takes no parameters.")
        return named
    if not callable(named):
        raise TextveilError("mechanism must be a name, a textveil.mechanisms.Mechanism or a function.")
    return TextFunction(named, arguments=dict(parameters or {}))


def _built_in(name: str, parameters: Mapping[str, Any] | None, allocate: str) -> Mechanism:
    kind = BUILT_IN.get(name.strip().lower().replace("_", "-"))
    if kind is None:
        raise TextveilError(
            f"There is no such mechanism. Choose from: {', '.join(BUILT_IN)}, or FILE.py:NAME."
        )
    known, given = kind().parameters(), dict(parameters or {})
    if allocate == "preserve":
        given = kind.preserving_defaults | given
    if unknown := sorted(given.keys() - known.keys()):
        offer = f"It has: {', '.join(known)}." if known else "It has none."
        raise TextveilError(f"{kind.name} has no parameter {unknown[0]}. {offer}")
    return kind(**{"lambda_" if key == "lambda" else key: value for key, value in given.items()})
