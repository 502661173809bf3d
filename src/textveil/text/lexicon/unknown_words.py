"""Finds a word that may stand for a token that the lexicon lacks, and never a mere look-alike."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from xxhash import xxh3_64_intdigest

from textveil.plumbing import cache
from textveil.plumbing.arrays import Ints, Words64
from textveil.text.lexicon.lexicon import Lexicon, relations_of
from textveil.text.lexicon.relations import BROADER
from textveil.text.lexicon.word_index import WordIndex

STAND_INS = "stand-ins"


def stand_ins(lexicon: Lexicon, folded: pl.Series) -> Ints:
    """For each token, the id of its right spelling, its lemma or a broader word, or -1."""
    if not len(folded):
        return np.empty(0, np.int64)
    keys, ids = _table(lexicon)
    if not len(keys):
        return np.full(len(folded), -1)
    hashes = stable_hashes(folded)
    places = np.minimum(keys.searchsorted(hashes), len(keys) - 1)
    return np.where(keys[places] == hashes, ids[places].astype(np.int64), -1)


def stand_in_table(words: pl.Series, ids: Ints) -> Words64:
    """The sorted hashes of the words that have an id, above those ids."""
    hashes = stable_hashes(words.filter(ids >= 0))
    return np.stack([hashes, ids[ids >= 0].astype(np.uint64)])[:, hashes.argsort()].copy(order="C")


def first_found(options: Sequence[Ints]) -> Ints:
    """At each place, the first of the options that is not -1."""
    stacked = np.stack(options)
    found: Ints = np.take_along_axis(stacked, (stacked >= 0).argmax(axis=0)[None], axis=0)[0]
    return found


def prepare_rare_words(lexicon: Lexicon) -> None:
    """Readies a lexicon that will serve many runs, which from now on build its tables whole."""
    lexicon.derived.held["long-lived"] = np.ones(1, bool)
    _table(lexicon)


def _table(lexicon: Lexicon) -> Words64:
    def build() -> Words64:
        table, index = relations_of(lexicon).table, WordIndex.of(lexicon.words)
        options = [index.find(table[name].str.to_lowercase()) for name in ("spelled", "lemma", *BROADER)]
        return stand_in_table(table["word"], first_found(options))

    def load() -> Words64:
        if (folder := lexicon.derived.folder) is None:
            return build()
        name = f"{STAND_INS}-{cache.digest(relations_of(lexicon).identity)}.npy"
        return cache.cached_array(folder / name, build)

    return lexicon.derived.remember(STAND_INS, load)


def stable_hashes(words: pl.Series) -> Words64:
    """Unlike Polars' own, these hashes are the same in every version, so they can be stored."""
    return np.fromiter(map(xxh3_64_intdigest, words.cast(pl.Binary).to_list()), np.uint64, len(words))
