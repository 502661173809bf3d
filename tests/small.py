"""Small lexicons, and the statistical test that the samplers share."""

import numpy as np
from scipy import stats

from textveil import Lexicon
from textveil.mechanisms import Noise
from textveil.mechanisms.base import perturb

WORDS = ["the", "cat", "dog", "sat", "ran", "mat", "rug", "owl"]
# Each use of a test at this level raises a false alarm once in a million seeds.
FALSE_ALARM = 1e-6


def tiny_lexicon(size=8, dimensions=3, seed=0):
    letters = "abcdefghijklmnopqrstuvwxyz"
    words = WORDS + [f"w{letters[n // 26 % 26]}{letters[n % 26]}{letters[n // 676]}" for n in range(size)]
    stretch = np.linspace(1.5, 0.5, dimensions)
    vectors = np.random.default_rng(seed).normal(size=(size, dimensions)) * stretch
    return Lexicon(words[:size], vectors, 1 / np.arange(1, size + 1) ** 1.5)


def counts(mechanism, lexicon, word, epsilon, draws=100_000, seed=0):
    noise = Noise.fresh(draws, seed=f"{seed} {word}")
    outputs = perturb(mechanism, lexicon, np.full(draws, word), np.full(draws, float(epsilon)), noise)
    return np.bincount(outputs, minlength=len(lexicon))


def fits(observed, probabilities):
    """Exact binomial tests of every cell, with Bonferroni's correction."""
    draws, level = observed.sum(), FALSE_ALARM / (2 * len(observed))
    probabilities = np.clip(probabilities, 0, 1)
    too_few = stats.binom.cdf(observed, draws, probabilities) < level
    too_many = stats.binom.sf(observed - 1, draws, probabilities) < level
    return not (too_few | too_many).any()


def alike(first, second):
    """Whether two equally large samples agree: given its total, each cell is a fair coin's tally."""
    level = FALSE_ALARM / (2 * len(first))
    return bool((stats.binom.cdf(np.minimum(first, second), first + second, 0.5) >= level).all())


def losses(channel):
    """The largest log ratio between each pair of rows."""
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log(channel)
        return np.nanmax(logs[:, None] - logs[None], axis=2)


def distances(vectors):
    vectors = np.asarray(vectors, float)
    return np.linalg.norm(vectors[:, None] - vectors[None], axis=2)
