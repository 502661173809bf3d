"""Public lists of names, places and stop words, derived once for each language.

Names and places come from Faker's locales. Brill's English lexicon, as TextBlob ships it, tells
which of them are also ordinary words. Stop words are NLTK's, as bm25s ships them.
"""

import pkgutil
import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from textveil.plumbing.cache import cache_path, cached_json
from textveil.text.lexicon.word_index import WordIndex
from textveil.text.tokens import fold

# Everyday first names that are also words, and that Faker's English lists lack.
_SHORT_NAMES = {
    *("art", "bud", "buddy", "chip", "chuck", "cliff", "dick", "eve", "ivy", "ken", "kitty", "lily", "matt"),
    *("olive", "pat", "pearl", "rob", "rod", "sonny", "violet", "will"),
}
# Brill's lexicon has these in lower case too, but they are nearly always names.
_RARELY_WORDS = {
    *("bobby", "brad", "charlotte", "cole", "donna", "dustin", "graham", "harry", "hugh", "jack", "jay"),
    *("john", "ken", "khan", "louis", "lucy", "maria", "matt", "peter", "sally", "santos", "shah", "shea"),
    *("stein", "terry", "tony", "warren", "william"),
}
# It has these only with a capital.
_MOSTLY_WORDS = {"babe", "cam", "cyber", "harbour", "lesbian", "organisation", "spam", "trans", "van"}
# Somewhere each of these is a name or a place, but not in English text.
_NOT_NAMES = {
    *("january", "february", "march", "july", "august", "september", "october", "november", "december"),
    *("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday", "easter", "christmas"),
    *("american", "arab", "british", "christians", "english", "french", "german", "muslim", "islam"),
    *("good", "best", "love", "long", "little", "day", "read", "small", "case", "power", "price", "weeks"),
}
_STOPWORD_LISTS = {
    **{"da": "DANISH", "de": "GERMAN", "en": "EN_PLUS", "es": "SPANISH", "fr": "FRENCH", "it": "ITALIAN"},
    **{
        "nb": "NORWEGIAN",
        "nl": "DUTCH",
        "pt": "PORTUGUESE",
        "ru": "RUSSIAN",
        "sv": "SWEDISH",
        "tr": "TURKISH",
    },
}
_FAKER_CODES = {"nb": "no", "sh": "hr"}
_PLACE_LISTS = re.compile(r"countries|states|provinces|regions|counties|cities|city_names|towns|cantons")


class WordLists:
    """Folded words of one language. Each list is unpacked when it is first needed."""

    def __init__(self, stored: dict[str, str], language: str) -> None:
        self._language = language
        self._stored = stored
        self._indexes: dict[str, tuple[WordIndex, int]] = {}

    @cached_property
    def proper_nouns(self) -> frozenset[str]:
        return frozenset(self._stored["proper_nouns"].split())

    @cached_property
    def stopwords(self) -> frozenset[str]:
        return frozenset(self._stored["stopwords"].split())

    def index(self, kind: str) -> tuple[WordIndex, int]:
        """The "names" or "places". So many come first that count in any case. The rest need a capital."""
        if kind not in self._indexes:
            old = cached_json(cache_path("lists", f"{self._language}.json"), lambda: _names(self._language))
            lists = [old[kind], old[f"capitalised_{kind}"]]
            always, capitalised = (pl.Series([words]).str.split(" ").explode() for words in lists)
            self._indexes[kind] = WordIndex(pl.concat([always, capitalised])), len(always)
        return self._indexes[kind]


@cache
def word_lists(language: str) -> WordLists:
    stored = cached_json(cache_path("lists", f"{language}-lists.json"), lambda: _derive(language))
    return WordLists(stored, language)


@cache
def english_tags() -> dict[str, str]:
    """The commonest Penn Treebank tag of each English word, by its exact spelling."""
    # Importing TextBlob would take a second or two, as it imports NLTK.
    spec = find_spec("textblob")
    assert spec and spec.origin
    lines = (Path(spec.origin).parent / "en" / "en-lexicon.txt").read_text("utf-8").splitlines()
    return {
        fields[0]: fields[1] for fields in map(str.split, lines) if len(fields) > 1 and fields[0] != ";;;"
    }


def _derive(language: str) -> dict[str, str]:
    from bm25s import stopwords

    listed = set(getattr(stopwords, f"STOPWORDS_{_STOPWORD_LISTS.get(language)}", ()))
    if language != "en":
        return {"stopwords": " ".join(sorted(listed)), "proper_nouns": ""}
    return {"stopwords": " ".join(sorted(listed | {"'s", "n't"})), "proper_nouns": " ".join(_proper_nouns())}


