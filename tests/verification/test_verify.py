"""Tests that expect no refutation run at a confidence of 1 − 10⁻⁶, which is their false-alarm rate."""

import json
import math
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats
from verification import faulty

import textveil
from textveil import Lexicon, TextveilError
from textveil.mechanisms import CusText, Diffractor, SanTextPlus
from textveil.mechanisms.registry import MECHANISMS, by_name
from textveil.verification.bounds import draws_to_refute, loss_lower_bound
from textveil.verification.checks import Checker
from textveil.verification.metrics import Metric
from textveil.verification.probes import sampler_probes, small_lexicon
from textveil.verification.subjects import Pipeline

SURE = 1 - 1e-6
WORD_LEVEL = [
    *("crowd", "cmp", "mahalanobis", "vickrey", "vickrey-mahalanobis"),
    *("santext", "santext-plus", "custext", "tem", "diffractor"),
]
VARIANTS = [CusText(k=4), SanTextPlus(w=0.5), Diffractor(variant="tem", lists=2), faulty.TEM(beta=0.6)]


def refuting(result):
    return {check.name for check in result.checks if check.refuted}


def on_small_lexicon(mechanism, samples, epsilon=1.0, name="small lexicon"):
    lexicon, pairs = sampler_probes(epsilon)[name]
    subject = Pipeline({"mechanism": mechanism, "epsilon": epsilon, "vectors": lexicon}, None)
    return Checker(subject, epsilon, 1e-6, samples).check(name, pairs)


@pytest.mark.parametrize(
    ("function", "check"),
    [
        (faulty.copies_unknown_words, "unknown words"),
        (faulty.copies_stop_words, "stop words"),
        (faulty.copies_punctuation, "punctuation"),
        (faulty.copies_line_breaks, "punctuation"),
        (faulty.copies_capitals, "case"),
        (faulty.falls_back_on_error, "odd tokens"),
        (faulty.returns_input_at_nan, "odd tokens"),
        (faulty.keeps_the_original_column, "words"),
        (faulty.top_k, "words"),
    ],
)
def test_refutes_what_is_copied_or_ruled_out(function, check):
    result = textveil.verify(function, epsilon=1, samples=400)
    assert result.verdict == "refuted"
    assert check in refuting(result)
    assert result.lower_bound > 1


def test_refutes_a_mask_that_is_lost_on_long_texts_only():
    assert refuting(textveil.verify(faulty.loses_the_mask, epsilon=1, samples=2000, confidence=0.9999)) >= {
        "long texts"
    }


def test_refutes_a_vocabulary_built_from_the_input():
    assert textveil.verify(faulty.private_vocabulary, epsilon=1, samples=100, batch=True).refuted


def test_refutes_a_budget_that_is_never_totalled():
    assert "sentences" in refuting(textveil.verify(faulty.sound, text_epsilon=2, samples=800))


def test_refutes_fixed_seeds():
    assert textveil.verify(faulty.seeded_for_each_text, epsilon=3, samples=600).refuted
    for result in (
        textveil.verify(faulty.seeded_for_each_batch, epsilon=3, samples=100, batch=True),
        textveil.verify(faulty.SeededAtTheStart, epsilon=3, samples=100),
    ):
        assert (result.refuted, result.replayed, result.lower_bound) == (True, True, None)


def test_a_seed_that_is_absent_or_harmless_is_not_a_refutation():
    def blind(texts):
        return faulty.seeded_for_each_batch(["cat cat cat"] * len(texts), 1)

    options = {"epsilon": 1, "samples": 100, "confidence": SURE}
    assert not textveil.verify(faulty.SeededAtTheStart, parameters={"seed": None}, **options).refuted
    assert not textveil.verify(blind, batch=True, **options).refuted


@pytest.mark.parametrize(
    "mechanism",
    [
        faulty.VickreyWithoutTheInput(),
        faulty.RenormalisedMahalanobis(),
        faulty.WrongTailTEM(beta=0.6),
        faulty.Overspending(),
        faulty.Response(factor=1.5),
    ],
    ids=lambda mechanism: type(mechanism).__name__,
)
def test_refutes_wrong_samplers(mechanism):
    assert any(
        on_small_lexicon(mechanism, 25_000, name=name).refuted for name in ("words in a row", "small lexicon")
    )


def test_partial_guarantees_are_held_to_what_they_claim():
    @dataclass(frozen=True, kw_only=True)
    class GreedyCusText(CusText):
        def sample(self, lexicon, words, epsilon, noise):
            return super().sample(lexicon, words, epsilon * 6, noise)

    @dataclass(frozen=True, kw_only=True)
    class GreedySanTextPlus(SanTextPlus):
        def sample(self, lexicon, words, epsilon, noise):
            return super().sample(lexicon, words, epsilon * 4, noise)

    assert on_small_lexicon(GreedyCusText(k=4), 5000).refuted
    assert on_small_lexicon(GreedySanTextPlus(), 5000).refuted
    options = {"epsilon": 1, "samples": 300, "vectors": small_lexicon(1), "parameters": {"k": 4}}
    assert textveil.verify("custext", confidence=SURE, **options).kind == "partial"
    assert textveil.verify("custext", claim="pure", **options).refuted


