"""From scores to budgets. Every function takes the words of several texts end to end.

The budgets are private: they are computed from the text.
"""

from collections.abc import Mapping

import numpy as np

from textveil.plumbing.arrays import Bools, Floats, Ints, positions, row_sums

# Without a floor, one word that scores zero would take the whole budget.
_LOWEST_SHARE_OF_MEAN = 0.05


def combine(raw: Mapping[str, Floats], weights: Mapping[str, float], lengths: Ints) -> Floats:
    """Lee's score (2024): the weighted mean of the scorers, each divided by its sum over the text."""
    shares = (weights[name] * _shares(scores, lengths) for name, scores in raw.items())
    return sum(shares, np.zeros(lengths.sum())) / sum(weights[name] for name in raw)


def protect(scores: Floats, marks: Bools, lengths: Ints, totals: Floats) -> Floats:
    """ε in proportion to 1/score. A punctuation mark gets as little as the word that gets least."""
    scores = np.where(marks, 0, scores)
    means = row_sums(scores, lengths) / np.maximum(row_sums(~marks, lengths), 1)
    floors = np.where(means > 0, means * _LOWEST_SHARE_OF_MEAN, 1).repeat(lengths)
    rows = np.arange(len(lengths)).repeat(lengths)
    highest = np.zeros(len(lengths))
    np.maximum.at(highest, rows, scores)
    inverse = floors / np.maximum(np.where(marks, highest[rows], scores), floors)
    return _shares(inverse, lengths) * totals.repeat(lengths)


def preserve(scores: Floats, lengths: Ints, totals: Floats, counts: Ints) -> Floats:
    """Each total goes in equal parts to the text's `counts` best words. The others get nothing."""
    counts = np.clip(counts, 1, np.maximum(lengths, 1))
    return best(scores, lengths, counts) * (totals / counts).repeat(lengths)


def best(scores: Floats, lengths: Ints, counts: Ints) -> Bools:
    """Marks the `counts` highest scores of each text. The earlier word wins a tie."""
    order = np.lexsort((-scores, np.arange(len(lengths)).repeat(lengths)))
    chosen = np.empty(len(scores), bool)
    chosen[order] = positions(lengths) < counts.repeat(lengths)
    return chosen


def _shares(values: Floats, lengths: Ints) -> Floats:
    sums = row_sums(values, lengths)
    return values / np.where(sums > 0, sums, 1).repeat(lengths)
