"""Every statistical check here has a false-alarm rate of small.FALSE_ALARM."""

import numpy as np
import pytest
from scipy import stats
from small import FALSE_ALARM, fits

from textveil.core.noise import Noise, new_key


def test_keys_are_fresh_unless_seeded(monkeypatch):
    monkeypatch.undo()
    assert new_key() != new_key()
    assert new_key(1) == new_key("1") != new_key(2)


def test_a_row_has_the_same_noise_in_any_batch():
    key = new_key()
    together = Noise.for_rows(key, b"c", [b"a", b"b"], np.array([3, 2])).bits(5)
    alone = Noise.for_rows(key, b"c", [b"b"], np.array([2])).bits(5)
    assert (together[3:] == alone).all()


def test_no_number_is_ever_drawn_twice():
    key, lengths = new_key(0), np.array([40, 40])
    noise = Noise.for_rows(key, b"c", [b"a", b"b"], lengths)
    view = noise[10:60]
    drawn = [
        noise.bits(3),
        view.bits(1),
        view[::2].bits(4),
        noise[view.below(2).nonzero()[0]].bits(1),
        noise.bits(2),
    ]
    drawn.append(Noise.for_rows(key, b"other column", [b"a", b"b"], lengths).bits(3))
    flat = np.concatenate([part.reshape(-1) for part in drawn])
    assert len(np.unique(flat)) == len(flat)


def test_below_has_no_modulo_bias():
    # Plain remainders would put half of the draws in the lowest third.
    third = 2**61
    assert fits(np.bincount(Noise.fresh(30_000, 0).below(3 * third) // third), np.full(3, 1 / 3))


@pytest.mark.parametrize(
    ("draw", "law"), [(Noise.exponential, stats.expon), (lambda n: n.normal(3)[:, 2], stats.norm)]
)
def test_continuous_draws_have_their_scale(draw, law):
    drawn = draw(Noise.fresh(50_000, 0))
    assert stats.kstest(drawn, law.cdf).pvalue > FALSE_ALARM
    assert stats.kstest(drawn * 1.3, law.cdf).pvalue < FALSE_ALARM


def test_events_far_below_floating_point_resolution_can_happen(monkeypatch):
    real, calls = Noise.bits, []

    def unlucky(self, count):
        calls.append(1)
        return real(self, count) * np.uint64(len(calls) > 100)

    monkeypatch.setattr(Noise, "bits", unlucky)
    assert Noise.fresh(1).coin(-1000.0).all()


def test_choose_follows_its_weights():
    weights = np.array([0.5, 0.0, 0.3, 0.199, 0.001])
    with np.errstate(divide="ignore"):
        chosen = Noise.fresh(200_000, 0).choose(np.tile(np.log(weights) - 5000, (200_000, 1)))
    assert fits(np.bincount(chosen, minlength=5), weights)
