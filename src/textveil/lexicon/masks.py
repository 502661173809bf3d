"""Recognises tokens that identify someone, each by itself, and names the word that replaces them.

A step that reads one token alone costs nothing under a pure guarantee.
"""

from collections.abc import Callable, Iterable

import polars as pl
import regex

from textveil.errors import TextveilError
from textveil.lexicon.word_lists import word_lists
from textveil.tokens import ADDRESS, URL

_ALWAYS = ("addresses", "urls", "long-numbers")
MASKS = ("names", "places", "numbers", *_ALWAYS)
DEFAULT_MASKS = ("names", *_ALWAYS)
_PATTERNS = {
    "addresses": regex.compile(ADDRESS),
    "urls": regex.compile(URL),
    "long-numbers": regex.compile(r"(?:\D*\d){5}"),
    "numbers": regex.compile(r"\D*\d"),
}
_SEARCHED_CHARACTERS = 256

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


def masker(masks: Iterable[str], language: str) -> Callable[[str, str], str | None]:
    """A function from a token and its folded form to the mask that applies, or None."""
    wanted = set(masks)
    listed = []
    if wanted & {"names", "places"}:
        lists = word_lists(language)
        listed = [("names", lists.names, lists.capitalised_names)] * ("names" in wanted)
        listed += [("places", lists.places, lists.capitalised_places)] * ("places" in wanted)
    patterns = [(name, pattern) for name, pattern in _PATTERNS.items() if name in wanted]

    def find(token: str, word: str) -> str | None:
        if not token.isalpha():
            for name, pattern in patterns:
                if pattern.match(token, 0, _SEARCHED_CHARACTERS, concurrent=False):
                    return name
        for name, always, if_capitalised in listed:
            if word in always or (word in if_capitalised and token[0].isupper()):
                return name
        return None

    return find


def find_masks(tokens: pl.Series, folded: list[str], masks: Iterable[str], language: str) -> pl.Series:
    """The mask that applies to each token, or null."""
    return pl.Series(list(map(masker(masks, language), tokens.to_list(), folded)), dtype=pl.String)