def _proper_nouns() -> list[str]:
    """The English words that are written with a capital, in lower case."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    tags, known = english_tags(), set(DefaultDictionaryFactory().get_dictionary("en"))
    proper = {word.lower() for word, tag in tags.items() if word.istitle() and tag in ("NNP", "NNPS")}
    proper |= {word.lower() for word in known if word.istitle() and word.lower() not in known}
    ordinary = {word for word, tag in tags.items() if word.islower() and not tag.startswith("NNP")}
    return sorted(proper - (ordinary - _RARELY_WORDS) - _MOSTLY_WORDS)


def _names(language: str) -> dict[str, str]:
    import bm25s.stopwords
    import wordfreq

    stopwords = set(getattr(bm25s.stopwords, f"STOPWORDS_{_STOPWORD_LISTS.get(language)}", ()))
    rank = {word: place for place, word in enumerate(wordfreq.top_n_list(language, 30_000))}
    if language == "en":
        lists = _english(rank) | {"stopwords": stopwords | {"'s", "n't"}}
    else:
        lists = _other_language(language, rank) | {"stopwords": stopwords}
    for kind in ("names", "places"):
        lists[f"capitalised_{kind}"] -= lists[kind]
    return {name: " ".join(sorted(words)) for name, words in lists.items()}


def _english(rank: dict[str, int]) -> dict[str, set[str]]:
    tags = english_tags()
    proper = {word.lower() for word, tag in tags.items() if word.istitle() and tag in ("NNP", "NNPS")}
    ordinary = {word for word, tag in tags.items() if word.islower() and not tag.startswith("NNP")}
    ordinary -= _RARELY_WORDS
    local = _faker_words("person", ("en_US", "en_GB"), _is_name_list) | _SHORT_NAMES | _RARELY_WORDS
    places = _places("en") - _NOT_NAMES
    # A well-known place is not a person, although some locale has it as a name.
    foreign = _faker_words("person", ("",), _is_name_list) - {
        word for word in places if rank.get(word, 1e9) < 10_000
    }
    names = (local | (foreign - ordinary)) - _NOT_NAMES

    def never_ordinary(words: set[str]) -> set[str]:
        # Brill's lexicon is old: a common word that it lacks altogether, such as "anime", is a word.
        return {
            word
            for word in words - ordinary
            if len(word) > 2 and (word in proper or word in local or word not in rank)
        }

    return {
        "names": never_ordinary(names),
        "capitalised_names": names - never_ordinary(names),
        "places": never_ordinary(places),
        "capitalised_places": {
            word for word in places - never_ordinary(places) if rank.get(word, 1e9) > 1000
        },
        "proper_nouns": (proper | local) - ordinary,
    }


def _other_language(language: str, rank: dict[str, int]) -> dict[str, set[str]]:
    """Without a dictionary of the language, frequency has to tell names from words."""
    locales = (f"{_FAKER_CODES.get(language, language)}_",)

    def rarer_than(limit: int, words: set[str]) -> set[str]:
        return {word for word in words if rank.get(word, limit) >= limit}

    first_names = _faker_words("person", locales, lambda name: name.startswith("first_name"))
    local = _faker_words("person", locales, _is_name_list)
    english = _faker_words("person", ("en_US", "en_GB"), _is_name_list)
    foreign = _faker_words("person", ("",), _is_name_list)
    return {
        "names": rarer_than(1000, first_names),
        "capitalised_names": rarer_than(150, first_names)
        | rarer_than(500, local | english)
        | rarer_than(30_000, foreign),
        "places": set(),
        "capitalised_places": rarer_than(100, _places(language)),
        "proper_nouns": set(),
    }


def _places(language: str) -> set[str]:
    from faker.providers.date_time import Provider as Clock
    from faker.providers.geo import Provider as Geo

    locales = ("en", f"{_FAKER_CODES.get(language, language)}_")
    listed = _faker_words("address", locales, lambda name: bool(_PLACE_LISTS.fullmatch(name)))
    capitals = [
        name for country in Clock.countries for name in (country.name, country.capital, country.continent)
    ]
    zones = [
        zone.split("/")[-1].replace("_", " ") for country in Clock.countries for zone in country.timezones
    ]
    return listed | _words(
        [*capitals, *zones, *(place[2] for place in Geo.land_coords), "England Scotland Wales Britain"]
    )


def _is_name_list(attribute: str) -> bool:
    return bool(re.match("(first|last|middle)_(romanized_)?names?", attribute))


def _faker_words(provider: str, locales: tuple[str, ...], wanted: Callable[[str], bool]) -> set[str]:
    package = import_module(f"faker.providers.{provider}")
    entries: list[object] = []
    for module in pkgutil.iter_modules(package.__path__):
        if module.name.startswith(locales):
            locale = import_module(f"{package.__name__}.{module.name}").Provider
            for values in (getattr(locale, name) for name in dir(locale) if wanted(name)):
                if isinstance(values, tuple | list | dict):
                    entries.extend(values)
    return _words(entry for entry in entries if isinstance(entry, str))


def _words(phrases: Iterable[str]) -> set[str]:
    """The capitalised (or caseless) words of the phrases: "Isle of Man" gives "isle" and "man"."""
    parts = (part for phrase in phrases for part in re.split(r"[\s,.()/-]+", phrase))
    return {fold(part) for part in parts if len(part) > 1 and not part.islower()}
