"""What reaches the engine, and what the receipt says of it."""

import hashlib
import json

import pytest

import textveil
from textveil.retrieval import reranking
from textveil.retrieval.expansion import expand

pytestmark = pytest.mark.filterwarnings("ignore::textveil.TextveilWarning")


def all_sent(found):
    return [query for answer in found.answers for query in answer.sent]


@pytest.mark.parametrize("mechanism", ["crowd", "wordnet", "keyquery"])
def test_only_obfuscated_queries_reach_the_engine(mechanism, recorder, cranfield, small, request):
    """With baselines, the attack and a frontier, which all read the real queries."""
    queries, docs, qrels = cranfield
    queries = {f"{name}": f"{text} zxqvjk" for name, text in list(queries.items())[:4]}
    options = {"epsilon": 6, "vectors": small, "epsilons": [6]}
    if mechanism != "crowd":
        request.getfixturevalue("needs_wordnet")
        options = {"local_docs": docs} if mechanism == "keyquery" else {}
    engine = recorder(docs)
    found = textveil.search(
        queries,
        docs,
        engine=engine,
        mechanism=mechanism,
        qrels=qrels,
        log=["other"],
        counts=[2],
        depth=7,
        **options,
    )
    sent = all_sent(found)
    assert found.baseline and found.frontier and sent
    assert engine.calls == [(query, 7) for query in sent] and not engine.touched
    assert not set(sent) & set(queries.values())
    assert "zxqvjk" not in str(engine.calls) + found.receipt.to_json()
    assert found.receipt.output.rows == len(sent)
    assert found.receipt.output.sha256 == hashlib.sha256("".join(f"{q}\n" for q in sent).encode()).hexdigest()


def test_equal_draws_give_equal_traffic_whatever_was_asked(recorder, docs, small):
    class Constant(textveil.mechanisms.Mechanism):
        def sample(self, lexicon, words, epsilon, noise):
            return words * 0 + lexicon.ids["treatment"]

    traffic = []
    for query in ("cancer hospital", "river history"):
        engine = recorder(docs, fails=lambda query, call: call == 2)
        found = textveil.search(query, engine=engine, mechanism=Constant(), epsilon=1, vectors=small)
        traffic.append((engine.calls, found.receipt))
    assert traffic[0] == traffic[1] and len(traffic[0][0]) == 21


def test_everything_is_fetched_before_anything_is_ranked(monkeypatch, docs, small):
    events, rank = [], reranking.Reranker.__call__

    class Lazy:
        def search(self, query, depth):
            for hit in docs.items():
                events.append("fetch")
                yield hit

    monkeypatch.setattr(reranking.Reranker, "__call__", lambda *given: events.append("rank") or rank(*given))
    found = textveil.search(["cancer", "cat"], engine=Lazy(), epsilon=1, vectors=small, send=3, depth=2)
    assert events == ["fetch"] * 12 + ["rank"]
    assert [[hit.id for hit in answer.ranking] for answer in found.answers] == [["a"], ["b"]]


@pytest.mark.parametrize(("copies", "send"), [(1, 1), (1, 20), (3, 20), (20, None)])
def test_draws_are_charged_and_expansion_is_free(copies, send, docs, small):
    found = textveil.search(
        ["heart disease care", "cat"], docs, epsilon=2, copies=copies, send=send, vectors=small
    )
    promise = found.receipt.guarantee
    assert promise.kind == "pure"
    assert (promise.epsilon_per_word, promise.epsilon_per_text, promise.epsilon_per_person) == (
        2 * copies,
        6 * copies,
        8 * copies,
    )
    assert any("word count" in item for item in promise.exposed)
    draws = [answer.sent[:copies] for answer in found.answers]
    assert [answer.sent for answer in found.answers] == expand(draws, send or 20, small)
    assert len(all_sent(found)) == 2 * (send or 20)


def test_a_fixed_length_hides_the_word_count(docs, small):
    queries = ["cat", "what is the best treatment for heart disease"]
    found = textveil.search(queries, docs, epsilon=9, length=1, allocate="preserve", vectors=small)
    assert {len(query.split()) for query in all_sent(found)} == {1}
    assert found.receipt.guarantee.epsilon_per_text == 9
    assert not any("word count" in item for item in found.receipt.guarantee.exposed)


def test_a_seed_voids_the_guarantee(docs, small):
    promise = textveil.search("cat", docs, epsilon=2, seed=1, vectors=small).receipt.guarantee
    assert (promise.kind, promise.epsilon_per_text, promise.epsilon_per_person) == ("none", None, None)


def test_a_retry_repeats_the_query_and_a_gap_is_reported(recorder, docs, small):
    engine = recorder(docs, fails=lambda query, call: call in (1, 3, 4, 5))
    with pytest.warns(textveil.TextveilWarning, match=r"failed on 1 of 3 .*\(ConnectionError\)"):
        found = textveil.search("heart disease", engine=engine, epsilon=4, send=3, vectors=small)
    first, second, third = found.answers[0].sent
    assert [query for query, _ in engine.calls] == [first, first, second, second, second, third]
    assert found.answers[0].failed == 1 and "hunter2" not in json.dumps(found.to_dict())


