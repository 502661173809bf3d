"""Splits texts into tokens. A punctuation mark, an address, a URL or a number is one token.

Texts are first cut at spaces into chunks, in bulk. Most chunks repeat, so the slow patterns run
only once for each different one.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
import polars as pl

from textveil.plumbing.arrays import Bools, Ints, row_counts, spans, starts

_URL_TAIL = r"""\S*[^\s.,;:!?)"'\]>”’]"""
_DOMAINS = "com|org|net|edu|gov|info|io|uk|de|fr|eu|nl|ca|au|ch"

ADDRESS = r"\w[\w.+%'-]*@\w[\w-]*(?:\.[\w-]+)*|@\w+"
URL = rf"(?i:https?://|ftp://|www\.){_URL_TAIL}|\w[\w-]*(?:\.[\w-]+)*\.(?:{_DOMAINS})\b(?:/{_URL_TAIL})?"
# `split_chunks` turns a space between digits into this. It joins telephone and card numbers only.
_GAP = "\u00a0"
_GROUP = rf"(?:[{_GAP}.-]?\([0-9]{{1,5}}\){_GAP}?[0-9]+|[{_GAP}.-][0-9]{{2,}})"
_GROUPED_NUMBER = (
    rf"\+[0-9]+(?:[{_GAP}.-][0-9])?{_GROUP}{{0,8}}\b|\([0-9]{{2,5}}\){_GAP}?[0-9]{{2,}}{_GROUP}{{0,8}}\b"
    rf"|[0-9]{{2,5}}{_GROUP}{{2,8}}\b|[0-9]{{3,5}}{_GAP}[0-9]{{5,}}\b"
)
_NUMBER = r"\d+(?:[.,:/-]\d+)+\w*"
# A final 's is a token of its own, so that "Smith's" is masked like "Smith".
_WORD = r"\w+(?:\p{Cf}+\w+|['’](?:[^\P{L}sS]\w*|[sS]\w+))*"
_CLITIC = r"['’][sS]\b"
_EMOJI = r"\p{Extended_Pictographic}(?:[\ufe0f\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})*"
# An unbroken run this long is data, not words. Taking it whole also keeps the search linear.
_BLOB_LENGTH = 256
# Python reads fewer tokens than this in less than the fixed cost of a Polars call.
FEW_TOKENS = 600

_PLAIN = "|".join([_NUMBER, _WORD, _CLITIC, r"\.{2,}|-{2,}", _EMOJI, r"[^\s\p{C}]"])
_TOKEN = "|".join([ADDRESS, URL, _GROUPED_NUMBER, _PLAIN])
# Polars is slow with Unicode classes. On ASCII text these mean the same, and are ten times faster.
_ASCII_CLASSES = {
    **{f"|{_EMOJI}": "", r"[^\s\p{C}]": "[!-~]", r"[^\P{L}sS]": "[A-RT-Za-rt-z]", r"\p{Cf}": r"\x00"},
    **{
        r"\w": "[0-9A-Za-z_]",
        r"\d": "[0-9]",
        r"\S": "[!-~]",
        r"\s": r"\t\n\r",
        r"\b": r"(?-u:\b)",
        "(?i:": "(?i-u:",
    },
}
_BETWEEN_DIGITS = r"([0-9)]) ([0-9(])"
# The same, written so that the regex engine looks for literal pairs, five times as fast.
_HAS_GAP = "|".join(f"[{before}] [0-9(]" for before in "0123456789)")
_PLAIN_MARKS = str.maketrans({"’": "'", "‘": "'", "`": "'", "−": "-", "‐": "-"} | dict.fromkeys("“”„«»", '"'))


@dataclass(frozen=True, repr=False)
class Tokens:
    """The tokens of several texts, end to end, and how many each text has."""

    flat: pl.Series
    lengths: Ints


def tokenize(texts: pl.Series, *, released: bool = False) -> Tokens:
    """A missing text has no tokens. In text that we `released`, neighbouring numbers are separate words."""
    chunks = split_chunks(texts)
    distinct, kinds = _dictionary(chunks.flat)
    known = chunk_tokens(distinct, released=released)
    sizes = known.lengths[kinds]
    flat = known.flat.gather(spans(starts(known.lengths)[kinds], sizes))
    return Tokens(flat, row_counts(sizes, chunks.lengths))


def tokenize_few(texts: list[str | None]) -> Tokens:
    """The same as `tokenize`, and faster for a page or two, since each Polars call has a fixed cost."""
    split, flat, lengths = _splitter(_TOKEN), list[str](), []
    for text in texts:
        text, before = text or "", len(flat)
        for _ in range(2):
            text = re.sub(_BETWEEN_DIGITS, rf"\1{_GAP}\2", text)
        for chunk in text.split(" "):
            flat += [chunk] if chunk.isalpha() else split(chunk)
        lengths.append(len(flat) - before)
    return Tokens(pl.Series(flat, dtype=pl.String), np.array(lengths, np.int64))


