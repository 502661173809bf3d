"""Finds the lexicon's nearest word for a token that it lacks, by the token's subwords."""

import heapq
from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from textveil.plumbing.arrays import Ints, blocks
from textveil.text.lexicon.languages import word_frequencies
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.lexicon.subwords import Subwords, nearest_words
from textveil.text.lexicon.word_index import WordIndex

_PREPARED_WORDS = 200_000
# Fewer tokens than this are searched sooner than the prepared answers are loaded.
_WORTH_LOADING = 200
_TOKENS_AT_ONCE = 10_000


def nearest_by_subwords(lexicon: Lexicon, tokens: pl.Series) -> Ints:
    """The word nearest to each token, or -1. Vector files have no subwords."""
    nearest = np.full(len(tokens), -1)
    if len(tokens) >= _WORTH_LOADING and (prepared := prepare_rare_words(lexicon)):
        places = prepared[0].find(tokens)
        nearest = np.where(places < 0, -1, prepared[1][places])
    others = np.flatnonzero(nearest < 0)
    if others.size and lexicon.derived.held.get("tokenizer"):
        nearest[others] = _search(lexicon, tokens[others].to_list())
    return nearest


def prepare_rare_words(lexicon: Lexicon) -> tuple[WordIndex, Ints] | None:
    """The public words that just missed the lexicon, and the search's answer for each. Built once."""

    def list_words() -> np.typing.NDArray[np.uint8]:
        frequencies = word_frequencies(lexicon.language)
        common = heapq.nlargest(_PREPARED_WORDS, frequencies, key=frequencies.__getitem__)
        return np.frombuffer("\n".join(word for word in common if word not in lexicon.ids).encode(), np.uint8)

    def load() -> tuple[WordIndex, Ints]:
        listed = lexicon.derived.table("rare-words", list_words)
        words = pl.Series([listed.tobytes().decode()]).str.split("\n").explode()
        return WordIndex(words), lexicon.derived.table(
            "rare-nearest", lambda: _search(lexicon, words.to_list()), listed
        )

    return lexicon.derived.remember("rare", load) if lexicon.derived.held.get("tokenizer") else None


def _search(lexicon: Lexicon, tokens: Sequence[str]) -> Ints:
    memo = lexicon.derived.held
    subwords = lexicon.derived.remember("subwords", lambda: Subwords(memo["tokenizer"], memo["pieces"]))
    search = partial(nearest_words, subwords, memo["candidates"], memo.get("piece-means", lexicon.vectors))
    nearest = np.concatenate([search(tokens[block]) for block in blocks(len(tokens), _TOKENS_AT_ONCE)])
    if "encoded-words" not in memo:
        return nearest
    encoded = lexicon.derived.remember("encoded", lambda: _encoded_answers(lexicon))
    pairs = zip(tokens, nearest.tolist(), strict=True)
    return np.array([encoded.get(token.lower(), found) for token, found in pairs], np.int64)


def _encoded_answers(lexicon: Lexicon) -> dict[str, int]:
    """A sentence model's answers, which are better than the subwords'."""
    words = lexicon.derived.held["encoded-words"].tobytes().decode().split()
    return dict(zip(words, lexicon.derived.held["encoded-nearest"].tolist(), strict=True))


def stand_ins(lexicon: Lexicon, folded: pl.Series) -> Ints:
    """For each token that the lexicon lacks, a word that may stand for it, or -1."""
    return nearest_by_subwords(lexicon, folded)
