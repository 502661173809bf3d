"""Lemmas from simplemma's dictionaries, less those that would change a fact.

A dictionary files "unpaid" under "unpay", "worse" under "wrong", Czech "nemám" (I have not) under "mít" (to
have) and Spanish "cansada" under a masculine form. So a lemma must keep the word's beginning, and the ending
that it drops must not be one that negates, compares or tells a gender.
"""

import re
from collections.abc import Iterable, Mapping
from os.path import commonprefix

from textveil.text.lexicon.word_lists import english_tags

_CODES = {"sh": "hbs", "fil": "tl"}
# Its verbs hold their negation in the middle, and no short rule finds it.
_WITHOUT_LEMMAS = ("tr",)
_LEAST_STEM, _MOST_REPLACED, _MOST_DROPPED = 4, 3, 5
_TELLING_ENDINGS = {
    "ca": "a$|ss[ae]",
    "da": "ere|e?st|inde|løs",
    "de": "in|er|e?ste|los",
    "fi": ".*(tt[aä]|t[oö]n|t[oö]m|mp[iaä]|mm[aä])",
    "fr": "ère|sse",
    "hu": ".*(tlan|tlen|talan|telen|bb)",
    "it": "a$|ss[ae]$",
    "nb": "ere|e?st|inne|løs",
    "nl": ".?er|.?ste?$|in|es$|loos|loze",
    "sv": "are|ast|inna|lös",
}
# In these languages only a verb's forms and a regular plural are safe: the rest turns "she" into "he".
_VERB_AND_PLURALS = {
    "ca": ("[aei]r$|re$", "|s,|os,a|es"),
    "es": ("[aeií]r$", "|s,|es"),
    "fr": ("[ei]r$|re$", "|s,|x,l|ux"),
    "it": ("[aei]re$", "o|i,a|e,e|i,a|he,o|hi,o|"),
    "pt": ("[aei]r$", "|s,|es,l|is,m|ns,ão|ões"),
}
_ENGLISH_ENDING = re.compile(r"s|es|ies|.?ed|d|ied|.?ing")
_ENGLISH_INFLECTED = ("NNS", "VBZ", "VBD", "VBN", "VBG")


def dictionary(language: str) -> Mapping[str, str]:
    """From each known form, as it is usually written, to its lemma."""
    from simplemma.strategies.dictionaries import dictionary_factory

    code = _CODES.get(language, language)
    if code not in dictionary_factory.SUPPORTED_LANGUAGES or language in _WITHOUT_LEMMAS:
        return {}
    return dictionary_factory.DefaultDictionaryFactory().get_dictionary(code)


def lemmas(words: Iterable[str], known: Mapping[str, str], language: str) -> dict[str, str]:
    """The lemma of each word that has a safe one, as it is usually written."""
    found = {}
    for word in words:
        lemma = known.get(word) or (known.get(word.capitalize()) if language == "de" else None)
        if lemma and lemma.lower() != word and lemma.isalpha() and _is_safe(word, lemma.lower(), language):
            found[word] = lemma
    return found


def _is_safe(word: str, lemma: str, language: str) -> bool:
    stem = len(commonprefix([word, lemma]))  # noqa: RUF071
    dropped, added = word[stem:], lemma[stem:]
    if language == "en":
        # "Gifted" and "hearing" have a meaning of their own, which their tags show.
        inflected = english_tags().get(word, "NNS") in _ENGLISH_INFLECTED
        return stem > 2 and added in ("", "e", "y") and inflected and bool(_ENGLISH_ENDING.fullmatch(dropped))
    if stem < _LEAST_STEM or len(added) > _MOST_REPLACED or len(dropped) > _MOST_DROPPED:
        return False
    if language in _TELLING_ENDINGS and re.match(_TELLING_ENDINGS[language], dropped):
        return False
    verb, plurals = _VERB_AND_PLURALS.get(language, ("", ""))
    return f"{added}|{dropped}" in plurals.split(",") or bool(re.search(verb, lemma))
