"""Recognises tokens that identify someone, each by itself, and names the word that replaces them.

A step that reads one token alone costs nothing under a pure guarantee.
"""

from collections.abc import Iterable

import polars as pl

from textveil.errors import TextveilError
from textveil.lexicon.word_lists import word_lists
from textveil.tokens import ADDRESS, URL, matches

_ALWAYS = ("addresses", "urls", "long-numbers")
MASKS = ("names", "places", "numbers", *_ALWAYS)
DEFAULT_MASKS = ("names", *_ALWAYS)
_LONG_NUMBER_DIGITS = 5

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


def find_masks(tokens: pl.Series, folded: list[str], masks: Iterable[str], language: str) -> pl.Series:
    """The mask that applies to each token, or null."""
    token, wanted = pl.col("token"), set(masks)
    digits = token.str.count_matches(r"\d")
    tests: dict[str, pl.Expr | pl.Series] = {
        "addresses": matches(tokens, ADDRESS),
        "urls": matches(tokens, URL),
        "long-numbers": digits >= _LONG_NUMBER_DIGITS,
        "numbers": digits > 0,
    }
    if wanted & {"names", "places"}:
        lists = word_lists(language)
        capitals = tokens.str.contains(r"^\p{Lu}").to_list()
        for name, always, if_capitalised in (
            ("names", lists.names, lists.capitalised_names),
            ("places", lists.places, lists.capitalised_places),
        ):
            if name in wanted:
                pairs = zip(folded, capitals, strict=True)
                tests[name] = pl.Series(
                    [word in always or (capital and word in if_capitalised) for word, capital in pairs],
                    dtype=pl.Boolean,
                )
    found = [pl.when(test).then(pl.lit(name)) for name, test in tests.items() if name in wanted]
    nothing = pl.repeat(None, pl.len(), dtype=pl.String)
    return tokens.to_frame("token").select(pl.coalesce(*found, nothing)).to_series()
