"""Maps every token to a word of the lexicon, so that every token can go through the mechanism."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from textveil.plumbing.arrays import Bools, Ints, row_counts
from textveil.text.chunk_memory import ChunkMemory, Codes
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.lexicon.unknown_words import nearest_by_subwords
from textveil.text.lexicon.word_index import WordIndex
from textveil.text.lexicon.word_lists import word_lists
from textveil.text.masks import MASKS, capitalised, listed_masks, mask_numbers, placeholders
from textveil.text.tokens import chunk_tokens, contain, fold_all, split_chunks, tokenize_few

_UNKNOWN, _MASKED, _KEPT = 1, 2, 4
_FLAG_BITS = 3
_FEW_BYTES = 8000
_ALIASES = {"n't": "not", "[": "(", "]": ")", "{": "(", "}": ")"}
_MAY_HAVE_ALIAS = r"^n't$|^[\[\]{}]$|[ßς]"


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
        self._masks = masks
        self._index = lexicon.derived.remember("index", lambda: WordIndex.of(lexicon.words))
        self.kept_words = sorted({*keep, *(word_lists(lexicon.language).stopwords if keep_stopwords else ())})
        self._kept_index = WordIndex.of(self.kept_words)
        self._listed_by_user = np.array([word in keep for word in self.kept_words])
        self._placeholders = lexicon.derived.remember("placeholders", self._find_placeholders)
        self.filler = int(self._placeholders[-1])
        self._chunks, self._tokens = ChunkMemory(), ChunkMemory()

    def __call__(self, tokens: pl.Series) -> Mapped:
        return _unpack(self._tokens.look_up(tokens, self._resolve_tokens)[0])

    def map_texts(self, texts: pl.Series) -> tuple[Mapped, Ints]:
        """The same as mapping `tokenize(texts)`, several times faster. Also gives each text's length."""
        if len(texts) + texts.estimated_size() < _FEW_BYTES:
            tokens = tokenize_few(texts.to_list())
            return self(tokens.flat), tokens.lengths
        chunks = split_chunks(texts)
        codes, counts = self._chunks.look_up(chunks.flat, self._resolve_chunks)
        return _unpack(codes), row_counts(counts, chunks.lengths)

    def _resolve_chunks(self, chunks: pl.Series) -> tuple[Codes, Ints]:
        tokens = chunk_tokens(chunks)
        return self._tokens.look_up(tokens.flat, self._resolve_tokens)[0], tokens.lengths

    def _resolve_tokens(self, tokens: pl.Series) -> tuple[Codes, Ints]:
        folded = fold_all(tokens)
        known = self._index.find(folded)
        for place in np.flatnonzero((known < 0) & contain(folded, _MAY_HAVE_ALIAS)).tolist():
            known[place] = self.lexicon.ids.get(_ALIASES.get(folded[place]) or folded[place].casefold(), -1)
        codes = np.where(known < 0, -1, known << _FLAG_BITS)
        masks = mask_numbers(tokens, folded, self._masks, self.lexicon.language)
        codes = np.where(masks < 0, codes, self._placeholders[masks] << _FLAG_BITS | _MASKED)
        if self.kept_words:
            # A word that the user listed is kept even if it is a name. A stop word is not: "Will" is masked.
            kept = self._kept_index.find(folded)
            stays = (kept >= 0) & ((masks < 0) | self._listed_by_user[kept])
            codes = np.where(stays, (len(self.lexicon) + kept) << _FLAG_BITS | _KEPT, codes)

        if codes.min(initial=0) >= 0:
            return codes.astype(np.int32), np.ones(len(codes), np.int64)

        # A number's subwords say nothing about its size.
        unlisted_numbers = (codes < 0) & contain(tokens, r"^[0-9][0-9.,:/-]*$")
        codes[unlisted_numbers] = self._placeholders[MASKS.index("numbers")] << _FLAG_BITS | _UNKNOWN
        unknown = np.flatnonzero(codes < 0)
        # A cased model reads the token as typed better than its folded form.
        forms = folded if self.lexicon.language == "en" else tokens
        nearest = nearest_by_subwords(self.lexicon, forms[unknown])
        nearest[nearest < 0] = self.filler
        # "JohnSmith" and "john_smith" are on no list, but their nearest word is.
        found = pl.Series([self.lexicon.words[word] for word in nearest.tolist()], dtype=pl.String)
        masks = listed_masks(found, capitalised(tokens[unknown]), self._masks, self.lexicon.language)
        nearest = np.where(masks < 0, nearest, self._placeholders[masks])
        codes[unknown] = nearest << _FLAG_BITS | _UNKNOWN | (masks >= 0) * _MASKED
        return codes.astype(np.int32), np.ones(len(codes), np.int64)

    def _find_placeholders(self) -> Ints:
        """The word for each of MASKS, then the filler. Failing that its nearest word, or the commonest."""
        wanted = placeholders(self.lexicon.language)
        words = pl.Series([wanted[name] for name in (*MASKS, "unknown")])
        ids = self._index.find(words)
        ids[ids < 0] = nearest_by_subwords(self.lexicon, words.filter(ids < 0))
        ids[ids < 0] = next((place for place, word in enumerate(self.lexicon.words) if word.isalpha()), 0)
        return ids


def _unpack(codes: Codes) -> Mapped:
    flags = codes.astype(np.uint8)
    words = (codes >> _FLAG_BITS).astype(np.int64)
    return Mapped(words, flags & _UNKNOWN > 0, flags & _MASKED > 0, flags & _KEPT > 0)
