import numpy as np
import polars as pl
import pytest

import textveil
from textveil import Lexicon

MOODS = (["bad", "poor", "wrong", "worst"], ["good", "great", "best", "love"])


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def lexicon():
    whole = Lexicon.load()
    return Lexicon(whole.words[:900], whole.vectors[:900], whole.frequencies[:900])


@pytest.fixture(scope="session")
def vectors(lexicon, tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "small.vec"
    rows = zip(lexicon.words, lexicon.vectors[:, :48].round(3), strict=True)
    path.write_text("\n".join(" ".join([word, *map(str, row)]) for word, row in rows), "utf-8")
    return path


@pytest.fixture(scope="session")
def reviews(lexicon):
    random, filler = np.random.default_rng(0), [word for word in lexicon.words[300:] if word.isalpha()]
    labels = np.arange(120) % 2
    texts = [" ".join([*random.choice(filler, 5), *random.choice(MOODS[mood], 3)]) for mood in labels]
    texts[0] += " zanzibarish"
    return pl.DataFrame({"text": texts, "label": labels})


@pytest.fixture
def compare(lexicon, reviews):
    def call(data=reviews, **options):
        usual = {"vectors": lexicon, "mechanisms": "crowd", "epsilons": [1, 14], "repeats": 1}
        return textveil.compare(data, **usual | {"neural": False, "cells": False} | options)

    return call


@pytest.fixture
def command(cli, vectors, reviews):
    reviews.write_csv("in.csv")
    usual = ["--vectors", vectors, "--mechanisms=crowd", "--epsilons=1,14", "--repeats=1", "--no-neural"]
    return lambda *flags: cli("compare", *usual, "--cells=cells", *flags)
