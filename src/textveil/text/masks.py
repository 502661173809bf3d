"""The kinds of identifier that can be masked, and the words or tags that stand in their place."""

from collections.abc import Iterable

from textveil.errors import TextveilError
from textveil.text.tokens import LINE_BREAK as LINE_BREAK

_ALWAYS = ("addresses", "urls", "long-numbers")
# Each mask, with its tag and the placeholder that it takes from a lexicon without tags.
_STAND_INS = {
    "names": ("NAME", "someone"),
    "places": ("PLACE", "somewhere"),
    "numbers": ("NUMBER", "number"),
    "addresses": ("EMAIL", "email"),
    "urls": ("URL", "website"),
    "long-numbers": ("NUMBER", "number"),
    "streets": ("ADDRESS", "somewhere"),
    "organisations": ("ORGANISATION", "something"),
    "dates": ("DATE", "sometime"),
    "ages": ("AGE", "number"),
    "secrets": ("SECRET", "something"),
    "occupations": ("OCCUPATION", "someone"),
    "nationalities": ("NATIONALITY", "something"),
    "proper-nouns": ("NAME", "something"),
    "counts": ("NUMBER", "number"),
    "hidden": ("HIDDEN", "something"),
}
# "hidden" is the kind of the user's own words, which need no mask to be named.
KINDS = tuple(_STAND_INS)
MASKS = KINDS[:-1]
DEFAULT_MASKS = ("names", *_ALWAYS)
# One of these points to a person by itself. The others do so together.
DIRECT_KINDS = frozenset({*DEFAULT_MASKS, "streets", "secrets", "hidden"})
# Other masks would take these too, so a list of masks records that they were left out.
_OVERLAPPED = ("dates", "ages", "streets", *_ALWAYS)
_SYNONYMS = {
    **dict.fromkeys(["people", "persons"], "names"),
    **dict.fromkeys(["emails", "e-mails", "handles"], "addresses"),
    **dict.fromkeys(["phones", "ids", "accounts", "ips"], "long-numbers"),
    **{"organizations": "organisations", "postcodes": "streets", "locations": "places", "links": "urls"},
}

TAG_OF = {kind: tag for kind, (tag, _) in _STAND_INS.items()}
# The list is public and bounded: past its last number, a tag goes without one.
NUMBERED = {"NAME": 9, "PLACE": 5, "ORGANISATION": 5}


def tag_spelling(tag: str, number: int = 0) -> str:
    return f"[{tag} {number}]" if 0 < number <= NUMBERED.get(tag, 0) else f"[{tag}]"


def tag_word(tag: str, number: int = 0) -> str:
    return tag_spelling(tag, number).lower().replace(" ", "_")


TAGS = {
    tag_word(tag, number): tag_spelling(tag, number)
    for tag in TAG_OF.values()
    for number in range(NUMBERED.get(tag, 0) + 1)
}

_PLACEHOLDERS = {
    "en": "someone somewhere number email website something sometime",
    "de": "jemand irgendwo nummer adresse webseite etwas irgendwann",
    "es": "alguien lugar número correo web algo fecha",
    "fr": "personne lieu numéro adresse site chose date",
    "it": "qualcuno luogo numero indirizzo sito qualcosa data",
    "nl": "iemand ergens nummer adres website iets ooit",
    "pt": "alguém lugar número endereço site algo data",
}


def checked_masks(mask: str | Iterable[str] | None) -> tuple[str, ...]:
    """Reads "none", "all", "names,places" or "all,-dates". Its own result means the same again.

    Any mask brings those of addresses, URLs and long numbers with it, unless they are left out.
    """
    if mask is None:
        return DEFAULT_MASKS
    entries = [mask] if isinstance(mask, str) else mask
    asked = {name.strip().lower().replace("_", "-") for entry in entries for name in entry.split(",")}
    if asked <= {"none"}:
        return ()
    left_out = {_synonym(name[1:]) for name in asked if name.startswith("-")}
    named = {_synonym(name) for name in asked if not name.startswith("-")}
    if not (named <= {*MASKS, "all"} and left_out <= set(MASKS)):
        raise TextveilError(
            f"mask takes all, none, or any of these between commas: {', '.join(MASKS)}. "
            "A minus leaves one out, as in all,-dates."
        )
    chosen = {*(MASKS if "all" in named else named or DEFAULT_MASKS), *_ALWAYS} - left_out
    spared = (f"-{name}" for name in _OVERLAPPED if name in left_out)
    return (*(name for name in MASKS if name in chosen), *spared) if chosen else ()


def _synonym(name: str) -> str:
    plural = name if name.endswith("s") or name == "all" else f"{name}s"
    return _SYNONYMS.get(name) or _SYNONYMS.get(plural, plural)


def placeholders(language: str) -> dict[str, str]:
    """The word for each kind, and for "unknown"."""
    english = _PLACEHOLDERS["en"]
    words = dict(zip(english.split(), _PLACEHOLDERS.get(language, english).split(), strict=True))
    return {kind: words[word] for kind, (_, word) in _STAND_INS.items()} | {"unknown": words["something"]}
