import pytest

from textveil import Lexicon
from textveil.errors import TextveilError
from textveil.retrieval import exchange
from textveil.retrieval.engines import BM25Engine
from textveil.retrieval.reading import read_qrels, read_texts
from textveil.text import wordnet


class Recorder:
    """An engine that notes every call and every other use of itself."""

    def __init__(self, documents, fails=lambda query, call: False):
        self.calls, self.touched = [], []
        self._inner, self._fails = BM25Engine(documents, "en"), fails

    def search(self, *arguments, **keywords):
        assert not keywords
        self.calls.append(arguments)
        if self._fails(arguments[0], len(self.calls)):
            raise ConnectionError("token=hunter2")
        return self._inner.search(*arguments)

    def __getattr__(self, name):
        self.touched.append(name)
        raise AttributeError(name)


@pytest.fixture
def recorder():
    return Recorder


@pytest.fixture(autouse=True)
def quick_and_offline(monkeypatch):
    def refuse(target):
        raise TextveilError("WordNet is not installed.")

    monkeypatch.setattr(exchange, "_PAUSES", (0, 0))
    monkeypatch.setattr(wordnet, "_download", refuse)


@pytest.fixture
def needs_wordnet():
    try:
        wordnet.find_wordnet()
    except TextveilError:
        pytest.skip("needs WordNet, such as Debian's wordnet-base")


@pytest.fixture(scope="session")
def small():
    """The commonest words of the real lexicon, whose whole channel takes a moment."""
    whole = Lexicon.load()
    return Lexicon(whole.words[:2500], whole.vectors[:2500], whole.frequencies[:2500])


@pytest.fixture(scope="session")
def cranfield(shared_data):
    folder = shared_data / "cranfield"
    queries = dict(list(read_texts(folder / "queries.csv", "query").items())[:20])
    docs = dict(list(read_texts(folder / "docs.csv", "document").items())[:400])
    return queries, docs, read_qrels(folder / "qrels.txt")


@pytest.fixture
def docs():
    return {
        "a": "cancer treatment at the hospital",
        "b": "the cat sat on the mat",
        "c": "treatment of heart disease",
        "d": "a history of the river",
    }
