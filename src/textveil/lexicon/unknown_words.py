"""Finds the lexicon's nearest word for a token that it lacks, by the token's subwords."""

import heapq
from collections.abc import Sequence

import numpy as np

from textveil.arrays import Bools, Ints
from textveil.lexicon.languages import word_frequencies
from textveil.lexicon.lexicon import Lexicon
from textveil.lexicon.subwords import Subwords, nearest_words

_PREPARED_WORDS = 200_000
# Fewer tokens than this are searched sooner than the prepared answers are loaded.
_WORTH_LOADING = 200


def nearest_by_subwords(lexicon: Lexicon, tokens: Sequence[str]) -> tuple[Ints, Bools]:
    """The word nearest to each token, and whether there is one. Vector files have no subwords."""
    if not tokens or not lexicon._memo.get("tokenizer"):
        return np.zeros(len(tokens), np.int64), np.zeros(len(tokens), bool)
    prepared = prepare_rare_words(lexicon) if len(tokens) >= _WORTH_LOADING else {}
    nearest = np.array([prepared.get(token, -1) for token in tokens])
    others = np.flatnonzero(nearest < 0)
    nearest[others] = _search(lexicon, [tokens[place] for place in others.tolist()])
    return nearest, nearest >= 0


def prepare_rare_words(lexicon: Lexicon) -> dict[str, int]:
    """The search's answers for the public words that just missed the lexicon. Built once."""

    def list_words() -> np.typing.NDArray[np.uint8]:
        frequencies = word_frequencies(lexicon.language)
        common = heapq.nlargest(_PREPARED_WORDS, frequencies, key=frequencies.__getitem__)
        return np.frombuffer("\n".join(word for word in common if word not in lexicon.ids).encode(), np.uint8)

    def load() -> dict[str, int]:
        words = lexicon._table("rare-words", list_words).tobytes().decode().split("\n")
        answers = lexicon._table("rare-nearest", lambda: _search(lexicon, words))
        return dict(zip(words, answers.tolist(), strict=True))

    return lexicon._remember("rare", load) if lexicon._memo.get("tokenizer") else {}


def _search(lexicon: Lexicon, tokens: Sequence[str]) -> Ints:
    memo = lexicon._memo
    subwords = lexicon._remember("subwords", lambda: Subwords(memo["tokenizer"], memo["pieces"]))
    return nearest_words(subwords, memo["candidates"], lexicon.vectors, tokens)[0]
