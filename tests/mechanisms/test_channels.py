"""The mechanisms with a closed form: guarantees by enumeration, samplers against their channels.

Each sampler check has a false-alarm rate of small.FALSE_ALARM.
"""

import numpy as np
import pytest
from small import counts, distances, fits, losses, tiny_lexicon

from textveil import Lexicon, TextveilError
from textveil.mechanisms import TEM, Crowd, CusText, Diffractor, Noise, SanText, SanTextPlus
from textveil.mechanisms.base import perturb
from textveil.mechanisms.crowd_members import Crowds
from textveil.mechanisms.prior import Prior
from textveil.mechanisms.registry import by_name
from textveil.text.lexicon import geometry

MECHANISMS = [
    Crowd(),
    Crowd(alpha=0, lambda_=0.6),
    SanText(),
    SanTextPlus(w=0.75),
    TEM(beta=0.3),
    TEM(gamma=1.5),
    CusText(k=3),
    CusText(k=7, score="cosine"),
    CusText(k=3, groups="nearest"),
    Diffractor(),
    Diffractor(lists=3),
    Diffractor(variant="tem", beta=0.3),
    Diffractor(variant="tem", gamma=2.5, lists=2),
]
EPSILONS = [1e-6, 0.3, 2, 12, 60]


@pytest.fixture(params=[256, 3], ids=["all neighbours listed", "three listed"])
def lexicon(request, monkeypatch):
    monkeypatch.setattr(geometry, "NEIGHBOURS", max(request.param, 3))
    return tiny_lexicon()


def whole(mechanism, lexicon, epsilon):
    return mechanism.channel(lexicon, np.arange(len(lexicon)), epsilon)


@pytest.mark.parametrize("mechanism", MECHANISMS, ids=repr)
def test_sampler_matches_its_channel_and_not_one_30_percent_off(mechanism, lexicon):
    for word in (0, 3, 7):
        observed = counts(mechanism, lexicon, word, 2, draws=60_000)
        assert fits(observed, whole(mechanism, lexicon, 2)[word])
    for wrong in (2 * 0.7, 2 * 1.3):
        assert not fits(counts(mechanism, lexicon, 3, wrong, draws=60_000), whole(mechanism, lexicon, 2)[3])


@pytest.mark.parametrize("mechanism", MECHANISMS, ids=repr)
def test_each_word_of_a_batch_has_its_own_epsilon(mechanism):
    lexicon, epsilon = tiny_lexicon(), np.tile([0.5, 4.0], 30_000)
    outputs = perturb(mechanism, lexicon, np.full(len(epsilon), 4), epsilon, Noise.fresh(len(epsilon), 0))
    for offset in (0, 1):
        assert fits(
            np.bincount(outputs[offset::2], minlength=8), whole(mechanism, lexicon, epsilon[offset])[4]
        )


@pytest.mark.parametrize(
    "mechanism", [Crowd(), SanText(), TEM(beta=0.2), SanTextPlus(), Diffractor()], ids=repr
)
def test_sampler_matches_beyond_the_table_of_neighbours(mechanism):
    lexicon = tiny_lexicon(700, 6)
    assert fits(counts(mechanism, lexicon, 400, 1.5), mechanism.channel(lexicon, np.array([400]), 1.5)[0])


@pytest.mark.parametrize("epsilon", EPSILONS)
@pytest.mark.parametrize("mechanism", MECHANISMS, ids=repr)
def test_the_stated_pure_bound_holds(mechanism, epsilon, lexicon):
    channel, stated = whole(mechanism, lexicon, epsilon), mechanism.guarantee(lexicon, epsilon)
    assert np.allclose(channel.sum(axis=1), 1)
    if stated.kind in ("pure", "metric"):
        assert losses(channel).max() <= stated.epsilon * (1 + 1e-8)
    else:
        assert losses(channel).max() == np.inf
        assert stated.exposed


@pytest.mark.parametrize("epsilon", EPSILONS)
def test_crowd_stays_within_its_interval_around_the_prior(epsilon, lexicon):
    crowd = Crowd()
    ratios = np.log(whole(crowd, lexicon, epsilon) / Prior.of(lexicon, crowd.alpha).probabilities)
    assert ratios.min() >= -crowd.lambda_ * epsilon - 1e-12
    assert ratios.max() <= (1 - crowd.lambda_) * epsilon + 1e-12


def test_crowd_is_its_definition_and_spends_all_of_epsilon():
    lexicon, epsilon, lam = tiny_lexicon(), 3.0, 0.3
    q, mu = lexicon.frequencies, np.expm1(lam * epsilon) / np.expm1(epsilon)
    expected = np.tile(np.exp(-lam * epsilon) * q, (8, 1))
    for word, gaps in enumerate(distances(lexicon.vectors)):
        left = mu
        for other in gaps.argsort():
            taken = min(q[other], left)
            expected[word, other] += (1 - np.exp(-lam * epsilon)) * taken / mu
            left -= taken
    channel = whole(Crowd(alpha=1, lambda_=lam), lexicon, epsilon)
    assert np.allclose(channel, expected)
    assert losses(channel).max() == pytest.approx(epsilon)


def test_no_output_of_crowd_becomes_impossible_at_a_huge_epsilon(lexicon):
    assert whole(Crowd(), lexicon, 1e9).min() > 0


