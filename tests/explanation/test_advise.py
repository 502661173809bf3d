import json
import math

import pytest

from textveil import TextveilError, TextveilWarning, advise


def study(rows, **changes):
    keys = ("scenario", "people", "epsilon", "low", "high")
    thresholds = [dict(zip(keys, row, strict=True)) for row in rows]
    return {"format": 1, "synthetic": False, "participants": 40, "thresholds": thresholds, **changes}


ROWS = [("forum", 100, 1, 0.5, 1.5), ("forum", 1000, None, None, None), ("forum", 10_000, 3, 2.5, 3.5)]


def test_command_gives_epsilon_frequency_and_limits(cli):
    line = ("advise", "--scenario", "medical", "--people", 100_000)
    found = json.loads(cli(*line, "--json").out)
    assert found["epsilon"] == 2.18
    assert found["one_in"] == pytest.approx((math.exp(2.18) + 99_999) / math.expm1(2.18))
    printed = " ".join(cli(*line).out.split())
    for words in ("1 out of 12,746", "311 participants", "UK", "central", "pure ε", "--max-risk 7.8e-05"):
        assert words in printed


def test_interpolates_in_log_n_both_ways():
    assert advise(scenario="medical", people=316_228).epsilon == pytest.approx((2.18 + 4.02) / 2)
    assert advise(scenario="medical", epsilon=3.1).people_needed == 316_228
    assert advise(scenario="medical", epsilon=2.18).people_needed == 100_000
    assert advise(scenario="medical", people=100_000, epsilon=3).acceptable is False


def test_zero_means_refusal():
    advice = advise(scenario="messages", people=5000)
    assert (advice.epsilon, advice.one_in) == (0, None)
    assert "would not share" in advice.answer[0]


@pytest.mark.parametrize(
    ("asked", "epsilon"), [({"people": 10**10}, 5.93), ({"people": 50}, None), ({"epsilon": 12}, None)]
)
def test_never_extrapolates(asked, epsilon):
    with pytest.warns(TextveilWarning, match="outside"):
        advice = advise(scenario="medical", **asked)
    assert (advice.epsilon, advice.people_needed, advice.within_study) == (epsilon, None, False)


def test_own_study(saved):
    advice = advise(scenario="forum", people=1000, study=saved(study(ROWS)))
    assert (advice.epsilon, advice.low, advice.high) == pytest.approx((2, 1.5, 2.5))
    assert "40 participants" in advice.limits[0]
    with pytest.warns(TextveilWarning, match="simulated"):
        advise(scenario="forum", people=100, study=saved(study(ROWS, synthetic=True)))


def test_a_dip_in_a_study_raises_the_people_needed(saved):
    rows = [(None, 10**power, epsilon, None, None) for power, epsilon in ((2, 3), (3, 1), (5, 3))]
    assert advise(epsilon=2, study=saved(study(rows))).people_needed == 10_000


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (study(ROWS), "It has: forum"),
        (study(ROWS, format=2), "Upgrade"),
        (study(ROWS + ROWS), "two thresholds"),
        (study([("a", 100, "2", None, None)]), "threshold 1"),
        ([], "JSON object"),
    ],
)
def test_faulty_study(saved, document, cause):
    with pytest.raises(TextveilError, match=cause):
        advise(people=100, study=saved(document))