@pytest.mark.parametrize("mechanism", [*WORD_LEVEL, *VARIANTS], ids=str)
def test_refutes_none_of_our_samplers(mechanism):
    # The rarest half of the small lexicon lies far apart, and a large allowed loss takes more draws to test.
    samples = 30_000 if isinstance(mechanism, SanTextPlus) else 6000
    checks = [on_small_lexicon(mechanism, samples, 2.0, name) for name in sampler_probes(2.0)]
    checks = [check for check in checks if check]
    assert (
        0 < max(check.lower_bound for check in checks) <= 2 < max(check.refutable_epsilon for check in checks)
    )


@pytest.mark.parametrize("name", WORD_LEVEL)
def test_refutes_none_of_ours_from_text_to_text(name):
    words = [*faulty.WORDS, ".", "!", "someone", "something"]
    lexicon = Lexicon(words, np.random.default_rng(0).normal(size=(len(words), 3)))
    result = textveil.verify(name, epsilon=1, vectors=lexicon, samples=200, confidence=SURE)
    assert result.verdict == "not refuted"
    assert not any("stopped" in reason for reason in result.skipped.values())


@pytest.mark.parametrize(
    "options",
    [
        {"epsilon": 1},
        {"epsilon": 1, "keep_stopwords": True},
        {"text_epsilon": 2, "allocate": "protect"},
        {"text_epsilon": 2, "allocate": "preserve", "length": 2},
    ],
    ids=str,
)
def test_the_default_release_keeps_to_its_receipt(options):
    assert textveil.verify(samples=200, confidence=SURE, **options).verdict == "not refuted"


@pytest.mark.parametrize("mechanism", [*(MECHANISMS[name]() for name in WORD_LEVEL), *VARIANTS], ids=str)
def test_each_metric_bounds_its_exact_channel(mechanism):
    lexicon, epsilon = small_lexicon(1), 1.0
    channel = mechanism.channel(lexicon, np.arange(len(lexicon)), epsilon)
    rows = np.array([Metric(lexicon, mechanism).row(word, epsilon) for word in range(len(lexicon))])
    assert np.allclose(rows, rows.T)
    if channel is not None and mechanism.name != "crowd":
        for first, second in np.argwhere(np.isfinite(rows)):
            assert np.all(channel[first] <= channel[second] * math.exp(rows[first, second]) * (1 + 1e-9))


def test_the_bound_is_close_to_a_known_epsilon():
    result = textveil.verify(faulty.sound, epsilon=2, samples=800, confidence=SURE)
    assert result.verdict == "not refuted"
    assert 0.3 < result.lower_bound <= 2
    assert 1.7 < on_small_lexicon(faulty.Response(), 40_000, epsilon=2.0).lower_bound <= 2


def test_faults_that_leak_nothing_are_not_refuted():
    assert not textveil.verify(faulty.cuts_the_text, epsilon=1, samples=300, confidence=SURE).refuted
    result = textveil.verify(faulty.stops_on_hard_input, epsilon=1, samples=900, confidence=SURE)
    assert not result.refuted
    assert "MemoryError" in result.skipped["long texts"]


def test_a_claim_beyond_the_sample_is_inconclusive():
    result = textveil.verify(lambda text: text, epsilon=5, samples=100)
    assert result.verdict == "inconclusive"
    assert result.lower_bound == pytest.approx(result.refutable_epsilon)
    needed = result.checks[0].samples_needed
    assert textveil.verify(lambda text: text[:20], epsilon=5, samples=needed).refuted


def test_a_functions_metric_claim_uses_its_vectors():
    lexicon = small_lexicon(1)

    def rewrite(texts, epsilon, factor):
        mechanism = faulty.Overspending(factor=factor)
        return textveil.privatize(texts, epsilon=epsilon, mechanism=mechanism, vectors=lexicon).texts

    options = {"epsilon": 1, "claim": "metric", "vectors": lexicon, "batch": True, "samples": 800}
    with pytest.warns(textveil.TextveilWarning):
        assert not textveil.verify(rewrite, parameters={"factor": 1}, confidence=SURE, **options).refuted
        assert "close words" in refuting(textveil.verify(rewrite, parameters={"factor": 20}, **options))


def test_the_users_own_pairs_are_tried():
    function = faulty.copying(lambda token: token == "ibuprofen")
    assert "your pairs" in refuting(
        textveil.verify(function, epsilon=1, samples=100, pairs=[("ibuprofen", "aspirin")])
    )


