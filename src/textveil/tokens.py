"""Splits texts into tokens. A punctuation mark, an address, a URL or a number is one token."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from textveil.arrays import Ints

_END = r"(?-u:\b)"
_URL_TAIL = r"""\S*[^\s.,;:!?)"'\]>”’]"""
_DOMAINS = "com|org|net|edu|gov|info|io|uk|de|fr|eu|nl|ca|au|ch"

ADDRESS = r"\w[\w.+%'-]*@\w[\w-]*(?:\.[\w-]+)*|@\w+"
URL = (
    rf"(?i-u:https?://|ftp://|www\.){_URL_TAIL}|\w[\w-]*(?:\.[\w-]+)*\.(?:{_DOMAINS}){_END}(?:/{_URL_TAIL})?"
)
# Spaces join digits only where they look like a telephone or card number.
_GROUP = r"(?:[ \u00a0.-]?\([0-9]{1,5}\) ?[0-9]+|[ \u00a0.-][0-9]{2,})"
_SPACED_NUMBER = (
    rf"\+[0-9]+(?:[ .-][0-9])?{_GROUP}*{_END}|\([0-9]{{2,5}}\) ?[0-9]{{2,}}{_GROUP}*{_END}"
    rf"|[0-9]{{2,5}}{_GROUP}{{2,}}{_END}|[0-9]{{3,5}} [0-9]{{5,}}{_END}"
)
_NUMBER = r"\d+(?:[.,:/-]\d+)+\w*"
# A final 's is a token of its own, so that "Smith's" is masked like "Smith".
_WORD = r"\w+(?:[\p{Cf}]+\w+|['’](?:[[\p{L}]--[sS]]\w*|[sS]\w+))*"
_CLITIC = rf"['’][sS]{_END}"
_EMOJI = r"\p{Extended_Pictographic}(?:[\ufe0f\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})*"
# An unbroken run this long is data, not words. Taking it whole also keeps the search linear.
_BLOB = r"\S{256,}"
_PLAIN = "|".join([_NUMBER, _WORD, _CLITIC, r"\.{2,}|-{2,}", _EMOJI, r"[^\s\p{C}]"])
_TOKEN = "|".join([_BLOB, ADDRESS, URL, _SPACED_NUMBER, _PLAIN])

_PLAIN_MARKS = str.maketrans({"’": "'", "‘": "'", "`": "'", "−": "-", "‐": "-"} | dict.fromkeys("“”„«»", '"'))


@dataclass(frozen=True, repr=False)
class Tokens:
    """The tokens of several texts, end to end, and how many each text has."""

    flat: pl.Series
    lengths: Ints


def tokenize(texts: pl.Series, *, released: bool = False) -> Tokens:
    """A missing text has no tokens. In text that we `released`, neighbouring numbers are separate words."""
    lists = texts.str.extract_all(_PLAIN if released else _TOKEN)
    lengths = lists.list.len().fill_null(0).to_numpy().astype(np.int64)
    return Tokens(lists.explode(empty_as_null=False, keep_nulls=False), lengths)


def fold(token: str) -> str:
    """The spelling under which a vocabulary knows a token."""
    if not token.isascii():
        token = unicodedata.normalize("NFKC", token.translate(_PLAIN_MARKS))
        token = "".join(char for char in token if unicodedata.category(char) != "Cf")
        token = token.replace("İ", "i").replace("–", "--").replace("—", "--")
    if token.startswith(("..", "--")):
        return "..." if token[0] == "." else "—"
    return token.lower()


def matches(tokens: pl.Series, pattern: str) -> pl.Series:
    return tokens.str.contains(f"^(?:{pattern})$")


def for_each_distinct(tokens: pl.Series, compute: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """A value for every token, computed once for each different one."""
    distinct = tokens.unique()
    values = pl.DataFrame({"token": distinct, "value": compute(distinct)})
    return tokens.to_frame("token").join(values, on="token", how="left", maintain_order="left")["value"]
