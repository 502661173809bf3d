import math

import numpy as np
import pytest
from small import tiny_lexicon

import textveil
from textveil import TextveilError
from textveil.auditing.channel import channel_of
from textveil.mechanisms.crowd import Crowd
from textveil.playground.attacker import CrowdAttacker
from textveil.playground.trial import ALLOCATIONS, EPSILONS, EXAMPLE, MAX_CHARACTERS


@pytest.mark.parametrize("size", [8, 700])
@pytest.mark.parametrize("mechanism", [Crowd(), Crowd(alpha=0.3, lambda_=0.6)])
def test_the_fast_attacker_guesses_as_the_audit_does(mechanism, size):
    lexicon = tiny_lexicon(size)
    attacker, outputs = CrowdAttacker(mechanism, lexicon), np.arange(size)[::-1]
    for epsilon in (*EPSILONS[::6], 6.8, 12):
        audited = channel_of(mechanism, lexicon, epsilon).decode(outputs[None])
        assert attacker.guess(outputs, epsilon).tolist() == audited.tolist()


@pytest.mark.parametrize("allocate", ALLOCATIONS)
def test_budgets_and_guarantee_are_those_of_the_library(bench, allocate):
    options = {"epsilon": 2, "allocate": allocate, "vectors": bench.lexicon}
    trial = bench.trial(EXAMPLE, 2, allocate)
    assert [(word.original, word.epsilon) for word in trial.words] == [
        (word.word, word.epsilon) for word in textveil.budget(EXAMPLE, **options).words
    ]
    assert (trial.epsilon_per_word, trial.epsilon_per_text) == (2 if allocate == "even" else 38, 38)
    assert bool(trial.assumptions) == (allocate != "even")
    assert "".join(word.released for word in trial.words) == trial.private.replace(" ", "")


def test_odds_are_the_worst_case_for_each_unit(bench):
    trial = bench.trial("my doctor", 0.5)
    assert trial.word_odds.without.probability == pytest.approx(1 / (1 + math.exp(0.5)))
    assert trial.text_odds.without.probability == pytest.approx(1 / (1 + math.exp(1)))
    assert (trial.strength, bench.trial(EXAMPLE, 0.5).strength) == ("strong", "weak")


def test_the_attack_follows_epsilon_and_never_recovers_a_masked_name(bench):
    """At ε = 32 a word is drawn blind 7 times in 100,000, so this fails by chance under once in 10^8."""
    trial = bench.trial(EXAMPLE, 32)
    assert trial.recovered >= 16
    assert [(word.original, word.recovered) for word in trial.words if word.masked] == [("Maria", False)]
    assert {word.guess for word in bench.trial(EXAMPLE, 0.01).words} == {"."}


def test_each_trial_draws_new_noise(bench):
    """Two releases of 19 nearly blind words match less than once in 10^20."""
    assert bench.trial(EXAMPLE, 0.01).private != bench.trial(EXAMPLE, 0.01).private


def test_a_warning_about_the_text_goes_to_the_page_alone(bench, recwarn):
    for _ in range(2):
        assert "unknown to the lexicon" in bench.trial("zzq " * 12, 1).warnings[0]
    assert not recwarn


@pytest.mark.parametrize(
    ("text", "epsilon", "cause"),
    [
        (" \n", 1, "no words"),
        ("a" * (MAX_CHARACTERS + 1), 1, "2,000 characters"),
        ("a", 0, "0.01 to 32"),
        ("a", math.nan, "0.01 to 32"),
    ],
)
def test_refusals(bench, text, epsilon, cause):
    with pytest.raises(TextveilError, match=cause):
        bench.trial(text, epsilon)
