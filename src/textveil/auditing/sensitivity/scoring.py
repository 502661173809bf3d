"""Scores passages by the cues that meet in them. A text is as sensitive as its worst passage."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from textveil.arrays import Bools, Floats, Ints, positions, starts
from textveil.auditing.sensitivity.cues import AMBIGUOUS, CATEGORIES, CLEAR, EVERYDAY, PERSONAL, load_cues
from textveil.auditing.sensitivity.reading import legibility, unreadable
from textveil.auditing.sensitivity.terms import find_terms
from textveil.release.texts import as_column

SENSITIVE = 0.5
# Passages overlap by half, so two words within half this many tokens always share one.
_PASSAGE = 32
_BATCH_BYTES = 2_000_000

# Evidence adds up, and a score is 1 − e^(−evidence): 0.7 of it makes a text sensitive.
_CLEAR_EVIDENCE, _AMBIGUOUS_EVIDENCE = 1.1, 0.4
_PERSONAL_GAIN = 0.5
# What each everyday word leaves of the evidence.
_CLEAR_KEPT, _AMBIGUOUS_KEPT = 0.85, 0.4


@dataclass(frozen=True, repr=False)
class Sensitivity:
    """Scores from 0 to 1, one for each text. They rank texts, and are not probabilities.

    `impact` is a text's highest category, or 1 if it is `unread`: what cannot be judged is not safe.
    """

    impact: Floats
    categories: dict[str, Floats]
    unread: Bools


def score_texts(texts: Sequence[str | None] | pl.Series) -> Sensitivity:
    """A text's scores depend on that text alone. An empty or missing one scores 0."""
    column = as_column(texts).fill_null("")
    scores, unread = np.zeros((len(column), len(CATEGORIES))), np.zeros(len(column), bool)
    batch = column.str.len_bytes().to_numpy().cumsum() // _BATCH_BYTES
    cuts = [0, *(np.flatnonzero(np.diff(batch)) + 1).tolist(), len(column)]
    for rows in map(slice, cuts, cuts[1:]):
        scores[rows], unread[rows] = _score_batch(column[rows])
    impact = np.where(unread, 1.0, scores.max(axis=1))
    return Sensitivity(impact, dict(zip(CATEGORIES, scores.T, strict=True)), unread)


def _score_batch(texts: pl.Series) -> tuple[Floats, Bools]:
    cues = load_cues()
    scores, unread = np.zeros((len(texts), len(CATEGORIES))), np.zeros(len(texts), bool)
    terms = find_terms(texts, cues.phrases, list(cues.listed))
    if not len(terms.flat):
        return scores, unread
    distinct = terms.flat.unique().sort()
    ids = terms.flat.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64)
    meanings = np.array([cues.row(term) for term in distinct])
    legible = np.array([legibility(term) for term in distinct])
    # A rare drug's name is not in the English list, and is understood all the same.
    legible[meanings[:, CLEAR].max(axis=1) == 1] = legibility("the")

    present, owners = _passages(ids, terms.lengths, len(distinct))
    np.maximum.at(scores, owners, _judge(present @ meanings))
    counts = present @ legible
    unread[owners[unreadable(counts)]] = True
    # Bare digits, marks or emoji may mean anything.
    wordless = np.bincount(owners, counts.sum(axis=1), len(texts)) == 0
    return scores, unread | (wordless & (terms.lengths > 0) & (scores.max(axis=1) < SENSITIVE))


def _passages(ids: Ints, lengths: Ints, terms: int) -> tuple[sparse.csr_array, Ints]:
    """Which terms each passage holds, however often, and the text that it belongs to."""
    stride = _PASSAGE // 2
    counts = np.maximum(-(-lengths // stride) - 1, 1)
    half, first, last = positions(lengths) // stride, starts(counts), counts - 1
    passages = [first.repeat(lengths) + np.clip(half - back, 0, last.repeat(lengths)) for back in (0, 1)]
    cells = (np.concatenate(passages), np.tile(ids, 2))
    present = sparse.csr_array((np.ones(2 * len(ids)), cells), shape=(counts.sum(), terms)).sign()
    return present, np.arange(len(lengths)).repeat(counts)


def _judge(found: Floats) -> Floats:
    everyday = np.minimum(found[:, [EVERYDAY]], 2)
    evidence = _CLEAR_EVIDENCE * found[:, CLEAR] * _CLEAR_KEPT**everyday
    evidence += _AMBIGUOUS_EVIDENCE * found[:, AMBIGUOUS] * _AMBIGUOUS_KEPT**everyday
    scores: Floats = -np.expm1(-evidence * (1 + _PERSONAL_GAIN * np.minimum(found[:, [PERSONAL]], 1)))
    return scores