@pytest.mark.parametrize(("p", "q"), [(0.5, 0.5), (0.3, 0.05), (0.99, 0.6), (0.02, 0.001)])
def test_the_bound_is_wrong_no_more_often_than_stated(p, q):
    counts = np.arange(61)
    bounds = np.array([[loss_lower_bound(a, b, 60, 0.1) for b in counts] for a in counts])
    chances = np.outer(stats.binom.pmf(counts, 60, p), stats.binom.pmf(counts, 60, q))
    assert chances[bounds > math.log(p / q)].sum() <= 0.1


def test_the_bound_is_clopper_pearsons():
    low, high = (
        stats.binomtest(80, 100).proportion_ci(0.95).low,
        stats.binomtest(5, 100).proportion_ci(0.95).high,
    )
    assert loss_lower_bound(80, 5, 100, 0.05) == pytest.approx(math.log(low / high))
    draws = draws_to_refute(6, 0.01)
    assert loss_lower_bound(draws - 1, 0, draws - 1, 0.01) <= 6 < loss_lower_bound(draws, 0, draws, 0.01)


@pytest.mark.parametrize(
    ("subject", "options", "message"),
    [
        ("crowd", {}, "State one claim"),
        ("crowd", {"epsilon": math.nan}, "positive number"),
        ("crowd", {"epsilon": -1}, "positive number"),
        ("crowd", {"epsilon": 1, "samples": 3}, "samples"),
        ("crowd", {"epsilon": 1, "confidence": 95}, "confidence"),
        ("crowd", {"epsilon": 1, "pairs": [("a", "b c")]}, "equally many"),
        ("custext", {"epsilon": 1, "parameters": {"groups": "nearest"}}, "no guarantee"),
        ("absent.py:f", {"epsilon": 1}, "no file"),
        ("absent_module:f", {"epsilon": 1}, "Cannot load"),
        ("mine.py", {"epsilon": 1}, "file.py:name"),
        (faulty.sound, {"epsilon": 1, "claim": "metric"}, "--vectors"),
        (faulty.sound, {"epsilon": 1, "mask": "names"}, "does not apply"),
        (faulty.sound, {"epsilon": 1, "parameters": {"k": 1}}, "Cannot call"),
        (lambda text: object(), {"epsilon": 1}, "must return text"),
        (lambda texts: "one", {"epsilon": 1, "batch": True}, "one output for each"),
        (lambda text: 1 / 0, {"epsilon": 1}, "ZeroDivisionError"),
    ],
)
def test_mistakes_are_named(subject, options, message):
    with pytest.raises(TextveilError, match=message):
        textveil.verify(subject, **options)


def test_the_command_exits_with_1_on_a_refutation(cli):
    flags = ("verify", "--epsilon", 1, "--samples", 200, "--confidence", SURE, "--mechanism")
    broken, sound = (cli(*flags, f"{faulty.__file__}:{name}") for name in ("copies_stop_words", "sound"))
    assert (broken.status, sound.status) == (1, 0)
    assert "REFUTED" in broken.out and "Stop words: the output" in broken.out
    assert "Not refuted is not proof" in sound.out and "any ε above 2.44" in " ".join(sound.out.split())


def test_the_command_loads_a_module_afresh_and_keeps_its_json_clean(cli, tmp_path, monkeypatch):
    (tmp_path / "seeded_module.py").write_text(
        "import random\nprint('loading')\nrng = random.Random(42)\n"
        "def rewrite(text):\n    return ' '.join(rng.choice([word, 'a', 'b']) for word in text.split())\n"
    )
    monkeypatch.chdir(tmp_path)
    done = cli("verify", "--mechanism", "seeded_module:rewrite", "--epsilon", 50, "--json")
    assert done.status == 1
    assert json.loads(done.out)["replayed"] is True


def test_the_command_makes_a_subclass_with_its_parameters(cli, tmp_path):
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("cat 0 0\ndog 1 0\ngood 0 1\n")
    done = cli(
        *("verify", "--mechanism", "verification.faulty:Response", "--param", "factor=5", "--epsilon", 1),
        *("--vectors", vectors, "--samples", 300, "--json"),
    )
    assert done.status == 1
    assert json.loads(done.out)["lower_bound"] > 1


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("dp-mlm", {"model": "distilbert/distilbert-base-uncased"}),
        ("dp-prompt", {"model": "google/flan-t5-small", "max_tokens": 2}),
    ],
)
def test_a_context_mechanism_is_held_to_its_receipt(name, parameters):
    pytest.importorskip("transformers")
    subject = Pipeline({"mechanism": by_name(name, parameters), "epsilon": 0.25}, None)
    pair = ("good dog", "good cat")
    # The model reads both words, so changing one costs both draws.
    assert subject.allowed(pair) == 0.5
    check = Checker(subject, 0.25, 1e-6, 48).check("words", [pair])
    assert not check.refuted and check.refutable_epsilon > 0.25
