import numpy as np
import pytest

import textveil
from textveil.mechanisms.wordnet_relatives import Thesaurus
from textveil.retrieval.engines import BM25Engine
from textveil.retrieval.terms import terms

pytestmark = [
    pytest.mark.usefixtures("needs_wordnet"),
    pytest.mark.filterwarnings("ignore::textveil.TextveilWarning"),
]


def scrambled(query, docs, **options):
    return textveil.search(query, docs, **{"mechanism": "wordnet"} | options).answers[0].sent


def assert_no_guarantee(receipt):
    promise = receipt.guarantee
    assert promise.kind == "none" and "no formal guarantee" in " ".join(promise.notes)
    assert {promise.epsilon_per_word, promise.epsilon_per_text, receipt.settings["epsilon"]} == {None}


def test_the_published_examples(docs):
    assert "feline" in scrambled("cat", docs)
    assert "disease" in scrambled("cancer", docs)


def test_no_term_is_sent_in_any_form(docs):
    words = {
        word for query in scrambled("Cats feline mice zxqvjk", docs, send=1000) for word in query.split()
    }
    assert "carnivore" in words
    assert not words & {"cat", "cats", "feline", "mice", "mouse", "zxqvjk"}


def test_a_query_that_wordnet_lacks_sends_nothing(recorder, docs):
    engine = recorder(docs)
    with pytest.warns(textveil.TextveilWarning, match="nothing to send for 1 of 1"):
        found = textveil.search("zxqvjk of the", engine=engine, mechanism="wordnet", log=["cat"])
    # Silence is a signal too: it rules "cat" out.
    assert not engine.calls and found.attack["p_at_1"] == 1
    assert_no_guarantee(found.receipt)


def test_synonyms_are_too_similar_unless_allowed(docs):
    assert "automobile" not in scrambled("car", docs)
    assert "automobile" in scrambled("car", docs, mechanism=textveil.mechanisms.WordNet(max_similarity=1))


def test_a_long_query_does_not_blow_up(docs, small):
    assert len(set(scrambled(" ".join(small.words[500:600]), docs))) == 20


def test_privatize_replaces_every_word_and_promises_nothing():
    private, receipt = textveil.privatize(["cat zxqvjk cancer"] * 300, mechanism="wordnet", seed=1)
    first, _, last = (set(words) for words in zip(*(text.lower().split() for text in private), strict=True))
    assert "feline" in first and "disease" in last
    assert not {"cat", "zxqvjk", "cancer"} & set(" ".join(private).lower().split())
    with pytest.warns(textveil.TextveilWarning, match="budget is ignored"):
        assert_no_guarantee(textveil.privatize("cat", mechanism="wordnet", epsilon=3).receipt)
    assert receipt.settings["epsilon"] is None


def test_keyqueries_are_minimal_permitted_and_find_their_targets(cranfield):
    queries, docs, _ = cranfield
    found = textveil.search(list(queries.values())[:3], docs, mechanism="keyquery", local_docs=docs)
    assert_no_guarantee(found.receipt)
    assert any("local documents" in item for item in found.receipt.guarantee.exposed)
    engine, stem = BM25Engine(docs, "en"), Thesaurus("en").stem

    def works(words, targets):
        scores = engine.scores(" ".join(words))
        high = (scores >= np.sort(scores)[-10] - 1e-5) & (scores > 0)
        return np.count_nonzero(scores) >= 20 and sum(high[row] for row in targets) >= 3

    for answer in found.answers:
        targets = np.argsort(-engine.scores(answer.query))[:10]
        assert 0 < len(answer.sent) <= 20
        for words in map(str.split, answer.sent):
            assert works(words, targets)
            assert not any(works(set(words) - {word}, targets) for word in words)
            assert not set(map(stem, words)) & set(map(stem, terms(answer.query, "en")))
    # "aircraft" is in the first query, and these are its hypernym and hyponym.
    assert {stem("craft"), stem("bogey")} <= Thesaurus("en").family("aircraft")
