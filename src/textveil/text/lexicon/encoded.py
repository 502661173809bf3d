"""Gives each word the vector that a whole sentence model finds for it.

The mean of a word's pieces puts "melanoma" beside "melon". The whole model puts it beside "carcinoma".
"""

import heapq
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textveil.plumbing.arrays import blocks
from textveil.plumbing.models import load, sentence_vectors
from textveil.text.lexicon.build import Built, from_model
from textveil.text.lexicon.languages import word_frequencies
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.lexicon.subwords import unit

# Public words down to this rank get their nearest word of the lexicon from the model too.
_ENCODED_WORDS = 80_000


def from_encoder(model: str, language: str, device: str | None) -> Built:
    """Everything is encoded now, so that the cached lexicon needs no PyTorch."""
    load(model, "encoder", device)
    static = from_model(model, language)
    known, frequencies = static.lexicon, word_frequencies(language)
    common = heapq.nlargest(_ENCODED_WORDS, frequencies, key=frequencies.__getitem__)
    rare = [word for word in common if word not in known.ids]
    encoded = sentence_vectors([*static.spellings, *rare], model, device)
    encoded = unit(encoded - encoded[: len(known)].mean(axis=0))
    vectors, others = encoded[: len(known)], encoded[len(known) :]
    nearest = np.zeros(len(rare), np.int64)
    for block in blocks(len(rare), 1024):
        nearest[block] = (others[block] @ vectors.T).argmax(axis=1)
    tables: dict[str, NDArray[Any]] = {
        "piece-means": known.vectors,
        "encoded-words": np.frombuffer(" ".join(rare).encode(), np.uint8),
        "encoded-nearest": nearest,
    }
    lexicon = Lexicon(known.words, vectors, known.frequencies, language=language)
    return replace(static, lexicon=lexicon, tables=tables)