def split_chunks(texts: pl.Series) -> Tokens:
    """Cuts at the spaces that no token crosses."""
    spaced = texts.str.contains(_HAS_GAP)
    if spaced.any():
        rows = spaced.arg_true()
        # Matches cannot overlap, so "1 2 3" takes two passes.
        joined = texts.gather(rows).str.replace_all(_BETWEEN_DIGITS, "${1}" + _GAP + "${2}")
        texts = texts.clone().scatter(rows, joined.str.replace_all(_BETWEEN_DIGITS, "${1}" + _GAP + "${2}"))
    return _flatten(texts.str.split(" "))


def chunk_tokens(chunks: pl.Series, *, released: bool = False) -> Tokens:
    pattern = _PLAIN if released else _TOKEN
    simple = ~chunks.str.contains(r"[^!-~\t\n\r]").to_numpy() & (
        chunks.str.len_bytes().to_numpy() < _BLOB_LENGTH
    )
    ascii_pattern = reduce(lambda text, change: text.replace(*change), _ASCII_CLASSES.items(), pattern)
    if simple.all():
        return _flatten(chunks.str.extract_all(ascii_pattern))
    fast = _flatten(chunks.filter(simple).str.extract_all(ascii_pattern))
    split = _splitter(pattern)
    slow = [[chunk] if chunk.isalpha() else split(chunk) for chunk in chunks.filter(~simple).to_list()]
    flat = pl.concat([fast.flat, pl.Series([token for tokens in slow for token in tokens], dtype=pl.String)])
    lengths = np.concatenate([fast.lengths, np.fromiter(map(len, slow), np.int64, len(slow))])
    moved_to = np.where(simple, simple.cumsum(), simple.sum() + (~simple).cumsum()) - 1
    return Tokens(flat.gather(spans(starts(lengths)[moved_to], lengths[moved_to])), lengths[moved_to])


@cache
def _splitter(pattern: str) -> Callable[[str], list[str]]:
    import regex

    compiled = regex.compile(rf"\S{{{_BLOB_LENGTH},}}|{pattern}")
    # Keeping the interpreter lock is much faster than passing it on for each short search.
    return lambda chunk: compiled.findall(chunk, concurrent=False)


def _flatten(lists: pl.Series) -> Tokens:
    sizes = lists.list.len()
    lengths = (sizes.fill_null(0) if sizes.has_nulls() else sizes).to_numpy().astype(np.int64)
    return Tokens(lists.explode(empty_as_null=False, keep_nulls=False), lengths)


def fold(token: str) -> str:
    """The spelling under which a vocabulary knows a token."""
    if not token.isascii():
        token = unicodedata.normalize("NFKC", token).translate(_PLAIN_MARKS)
        token = "".join(char for char in token if unicodedata.category(char) != "Cf")
        token = token.replace("İ", "i").replace("–", "--").replace("—", "--")
    if token.startswith(("..", "--")):
        return "..." if token[0] == "." else "—"
    return token.lower()


def contain(tokens: pl.Series, pattern: str) -> Bools:
    """Which tokens hold a match. Python and Polars must agree on the pattern, so use no Unicode class."""
    if len(tokens) < FEW_TOKENS:
        return np.fromiter(map(bool, map(re.compile(pattern).search, tokens.to_list())), bool, len(tokens))
    found: Bools = tokens.str.contains(pattern).to_numpy()
    return found


def fold_all(tokens: pl.Series) -> pl.Series:
    if len(tokens) < FEW_TOKENS:
        return pl.Series(list(map(fold, tokens.to_list())), dtype=pl.String)
    unusual = np.flatnonzero(tokens.str.contains(r"[^!-~]|^[.-].").to_numpy())
    folded = tokens.str.to_lowercase()
    return folded.scatter(unusual, list(map(fold, tokens[unusual].to_list()))) if len(unusual) else folded


def matches(tokens: pl.Series, pattern: str) -> pl.Series:
    return tokens.str.contains(f"^(?:{pattern})$")


def for_each_distinct(tokens: pl.Series, compute: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """A value for every token, computed once for each different one."""
    distinct, kinds = _dictionary(tokens)
    return compute(distinct).gather(kinds)


def _dictionary(strings: pl.Series) -> tuple[pl.Series, Ints]:
    """The different strings, and which of them each string is."""
    distinct = strings.unique()
    return distinct, strings.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64)
