"""What may stand for each public word of a language: its right spelling, its lemma, or a broader word."""

import io
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.metadata import version
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from textveil.plumbing import cache
from textveil.plumbing.progress import announce
from textveil.text.lexicon.broader import DEPTH, Nouns, broader_words
from textveil.text.lexicon.health_terms import health_terms
from textveil.text.lexicon.lemmas import dictionary, lemmas
from textveil.text.lexicon.swearing import obscene
from textveil.text.lexicon.typos import typos
from textveil.text.lexicon.word_lists import english_tags
from textveil.text.wordnet import wordnet_sha256

BROADER = tuple(f"broader-{step}" for step in range(DEPTH))
# Raise this whenever a rule changes which word stands for which.
_RULES = 7
_CORRECTED_WORDS, _LEMMATISED_WORDS = 20_000, 200_000
_LEAST_UNTAGGED, _MEDICAL = 7, ("health-condition", "drug")
# Other ways to type a mark.
_MARKS = {"`": "'", "–": "—", "--": "—", "---": "—", "•": "-", "..": "...", "....": "..."}
# These are no mere plurals. WordNet knows many more.
_OWN_PLURALS = re.compile(
    "aids|shingles|hives|piles|mumps|blues|shakes|runs|glasses|goods|arms|customs|damages|premises|remains"
    "|savings|earnings|means|odds|papers|quarters|spirits|braces|contacts|sweets|chips|terms|rights"
)
_SCHEMA = {"word": pl.String, "frequency": pl.Float64} | dict.fromkeys(
    ["spelled", "lemma", *BROADER], pl.String
)


@dataclass(frozen=True)
class Relations:
    language: str
    wordnet: Path | None

    @cached_property
    def identity(self) -> dict[str, str | int | None]:
        """All that shapes the table."""
        wordnet = wordnet_sha256(self.wordnet) if self.wordnet else None
        return {"rules": _RULES, **_versions(), "wordnet": wordnet}

    @property
    def table(self) -> pl.DataFrame:
        """A row for each `word` with its `frequency`, then `spelled`, `lemma` and BROADER, which may be null.

        A lemma is as it is usually written. The rest is in lower case.
        """
        return _table(self)


@lru_cache(maxsize=1)
def _versions() -> dict[str, str]:
    return {name: version(name) for name in ("simplemma", "textblob", "wordfreq")}


@lru_cache(maxsize=2)
def _table(relations: Relations) -> pl.DataFrame:
    def build() -> NDArray[np.uint8]:
        announce("Listing lemmas and broader words, once.")
        return np.frombuffer(_derive(relations).write_csv().encode(), np.uint8)

    name = f"{relations.language}-{cache.digest(relations.identity)}.npy"
    stored = cache.cached_array(cache.cache_path("relations", name), build)
    return pl.read_csv(io.BytesIO(stored.data), schema=_SCHEMA)


def forget_relations() -> None:
    _table.cache_clear()


def _derive(relations: Relations) -> pl.DataFrame:
    import wordfreq

    language = relations.language
    frequencies, known = wordfreq.get_frequency_dict(language), dictionary(language)
    public = list(frequencies)[:_LEMMATISED_WORDS]
    if language == "en":
        spelled, lemma_of, broader = _english(public, frequencies, dict(known.items()), relations.wordnet)
    else:
        if language == "de":
            # wordfreq writes ß as ss.
            public += [word.replace("ss", "ß", 1) for word in public if "ss" in word]
        spelled, lemma_of, broader = {}, lemmas(public, known, language), {}
    spelled |= _MARKS
    banned = obscene(language).fullmatch
    lemma_of = {word: lemma for word, lemma in lemma_of.items() if not banned(lemma.lower())}
    words = [word for word in spelled | lemma_of | broader if word not in broader or not banned(word)]
    meant = [spelled.get(word, word) for word in words]
    kinds = [broader.get(word, []) for word in meant]
    columns = [words, [frequencies.get(word, 0.0) for word in words], list(map(spelled.get, words))]
    columns.append(list(map(lemma_of.get, meant)))
    columns += [[each[step] if step < len(each) else None for each in kinds] for step in range(DEPTH)]
    return pl.DataFrame(dict(zip(_SCHEMA, columns, strict=True)), schema=_SCHEMA)


def _english(
    public: list[str], frequencies: dict[str, float], known: dict[str, str], wordnet: Path | None
) -> tuple[dict[str, str], dict[str, str], dict[str, list[str]]]:
    tags, nouns = english_tags(), Nouns(wordnet) if wordnet else None

    def is_name(word: str) -> bool:
        """A stand-in comes after the masks, so it must not bring out a name that they missed."""
        return word not in tags and (word.title() in known or tags.get(word.title(), "").startswith("NNP"))

    def is_word(word: str) -> bool:
        in_wordnet = nouns is not None and word in nouns.senses
        return in_wordnet or word in known or word.title() in known or word in tags

    plain = [word for word in public[:_CORRECTED_WORDS] if word in known and word.isalpha()]
    banned = obscene("en").fullmatch
    spelled = {
        slip: word
        for slip, word in typos(plain, frequencies, is_word).items()
        if word in tags and word.title() not in known and not banned(word)
    }
    lemma_of = {
        word: lemma
        for word, lemma in lemmas(public, known, "en").items()
        if lemma.islower() and not is_name(word) and not is_name(lemma)
        if frequencies.get(lemma, 0) > frequencies[word] / 20
        if word[-1] != "s" or not (_OWN_PLURALS.fullmatch(word) or (nouns and word in nouns.senses))
    }

    def is_plain_noun(word: str, kind: str) -> bool:
        """Not "shook" or "bones", which are mostly other words' forms, nor "baker" or "sene"."""
        is_name_too = word.title() in known and (kind == "person" or word.title() in tags)
        is_obscure = len(word) < _LEAST_UNTAGGED and word not in tags and kind not in _MEDICAL
        is_base = tags.get(word, "NN") == "NN" and known.get(word, word) == word
        return is_base and not (is_name(word) or is_name_too or is_obscure)

    found = broader_words(nouns) if nouns else {}
    broader = {word: kinds for word, kinds in found.items() if is_plain_noun(word, kinds[-1])}
    # WordNet's are kept where they are narrower.
    for word, kinds in health_terms(frequencies).items():
        if kinds[0] not in broader.get(word, ())[1:]:
            broader[word] = kinds
    plurals = {
        word: broader[lemma] for word, lemma in lemma_of.items() if word[-1] == "s" and lemma in broader
    }
    return spelled, lemma_of, broader | plurals
