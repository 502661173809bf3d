"""The languages that we can split into words, and the public word list of each."""

import re
from functools import lru_cache

from textveil.errors import TextveilError
from textveil.text.lexicon.swearing import obscene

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

_SPELLED_WORD = re.compile(r"[^\W\d_][^\s\d]*")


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
        if word.isalpha() or _SPELLED_WORD.fullmatch(word) or word in "0123456789"
    }
    if language == "el":
        words = {re.sub("(?<=.)σ$", "ς", word): frequency for word, frequency in words.items()}
    numbers = {str(number): wordfreq.word_frequency(str(number), language) for number in _NUMBERS}
    if language == "en":
        numbers |= {ordinal: wordfreq.word_frequency(ordinal, language) for ordinal in _ORDINALS}
    return words | numbers | marks(language)


def obscenities(language: str) -> set[str]:
    """The public words of a language that are slurs or obscenities."""
    return set(filter(obscene(language).fullmatch, word_frequencies(language)))
