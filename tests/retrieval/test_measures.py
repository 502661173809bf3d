import math

import pytest

import textveil
from textveil.errors import has_extra
from textveil.retrieval.engines import BM25Engine
from textveil.retrieval.evaluation import Judge, plain_search
from textveil.retrieval.reading import read_qrels, read_texts
from textveil.retrieval.reranking import Ranked, Reranker

pytestmark = pytest.mark.filterwarnings("ignore::textveil.TextveilWarning")


@pytest.mark.parametrize(("name", "expected"), [("nfcorpus", 0.31), ("cranfield", 0.35)])
def test_the_baseline_is_plain_bm25s(name, expected, shared_data):
    folder = shared_data / name
    queries = read_texts(folder / "queries.csv", "query")
    engine = BM25Engine(read_texts(folder / "docs.csv", "document"), "en")
    rankings = plain_search(engine, list(queries.values()), 10)
    judge = Judge(list(queries), read_qrels(folder / "qrels.txt"), None)
    assert judge(rankings, [[] for _ in rankings])["ndcg_at_10"] == pytest.approx(expected, abs=0.02)


def test_a_query_that_found_nothing_counts_as_zero():
    judge = Judge(["1", "2", "unjudged"], {"1": {"a": 1, "b": 1}, "2": {"a": 1}, "other": {"a": 1}}, 10)
    quality = judge([[Ranked("x", 2, ""), Ranked("a", 1, "")], [], []], [["x", "a", "b", "y"], [], []])
    second = 1 / math.log2(3)
    assert quality["ndcg_at_10"] == pytest.approx(second / (1 + second) / 2)
    assert [quality[key] for key in ("p_at_5", "recall", "pool_share", "judged_queries")] == [
        0.1,
        0.5,
        0.2,
        2,
    ]


def test_a_ranking_depends_on_its_own_pool_alone(docs):
    alone = Reranker("en")(["cancer treatment"], [docs])[0]
    among = Reranker("en")(["cancer treatment", "cancer"], [docs, {"z": "cancer cancer"}])[0]
    assert alone == among and [hit.id for hit in alone] == ["a", "c"]
    assert Reranker("en")(["of the"], [docs]) == [[]]


def test_more_budget_gives_more_quality_and_more_risk(cranfield, small):
    queries, docs, qrels = cranfield
    log = [" ".join(text.split()[:12]) for text in docs.values()]
    found = textveil.search(
        queries,
        docs,
        qrels=qrels,
        log=log,
        epsilon=40,
        length=8,
        vectors=small,
        epsilons=[0.01, 40],
        counts=[1, 5],
        send=5,
        seed=0,
    )
    assert [(point["copies"], point["send"]) for point in found.frontier] == [(1, 1), (1, 5), (5, 5)] * 2
    low, high = found.frontier[1], found.frontier[4]
    assert low["attack"]["p_at_1"] < 0.2 and high["attack"]["methods"]["likelihood"]["p_at_1"] > 0.9
    assert low["ndcg_at_10"] < high["ndcg_at_10"] == found.quality["ndcg_at_10"]
    assert found.unrelated["ndcg_at_10"] < found.baseline["ndcg_at_10"]
    assert found.settings["depth"] == 8 and found.quality["pool_share"] <= 0.1


def test_the_attacker_repeats_the_choice_of_words(docs, small):
    queries = ["what is the history", "what is the cancer", "What is the cancer?"]
    log = ["is it cancer", "what is the river"]
    found = textveil.search(queries, docs, log=log, epsilon=60, length=1, allocate="preserve", vectors=small)
    assert found.attack["candidates"] == 4
    # Two candidates come down to "cancer", so each wins half the time.
    assert found.attack["methods"]["likelihood"]["p_at_1"] == pytest.approx((1 + 0.5 + 0.5) / 3)


@pytest.mark.skipif(not has_extra("neural"), reason="needs the neural extra")
def test_the_dense_engine_and_ranker_match_by_meaning(docs, small, tmp_path):
    options = {"engine": "dense", "rerank": "dense", "index": tmp_path, "epsilon": 1, "vectors": small}
    built = textveil.search(
        "kitten", docs, qrels={"1": {"b": 1}}, log=["tumour"], neural_attack=True, **options
    )
    assert built.baseline["ndcg_at_10"] == 1 and "neural_centroid" in built.attack["methods"]
    assert textveil.search("kitten", **options).answers[0].ranking[0].id == "b"
