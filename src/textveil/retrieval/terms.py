"""The words that BM25 counts: lower case, of two characters or more, and not stop words."""

import re
from unicodedata import normalize

from textveil.text.lexicon.word_lists import word_lists

_TERM = re.compile(r"\w\w+")


def terms(text: str, language: str) -> list[str]:
    stopwords = word_lists(language).stopwords
    return [term for term in _TERM.findall(normalize("NFKC", text).lower()) if term not in stopwords]
