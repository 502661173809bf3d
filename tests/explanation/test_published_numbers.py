"""The numbers of the lecture "Communicating Differential Privacy" and of Weiss, Kreuter and Habernal."""

import math

import pytest

import textveil
from textveil.explanation import reidentification as model

WOOD = """
0 0 0 0 0 0 0
1 1.02 1.11 1.22 1.49 2.72 7.39
2 2.04 2.21 2.44 2.98 5.44 14.78
3 3.06 3.32 3.66 4.48 8.15 22.17
5 5.10 5.53 6.11 7.46 13.59 36.95
10 10.20 11.05 12.21 14.92 27.18 73.89
25 25.51 27.63 30.54 37.30 67.96 89.85
50 50.99 54.76 59.06 66.48 81.61 93.23
75 75.50 77.38 79.53 83.24 90.80 96.62
90 90.20 90.95 91.81 93.30 96.32 98.65
95 95.10 95.48 95.91 96.65 98.16 99.32
98 98.04 98.19 98.36 98.66 99.26 99.73
99 99.02 99.10 99.18 99.33 99.63 99.86
100 100 100 100 100 100 100
"""
ACCEPTED = {
    None: (1.12, 0.17, 2.09),
    10**3: (0, 0, 0.08),
    10**4: (0.31, 0, 0.80),
    10**5: (1.29, 0.38, 2.18),
    10**6: (2.81, 1.58, 4.02),
    10**7: (4.54, 3.01, 5.93),
}


# The lecture labels the first two rows 0.01 and 0.05, which really give the last two.
@pytest.mark.parametrize("setting", ["opt-out", "may-lie"])
@pytest.mark.parametrize(("epsilon", "x"), [(0.1, 48), (0.5, 39), (2, 18), (4, 7), (0.01, 50), (0.05, 49)])
def test_odds(epsilon, x, setting):
    odds = textveil.explain(epsilon=epsilon, setting=setting).to_dict()["odds"]
    assert (round(odds["without"]), round(odds["with"])) == (x, 100 - x)
    assert f" {x} out of 100 possible reports" in odds["sentences"][0]
    assert odds["sentences"][1].startswith("If you take part" if setting == "opt-out" else "If you answer NO")


def test_posterior_table():
    table = textveil.explain(epsilon=1).to_dict()["posterior_table"]
    assert table["epsilons"] == [0.01, 0.05, 0.1, 0.2, 0.5, 1]
    ours = [
        [round(100 * q, 2) for q in (p, *row)]
        for p, row in zip(table["priors"], table["bounds"], strict=True)
    ]
    assert ours == [[float(cell) for cell in line.split()] for line in WOOD.strip().splitlines()]


@pytest.mark.parametrize(("prior", "premium"), [(0.01, 1000), (0.02, 2000), (0.5, 50_000)])
def test_premium_is_the_policy_times_the_belief(prior, premium):
    assert (
        textveil.explain(epsilon=1, prior=prior, scenario="medical").to_dict()["cost"]["without"] == premium
    )


def test_money_example(cli):
    assert round(textveil.explain(epsilon=0.01, prior=0.02).to_dict()["posterior"], 4) == 0.0204  # not 0.024
    printed = cli("explain", "--epsilon", 0.01, "--prior", "2%", "--scenario", "medical").out
    assert "from $2,000 to at most $2,040." in " ".join(printed.split())


def test_school_survey():
    found = textveil.explain(epsilon=math.log(3), people=21, ratio=0.2 / 25).to_dict()
    assert round(100 * found["risk"]["maximum"], 2) == 13.04
    assert round(100 * found["risk"]["rho"], 1) == 4.8
    assert (found["risk"]["global"], found["leak"]["global"]) == pytest.approx((0.75, 0.5))
    assert model.local_leak(math.log(3), 21) == pytest.approx((3 / 23 - 1 / 21) / (1 - 1 / 21))
    assert model.risk(0.5, 1) == 1
    assert round(1 / model.local_leak(10, 1000), 2) == 1.05


@pytest.mark.parametrize("people", ACCEPTED)
def test_accepted_epsilon(people):
    ours = [textveil.advise(scenario=name, people=people).epsilon for name in ("any", "messages", "medical")]
    assert tuple(ours) == ACCEPTED[people]