@pytest.mark.parametrize("epsilon", [0.3, 2, 12])
def test_metric_guarantees_hold_for_every_pair(epsilon):
    lexicon = tiny_lexicon()
    gaps = distances(lexicon.vectors)
    assert (losses(whole(SanText(), lexicon, epsilon)) <= epsilon * gaps + 1e-9).all()
    assert (losses(whole(TEM(gamma=1.5), lexicon, epsilon)) <= epsilon * np.minimum(gaps, 1.5) + 1e-9).all()
    for mechanism, cap in ((Diffractor(lists=3), np.inf), (Diffractor(variant="tem", gamma=2, lists=2), 2)):
        places = mechanism._lists(lexicon)[1]
        widest = np.abs(places[:, :, None] - places[:, None]).max(axis=0)
        assert (losses(whole(mechanism, lexicon, epsilon)) <= epsilon * np.minimum(widest, cap) + 1e-9).all()


def test_partial_guarantees_hold_where_they_claim_to():
    lexicon = tiny_lexicon()
    channel = whole(CusText(k=3), lexicon, 2)
    same_group = (channel > 0) @ (channel > 0).T
    assert sorted(same_group.sum(axis=1)) == [2, 2, 3, 3, 3, 3, 3, 3]
    assert losses(channel)[same_group].max() <= 2 + 1e-9
    rare = whole(SanTextPlus(w=0.75), lexicon, 2)[2:]
    assert (losses(rare) <= 2 * distances(lexicon.vectors[2:]) + 1e-9).all()


def test_santext_and_custext_are_their_formulas():
    line = Lexicon(["a", "b", "c"], [[0.0], [1.0], [3.0]])
    weights = np.exp([0, -1, -3])
    assert np.allclose(whole(SanText(), line, 2)[0], weights / weights.sum())
    weights = np.exp([1, 2 / 3, 0])
    assert np.allclose(whole(CusText(k=3), line, 2)[0], weights / weights.sum())


def test_tem_matches_the_published_gumbel_procedure():
    lexicon, epsilon, beta, random = tiny_lexicon(), 3.0, 0.25, np.random.default_rng(0)
    gamma = 2 / epsilon * np.log((1 - beta) * 7 / beta)
    gaps = distances(lexicon.vectors)[2]
    near, far = np.flatnonzero(gaps <= gamma), np.flatnonzero(gaps > gamma)
    scores = np.append(-gaps[near], -gamma + 2 * np.log(len(far)) / epsilon)
    winners = (scores + random.gumbel(scale=2 / epsilon, size=(100_000, len(scores)))).argmax(axis=1)
    outputs = np.where(winners < len(near), np.append(near, 0)[winners], random.choice(far, len(winners)))
    assert fits(np.bincount(outputs, minlength=8), whole(TEM(beta=beta), lexicon, epsilon)[2])


def test_diffractor_lists_take_the_nearest_unused_word(lexicon):
    gaps, expected = distances(lexicon.vectors), [0]
    while len(expected) < 8:
        expected.append(next(word for word in gaps[expected[-1]].argsort() if word not in expected))
    assert Diffractor()._lists(lexicon)[0][0].tolist() == expected


@pytest.mark.parametrize("mechanism", [*MECHANISMS, by_name("vickrey-mahalanobis")], ids=repr)
def test_a_budget_of_zero_ignores_the_word(mechanism):
    lexicon = tiny_lexicon()
    first, second = (
        perturb(mechanism, lexicon, np.full(200, x), np.zeros(200), Noise.fresh(200, 0)) for x in (0, 7)
    )
    assert (first == second).all()
    assert len(set(first)) > 4


def test_the_table_of_neighbours_is_exact():
    lexicon = tiny_lexicon(5000, 4)
    gaps = distances(lexicon.vectors[:1500])[:50]
    top = geometry.top_columns(-gaps.astype(np.float32), 7)
    assert (top == gaps.argsort(axis=1)[:, :7]).all()
    table = geometry.neighbours(lexicon)[:50]
    true = np.sort(geometry.distances_to_all(lexicon, np.arange(50)), axis=1)[:, :256]
    assert np.allclose(
        np.linalg.norm(lexicon.vectors[table] - lexicon.vectors[:50, None], axis=2), true, atol=1e-4
    )


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("crowd", {"lambda": 1}),
        ("crowd", {"alpha": float("nan")}),
        ("crowd", {"k": 3}),
        ("custext", {"k": 2.5}),
        ("vickrey-mahalanobis", {"lambda": 2}),
        ("vickrey-mahalanobis", {"t": "x"}),
        ("tem", {"gamma": 0}),
        ("diffractor", {"variant": "other"}),
    ],
)
def test_bad_parameters_are_refused_by_name(name, parameters):
    with pytest.raises(TextveilError, match=next(iter(parameters))):
        by_name(name, parameters)


def test_crowds_search_finds_the_neighbour_on_both_sides_of_every_boundary():
    lexicon = tiny_lexicon(400)
    crowds = Crowds.of(lexicon, Prior.of(lexicon, 0.8))
    for word in (0, 17, 399):
        ends, members = crowds.cumulative[word].astype(np.int64), crowds.members[word]
        points = np.concatenate([ends - 1, [0], ends[:-1]])
        assert (crowds.word_at(np.full(len(points), word), points) == np.tile(members, 2)).all()
