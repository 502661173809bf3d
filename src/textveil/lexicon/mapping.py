"""Maps every token to a word of the lexicon, so that every token can go through the mechanism."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from textveil.arrays import Bools, Ints
from textveil.lexicon.chunk_memory import ChunkMemory, Codes
from textveil.lexicon.lexicon import Lexicon
from textveil.lexicon.masks import masker, placeholders
from textveil.lexicon.unknown_words import nearest_by_subwords
from textveil.lexicon.word_lists import word_lists
from textveil.tokens import chunk_tokens, fold, split_chunks

_UNKNOWN, _MASKED, _KEPT = 1, 2, 4
_FLAG_BITS = 3
_ALIASES = {"n't": "not", "[": "(", "]": ")", "{": "(", "}": ")"}


@dataclass(frozen=True, repr=False)
class Mapped:
    """For each token, its word's id and how it got there. A kept token's id counts on past the lexicon."""

    words: Ints
    unknown: Bools
    masked: Bools
    kept: Bools


class Mapper:
    """Remembers the tokens that it has seen, so it must not outlive one run."""

    def __init__(
        self, lexicon: Lexicon, masks: Sequence[str], keep: Collection[str] = (), keep_stopwords: bool = False
    ) -> None:
        self.lexicon = lexicon
        self._mask_of = masker(masks, lexicon.language)
        self._keep = set(keep)
        self.kept_words = sorted(
            self._keep | (word_lists(lexicon.language).stopwords if keep_stopwords else set())
        )
        self._kept_ids = {word: len(lexicon) + place for place, word in enumerate(self.kept_words)}
        self._placeholders = self._find_placeholders()
        self.filler = self._placeholders["unknown"]
        self._chunks = ChunkMemory(self._resolve_chunks)
        self._tokens = ChunkMemory(self._resolve_tokens)

    def __call__(self, tokens: pl.Series) -> Mapped:
        return _unpack(self._tokens.look_up(tokens)[0])

    def map_texts(self, texts: pl.Series) -> tuple[Mapped, Ints]:
        """The same as mapping `tokenize(texts)`, several times faster. Also gives each text's length."""
        chunks = split_chunks(texts)
        codes, counts = self._chunks.look_up(chunks.flat)
        ends = np.append(0, counts.cumsum())[chunks.lengths.cumsum()]
        return _unpack(codes), np.diff(ends, prepend=0)

    def _resolve_chunks(self, chunks: pl.Series) -> tuple[Codes, Ints]:
        lists = list(map(chunk_tokens, chunks.to_list()))
        tokens = pl.Series(list(chain.from_iterable(lists)), dtype=pl.String)
        return self._tokens.look_up(tokens)[0], np.fromiter(map(len, lists), np.int64, len(lists))

    def _resolve_tokens(self, tokens: pl.Series) -> tuple[Codes, Ints]:
        spelled = tokens.to_list()
        codes = np.fromiter(map(self._code, spelled), np.int32, len(spelled))
        unknown = np.flatnonzero(codes < 0)
        # A cased model reads the token as typed better than its folded form.
        form = fold if self.lexicon.language == "en" else str
        nearest, found = nearest_by_subwords(
            self.lexicon, [form(spelled[place]) for place in unknown.tolist()]
        )
        codes[unknown] = np.where(found, nearest, self.filler) << _FLAG_BITS | _UNKNOWN
        return codes, np.ones(len(codes), np.int64)

    def _code(self, token: str) -> int:
        word = fold(token)
        mask = self._mask_of(token, word)
        # A word that the user listed is kept even if it is a name. A stop word is not: "Will" is masked.
        if word in self._kept_ids and (mask is None or word in self._keep):
            return self._kept_ids[word] << _FLAG_BITS | _KEPT
        if mask:
            return self._placeholders[mask] << _FLAG_BITS | _MASKED
        ids = self.lexicon.ids
        known = ids.get(word)
        if known is None:
            known = ids.get(_ALIASES.get(word) or word.casefold())
        return -1 if known is None else known << _FLAG_BITS

    def _find_placeholders(self) -> dict[str, int]:
        """A lexicon that lacks a placeholder uses its nearest word, or else its commonest."""
        ids, wanted = self.lexicon.ids, placeholders(self.lexicon.language)
        commonest = next((place for place, word in enumerate(self.lexicon.words) if word.isalpha()), 0)
        lacking = [word for word in wanted.values() if word not in ids]
        nearest, found = nearest_by_subwords(self.lexicon, lacking)
        substitutes = dict(zip(lacking, np.where(found, nearest, commonest).tolist(), strict=True))
        return {mask: ids[word] if word in ids else substitutes[word] for mask, word in wanted.items()}


def _unpack(codes: Codes) -> Mapped:
    flags = codes.astype(np.uint8)
    words = (codes >> _FLAG_BITS).astype(np.int64)
    return Mapped(words, flags & _UNKNOWN > 0, flags & _MASKED > 0, flags & _KEPT > 0)
