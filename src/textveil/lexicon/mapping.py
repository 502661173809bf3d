"""Maps every token to a word of the lexicon, so that every token can go through the mechanism."""

import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from textveil.arrays import Bools, Ints
from textveil.lexicon.lexicon import Lexicon
from textveil.lexicon.masks import find_masks, placeholders
from textveil.lexicon.store import nearest_by_subwords
from textveil.lexicon.word_lists import word_lists
from textveil.tokens import fold

_UNKNOWN, _MASKED, _KEPT = 1, 2, 4
_FLAG_BITS = 3
_MAX_REMEMBERED = 500_000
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
        self._masks = masks
        self._keep = set(keep)
        self.kept_words = sorted(
            self._keep | (word_lists(lexicon.language).stopwords if keep_stopwords else set())
        )
        self._kept_ids = {word: len(lexicon) + place for place, word in enumerate(self.kept_words)}
        self._placeholders = self._find_placeholders()
        self.filler = self._placeholders["unknown"]
        self._seen = pl.DataFrame(schema={"token": pl.String, "code": pl.Int32})
        self._lock = threading.Lock()

    def __call__(self, tokens: pl.Series) -> Mapped:
        frame = tokens.to_frame("token")
        codes = self._look_up(frame, self._seen).to_numpy(writable=True)
        missing = np.flatnonzero(codes < 0)
        if missing.size:
            unseen = frame[missing]
            distinct = unseen["token"].unique()
            fresh = pl.DataFrame({"token": distinct, "code": self._resolve(distinct)})
            codes[missing] = self._look_up(unseen, fresh).to_numpy()
            self._remember(fresh)
        flags = codes.astype(np.uint8)
        words = (codes >> _FLAG_BITS).astype(np.int64)
        return Mapped(words, flags & _UNKNOWN > 0, flags & _MASKED > 0, flags & _KEPT > 0)

    @staticmethod
    def _look_up(tokens: pl.DataFrame, known: pl.DataFrame) -> pl.Series:
        return tokens.join(known, on="token", how="left", maintain_order="left")["code"].fill_null(-1)

    def _remember(self, fresh: pl.DataFrame) -> None:
        with self._lock:
            if len(self._seen) < _MAX_REMEMBERED:
                # Copying the strings lets go of the batch that they point into.
                fresh = fresh.join(self._seen, on="token", how="anti").with_columns(pl.col("token") + "")
                self._seen = pl.concat([self._seen, fresh], rechunk=True)

    def _resolve(self, tokens: pl.Series) -> np.typing.NDArray[np.int32]:
        spelled = tokens.to_list()
        folded = [fold(token) for token in spelled]
        masks = find_masks(tokens, folded, self._masks, self.lexicon.language).to_list()
        codes = np.array([self._code(word, mask) for word, mask in zip(folded, masks, strict=True)], np.int32)
        unknown = np.flatnonzero(codes < 0)
        # A cased model reads the token as typed better than its folded form.
        forms = folded if self.lexicon.language == "en" else spelled
        nearest, found = nearest_by_subwords(self.lexicon, [forms[place] for place in unknown.tolist()])
        codes[unknown] = np.where(found, nearest, self.filler) << _FLAG_BITS | _UNKNOWN
        return codes

    def _code(self, word: str, mask: str | None) -> int:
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
