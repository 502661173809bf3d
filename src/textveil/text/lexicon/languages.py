"""The languages that we can split into words, and the public word list of each."""

import re
import warnings
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from textveil.errors import TextveilError, TextveilWarning

# Those of wordfreq whose words are separated by spaces.
LANGUAGES = (
    *("ar", "bg", "bn", "ca", "cs", "da", "de", "el", "en", "es", "fa", "fi", "fil", "fr", "he", "hi"),
    *("hu", "id", "is", "it", "lt", "lv", "mk", "ms", "nb", "nl", "pl", "pt", "ro", "ru", "sh", "sk"),
    *("sl", "sv", "ta", "tr", "uk", "ur", "vi"),
)
_UNSPLITTABLE = ("zh", "ja", "ko", "th", "lo", "km", "my", "bo")

# wordfreq counts no punctuation. These are round figures for its share of running text.
MARKS = {
    **{".": 0.05, ",": 0.05, "-": 0.008, '"': 0.006, "'": 0.002, "?": 0.002, "!": 0.002, ":": 0.002},
    **{"(": 0.002, ")": 0.002, ";": 0.001, "—": 0.001, "...": 0.001},
    **{"/": 0.0005, "%": 0.0003, "$": 0.0003, "&": 0.0003},
}
_ENGLISH_CLITICS = {"'s": 0.008}
_SUFFIXES = {1: "st", 2: "nd", 3: "rd"}
_NUMBERS = [*range(10, 101), *range(200, 1001, 100), *range(1900, 2041)]
_ORDINALS = [f"{day}{_SUFFIXES.get(day if day < 20 else day % 10, 'th')}" for day in range(1, 32)]

# The obscenity list also holds these, which medical and social texts need.
_NOT_OBSCENE = {
    *("abortion", "anal", "anus", "bloody", "breasts", "domination", "escort", "faecal", "fecal", "flange"),
    *("genitals", "intercourse", "nipple", "nipples", "penis", "rectum", "scrotum", "semen", "sex"),
    *("sexual", "sexuality", "sexually", "testicle", "vagina", "vulva"),
}
# Slurs that it lacks.
_ALSO_OBSCENE = {"gook", "gooks", "gyp", "homos", "japs", "kikes", "chinks", "coons", "trannies", "pakis"}

_SPELLED_WORD = re.compile(r"[^\W\d_]\S*")


def checked_language(language: str) -> str:
    code = re.split("[-_]", language.lower())[0]
    code = {"no": "nb", "hr": "sh", "bs": "sh", "tl": "fil"}.get(code, code)
    if code in _UNSPLITTABLE:
        raise TextveilError(f"textveil cannot split '{code}' into words: that needs more than spaces.")
    if code not in LANGUAGES:
        raise TextveilError(f"There is no word list for that language. Choose from: {', '.join(LANGUAGES)}.")
    return code


def marks(language: str) -> dict[str, float]:
    return MARKS | _ENGLISH_CLITICS if language == "en" else MARKS


@lru_cache(maxsize=1)
def word_frequencies(language: str) -> dict[str, float]:
    """Public frequencies of words, small numbers and punctuation. Source: wordfreq (Speer 2022)."""
    import wordfreq

    listed = wordfreq.get_frequency_dict(language)
    # wordfreq writes the digits of longer numbers as zeros, so entries with digits are not real tokens.
    words = {
        word: frequency
        for word, frequency in listed.items()
        if (_SPELLED_WORD.fullmatch(word) and not re.search(r"\d", word)) or word in "0123456789"
    }
    if language == "el":
        words = {re.sub("(?<=.)σ$", "ς", word): frequency for word, frequency in words.items()}
    numbers = {str(number): wordfreq.word_frequency(str(number), language) for number in _NUMBERS}
    if language == "en":
        numbers |= {ordinal: wordfreq.word_frequency(ordinal, language) for ordinal in _ORDINALS}
    return words | numbers | marks(language)


def obscenities(language: str) -> set[str]:
    """Slurs and obscenities in English and in `language`, from the lists of badwords-py."""
    spec = find_spec("badwords")
    assert spec and spec.origin
    folder = Path(spec.origin).parent / "resource" / "words"
    own = folder / f"{'no' if language == 'nb' else language}.txt"
    if not own.exists():
        warnings.warn(
            f"There is no list of obscenities for '{language}', so its vocabulary may hold some.",
            TextveilWarning,
            stacklevel=2,
        )
    files = [file for file in (folder / "en.txt", own) if file.exists()]
    listed = {line.lower() for file in files for line in file.read_text(encoding="utf-8").splitlines()}
    return (listed | _ALSO_OBSCENE) - _NOT_OBSCENE