@pytest.mark.parametrize(("send", "calls"), [(1, 3), (20, 9)])
def test_a_dead_engine_stops_the_search_and_names_the_cost(send, calls, recorder, docs, small):
    engine = recorder(docs, fails=lambda query, call: True)
    with pytest.raises(textveil.TextveilError, match=r"engine failed.*not sent.*ε up to 8") as error:
        textveil.search("zxqvjk disease", engine=engine, epsilon=4, send=send, vectors=small)
    assert len(engine.calls) == calls
    assert "zxqvjk" not in str(engine.calls) and "hunter2" not in str(error.value)


def test_no_results_is_a_message_and_no_fall_back(recorder, small):
    engine = recorder({"a": "zxqvjk"})
    with pytest.warns(textveil.TextveilWarning, match="returned nothing for 20 of 20"):
        found = textveil.search("zxqvjk", engine=engine, epsilon=4, vectors=small)
    assert found.answers[0].ranking == [] and len(engine.calls) == 20


def test_without_local_documents_there_is_no_baseline(recorder, docs, small):
    engine = recorder(docs)
    found = textveil.search("cat", engine=engine, qrels={"1": {"b": 1}}, epsilon=4, vectors=small)
    assert found.baseline is None and found.quality["pool_share"] is None
    assert len(engine.calls) == 20 and any("no baselines" in warning for warning in found.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": None}, "Choose a budget"),
        ({"send": 0}, "send must be"),
        ({"send": 2, "copies": 3}, "at least --copies"),
        ({"depth": 0}, "depth must be"),
        ({"qrels": {"7": {"a": 1}}}, "same query ids"),
        ({"log": ["CAT?"]}, "besides yours"),
        ({"frontier": True}, "needs --docs"),
        ({"mechanism": "keyquery"}, "--local-docs"),
        ({"mechanism": "wordnet"}, "--vectors does not apply"),
        ({"rerank": "best"}, "rerank must be"),
        ({"queries": ["cat", " "]}, "Query 2 is empty"),
        ({"queries": "queries.csv"}, "Give a Path"),
        ({"queries": "cat " * 3000}, "longer than"),
    ],
)
def test_a_mistake_is_found_before_anything_is_sent(options, message, recorder, docs, small):
    engine = recorder(docs)
    with pytest.raises(textveil.TextveilError, match=message):
        textveil.search(**{"queries": "cat", "engine": engine, "epsilon": 4, "vectors": small} | options)
    assert not engine.calls


def test_an_engine_that_returns_bare_ids_is_refused(small):
    class Bare:
        def search(self, query, depth):
            return ["d1", "d2"]

    with pytest.raises(textveil.TextveilError, match="pairs of a document's id and its text"):
        textveil.search("cat", engine=Bare(), epsilon=4, vectors=small)


@pytest.mark.parametrize("ending", [ConnectionError, KeyboardInterrupt])
def test_a_search_that_ends_midway_leaves_a_receipt_for_what_the_engine_saw(ending, tmp_path, docs, small):
    seen, calls, ahead = tmp_path / "seen.txt", [], []

    class Dying:
        def search(self, query, depth):
            ahead.append(textveil.Receipt.load(f"{seen}.receipt.json").output.rows)
            calls.append(query)
            if len(calls) > 5:
                raise ending
            return docs

    with pytest.raises((textveil.TextveilError, KeyboardInterrupt)) as stop:
        textveil.search(
            ["heart disease", "cat", "river"], engine=Dying(), epsilon=4, send=4, vectors=small, seen=seen
        )
    # A failing query is tried three times, and three of them stop the search.
    saw = calls[:5] + calls[5::3]
    receipt = textveil.Receipt.load(f"{seen}.receipt.json")
    assert seen.read_text("utf-8").splitlines() == saw and ahead[0] == 12
    assert (receipt.output.rows, receipt.output.sha256) == (
        len(saw),
        hashlib.sha256(seen.read_bytes()).hexdigest(),
    )
    assert receipt.guarantee.epsilon_per_person == 16
    assert f"stopped after {len(saw)} of 12" in receipt.guarantee.notes[-1]
    if ending is ConnectionError:
        assert stop.value.receipt == receipt and list(map(len, stop.value.sent)) == [4, 4, 0]


def test_the_command_takes_a_users_mechanism_and_prints_the_receipt_of_a_dead_engine(cli, tmp_path):
    (code := tmp_path / "mine.py").write_text(
        "def backwards(text):\n return text[::-1]\nclass Dead:\n def search(self, query, depth):\n  1 / 0\n"
    )
    own = ("--engine", f"{code}:Dead", "--mechanism", f"{code}:backwards", "--send", 1)
    done = cli("search", "--query", "heart", *own, "--seen", tmp_path / "seen.txt")
    assert done.status == 2 and "engine failed" in done.err and "Exposed" in done.err
    assert (tmp_path / "seen.txt").read_text() == "traeh\n"
    assert "also an input" in cli("search", "--query", "heart", *own[2:], "--run", code).err


def test_a_receipt_speaks_of_queries_and_leaves_a_mechanisms_own_words_alone(docs, small):
    class Noted(textveil.mechanisms.Crowd):
        caution = "See row 3 of the text."

    promise = textveil.search("cat", docs, mechanism=Noted(), epsilon=2, vectors=small).receipt.guarantee
    assert "any other query" in promise.neighbours and Noted.caution in promise.notes


def test_a_broader_word_is_expanded_like_the_plain_one_and_a_tag_is_not(small):
    [marked], [plain] = (
        expand([[draw]], 3, small) for draw in ("[NAME 1] ___ {disease} river", "disease river")
    )
    assert marked[1:] == plain[1:] and len(marked[1].split()) == 2
