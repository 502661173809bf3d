import pytest

from textveil.plumbing.chances import chance, omega, one_in, percent, percent_range


@pytest.mark.parametrize(
    ("share", "words"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.8161, "82%"),
        (0.1, "10%"),
        (0.0452, "4.5%"),
        (0.00006412, "0.0064%"),
        (0.996, "99.6%"),
        (0.9996, "99.96%"),
        (0.999999, "more than 99.99%"),
        (-0.031, "-3.1%"),
    ],
)
def test_a_share_is_never_rounded_to_nothing_or_to_everything(share, words):
    assert percent(share) == words


def test_an_interval_keeps_its_ends_apart():
    assert percent_range(0.501, 0.504) == "50.1% to 50.4%"
    assert percent_range(0.2, 0.354) == "20% to 35%"


@pytest.mark.parametrize(
    ("risk", "words"),
    [
        (0, "none measured"),
        (0.00081, "about 1 in 1,200"),
        (0.03, "about 1 in 33"),
        (0.6, "about 60 in 100"),
        (0.997, "more than 99 in 100"),
        (1, "100 in 100"),
    ],
)
def test_a_risk_in_words(risk, words):
    assert chance(risk) == words


def test_one_in_n_never_understates():
    assert [one_in(risk) for risk in (1, 0.1, 0.03, 0.000_81, 0)] == [1, 10, 33, 1200, None]
    assert [omega(risk) for risk in (0.001, 1 / 15_659, 0.4)] == ["1,000", "15,600", "2.5"]
