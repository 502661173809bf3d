"""Turns texts into terms: folded words, listed phrases, and a tag for each thing known by its shape."""

import numpy as np
import polars as pl

from textveil.auditing.sensitivity.cues import Cues
from textveil.text.masks import find_masks
from textveil.text.tokens import Tokens, fold, for_each_distinct, tokenize

_LONGEST_PHRASE = 3
# After a first name, a word that is rarer than these is taken for a surname.
_COMMON_WORDS = 15_000
_TAGS = {"addresses": "<contact>", "urls": "<url>", "names": "<name>", "places": "<place>"}
_STREETS = (
    *("street", "st", "road", "rd", "avenue", "ave", "lane", "boulevard", "blvd", "terrace", "crescent"),
    *("highway", "parkway"),
)
# These name a street only with a capital.
_CAPITALISED_STREETS = ("Drive", "Close", "Court", "Way", "Place", "Square", "Gardens")
# Seven digits or more that are not an amount, a decimal or a range of years.
_LONG_NUMBER = r"^[+(]?[A-Za-z]{0,4}(?:[\s()./-]{0,2}[0-9]){7,}\w*$"
_NOT_AN_IDENTIFIER = r"^[0-9]+\.[0-9]+$|^[12][0-9]{3}[-/][12][0-9]{3}$|^[0-9]+0000$"


def find_terms(texts: pl.Series, cues: Cues) -> Tokens:
    """One term for each token. The tokens that a phrase has taken in become empty."""
    tokens = tokenize(texts)
    if not len(tokens.flat):
        return tokens
    frame = pl.DataFrame(
        {
            "row": np.arange(len(texts)).repeat(tokens.lengths),
            "token": tokens.flat,
            "word": for_each_distinct(tokens.flat, lambda distinct: pl.Series(list(map(fold, distinct)))),
            "tag": for_each_distinct(tokens.flat, _tags),
        }
    )
    # "Christian" and "Faith" are cues before they are names.
    term = pl.when(pl.col("word").is_in(list(cues.listed))).then("word").otherwise(pl.coalesce("tag", "word"))
    frame = frame.with_columns(term=pl.coalesce(_shape(cues.lexicon.words[:_COMMON_WORDS]), term))
    for length in range(_LONGEST_PHRASE, 1, -1):
        frame = _join_phrases(frame, length, cues.phrases)
    return Tokens(frame["term"], tokens.lengths)


def _tags(tokens: pl.Series) -> pl.Series:
    tags = find_masks(tokens, list(map(fold, tokens)), _TAGS, "en").replace(_TAGS)
    long_number = tokens.str.contains(_LONG_NUMBER) & ~tokens.str.contains(_NOT_AN_IDENTIFIER)
    return pl.select(pl.when(long_number).then(pl.lit("<long-number>")).otherwise(tags)).to_series()


def _beside(column: str, steps: int) -> pl.Expr:
    """The value so many tokens later in the same text."""
    return pl.when(pl.col("row").shift(-steps) == pl.col("row")).then(pl.col(column).shift(-steps))


def _shape(common: list[str]) -> pl.Expr:
    token, word = pl.col("token"), pl.col("word")
    street = word.is_in(_STREETS) | token.is_in(_CAPITALISED_STREETS)
    numbered = pl.any_horizontal(
        _beside("word", -steps).str.contains(r"^[0-9]{1,5}[a-z]?$") for steps in (2, 3)
    )
    named = ~_beside("word", -1).is_in(["the", "a", "of", "on", "in", "and"])
    postcode = word.str.contains("^[a-z]{1,2}[0-9][0-9a-z]?$") & _beside("word", 1).str.contains(
        "^[0-9][a-z]{2}$"
    )
    zip_code = token.str.contains("^[A-Z]{2}$") & _beside("word", 1).str.contains("^[0-9]{5}(-[0-9]{4})?$")
    degrees = r"^[0-9]{1,3}\.[0-9]{4,}"
    coordinates = word.str.contains(degrees) & pl.any_horizontal(
        word.str.contains(r",[0-9]{1,3}\.[0-9]{4}"),
        *(_beside("word", steps).str.contains(degrees) for steps in (1, 2, 3)),
    )
    surname = (_beside("tag", 1) == "<name>") | (
        token.str.contains(r"^\p{Lu}") & _beside("token", 1).str.contains(r"^\p{Lu}\p{Ll}")
    )
    surname |= _beside("word", 1).str.contains(r"^\p{L}{3,}$") & ~_beside("word", 1).is_in(common)
    return (
        pl.when(street & numbered & named)
        .then(pl.lit("<street-address>"))
        .when(postcode | zip_code)
        .then(pl.lit("<postcode>"))
        .when(coordinates)
        .then(pl.lit("<coordinates>"))
        .when((pl.col("tag") == "<name>") & surname & (_beside("tag", 1) != "<place>").fill_null(True))
        .then(pl.lit("<full-name>"))
    )


def _join_phrases(frame: pl.DataFrame, length: int, phrases: list[str]) -> pl.DataFrame:
    phrase = pl.concat_str([_beside("word", steps) for steps in range(length)], separator=" ")
    frame = frame.with_columns(phrase=pl.when(phrase.is_in(phrases)).then(phrase))
    begins = pl.col("phrase").is_not_null()
    taken = pl.any_horizontal(begins.shift(steps, fill_value=False) for steps in range(1, length))
    return frame.with_columns(
        term=pl.when(begins).then("phrase").when(taken).then(pl.lit("")).otherwise("term"),
        word=pl.when(begins | taken).then(pl.lit("")).otherwise("word"),
    )
