"""Recognises tokens that identify someone, each by itself, and names the word that replaces them.

A step that reads one token alone costs nothing under a pure guarantee.
"""

from collections.abc import Collection, Iterable

import numpy as np
import polars as pl

from textveil.errors import TextveilError
from textveil.plumbing.arrays import Bools, Ints
from textveil.text.lexicon.word_lists import word_lists
from textveil.text.tokens import contain

_ALWAYS = ("addresses", "urls", "long-numbers")
MASKS = ("names", "places", "numbers", *_ALWAYS)
DEFAULT_MASKS = ("names", *_ALWAYS)
_LONG_NUMBER_DIGITS = 5
# The tokeniser leaves these inside a token only when it is a URL.
_WITHIN_URL = r"://|.\.[A-Za-z]{2}|^[Ww]{3}\.."

# For names, places, numbers, addresses and URLs, and last for a token that nothing is known about.
_PLACEHOLDERS = {
    "en": "someone somewhere number email website something",
    "de": "jemand irgendwo nummer adresse webseite etwas",
    "es": "alguien lugar número correo web algo",
    "fr": "personne lieu numéro adresse site chose",
    "it": "qualcuno luogo numero indirizzo sito qualcosa",
    "nl": "iemand ergens nummer adres website iets",
    "pt": "alguém lugar número endereço site algo",
}


def checked_masks(mask: str | Iterable[str] | None) -> tuple[str, ...]:
    """Any mask brings those of addresses, URLs and long numbers with it. Only "none" turns them off."""
    if mask is None:
        return DEFAULT_MASKS
    asked = {name.strip().lower() for name in (mask.split(",") if isinstance(mask, str) else mask)}
    if asked <= {"none"}:
        return ()
    if not asked <= set(MASKS):
        raise TextveilError("mask takes any of names, places and numbers, between commas, or none.")
    return tuple(name for name in MASKS if name in asked or name in _ALWAYS)


def placeholders(language: str) -> dict[str, str]:
    """The word for each mask, and for "unknown"."""
    words = _PLACEHOLDERS.get(language, _PLACEHOLDERS["en"]).split()
    chosen = dict(zip(("names", "places", "numbers", "addresses", "urls", "unknown"), words, strict=True))
    return chosen | {"long-numbers": chosen["numbers"]}


def capitalised(tokens: pl.Series) -> Bools:
    """Python judges every letter outside ASCII, since Polars may know another version of Unicode."""
    capital = contain(tokens, "^[A-Z]").copy()
    if (others := np.flatnonzero(contain(tokens, "^[^!-~]"))).size:
        capital[others] = [token[0] != token[0].lower() for token in tokens[others].to_list()]
    return capital


def listed_masks(folded: pl.Series, capital: Bools, masks: Collection[str], language: str) -> Ints:
    """Like `mask_numbers`, for the lists of names and places alone."""
    found = np.full(len(folded), -1)
    for name in ("places", "names"):
        if name in masks and len(folded):
            index, always = word_lists(language).index(name)
            place = index.find(folded)
            found[(place >= 0) & (capital | (place < always))] = MASKS.index(name)
    return found


def mask_numbers(tokens: pl.Series, folded: pl.Series, masks: Collection[str], language: str) -> Ints:
    """The place in MASKS of the mask that applies to each token, or -1. Later tests overrule earlier ones."""
    found = listed_masks(folded, capitalised(tokens), masks, language)
    # Only such a token can be a number or an address.
    rows = np.flatnonzero(contain(tokens, rf"[0-9@]|[^\x00-\x7f]|{_WITHIN_URL}"))
    if not rows.size:
        return found
    others = tokens[rows]
    digits = others.str.count_matches(r"\d").to_numpy()
    for name, hits in (
        ("numbers", digits > 0),
        ("long-numbers", digits >= _LONG_NUMBER_DIGITS),
        ("urls", contain(others, _WITHIN_URL)),
        ("addresses", contain(others, "@.")),
    ):
        if name in masks:
            found[rows[hits]] = MASKS.index(name)
    return found


def find_masks(tokens: pl.Series, folded: list[str], masks: Iterable[str], language: str) -> pl.Series:
    """The name of the mask that applies to each token, or null."""
    numbers = mask_numbers(tokens, pl.Series(folded, dtype=pl.String), tuple(masks), language)
    return pl.Series([None, *MASKS]).gather(numbers + 1)
