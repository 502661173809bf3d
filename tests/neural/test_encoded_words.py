import numpy as np
import polars as pl
import pytest

from textveil import Lexicon, TextveilError, privatize
from textveil.plumbing import models
from textveil.text.lexicon import encoded
from textveil.text.lexicon.unknown_words import nearest_by_subwords


def test_words_get_the_whole_models_vectors_once(tiny, small_world, monkeypatch):
    monkeypatch.setattr(encoded, "word_frequencies", lambda language: {"dog": 2, "cating": 1})
    lexicon = Lexicon.load(tiny["encoder"], encode_words=True)
    raw = models.sentence_vectors([*lexicon.words, "cating"], tiny["encoder"])
    centred = raw - raw[:-1].mean(axis=0)
    centred /= np.linalg.norm(centred, axis=1, keepdims=True)
    assert lexicon.vectors == pytest.approx(centred[:-1], abs=1e-3)
    nearest = nearest_by_subwords(lexicon, pl.Series(["cating", "cliniczq"]))
    assert nearest[0] == (centred[:-1] @ centred[-1]).argmax() and nearest[1] >= 0

    monkeypatch.setattr(encoded, "from_encoder", None)
    named = privatize("the dog", epsilon=9, vectors=tiny["encoder"], encode_words=True).receipt.mechanism[
        "lexicon"
    ]
    assert (named["source"], named["sha256"]) == ("encoder (encoded words)", lexicon.sha256)
    assert Lexicon.load(tiny["encoder"]).sha256 != lexicon.sha256


def test_a_vector_file_cannot_encode(tmp_path):
    (tmp_path / "vectors.txt").write_text("dog 1 0\ncat 0 1\n")
    with pytest.raises(TextveilError, match="needs a sentence model"):
        Lexicon.load(tmp_path / "vectors.txt", encode_words=True)
