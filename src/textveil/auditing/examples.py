"""Picks the texts at most risk, for the report, and marks what was recovered of them."""

from collections.abc import Iterable

import numpy as np

from textveil.auditing.evidence import Evidence
from textveil.auditing.identifiers import token_places
from textveil.auditing.outcome import Outcome
from textveil.auditing.result import Example
from textveil.auditing.sensitivity import SENSITIVE, Sensitivity
from textveil.plumbing.arrays import Bools, Floats, Ints, row_sums, starts

_EXAMPLES = 20


def most_exposed(
    evidence: Evidence,
    numbers: Ints,
    outcomes: Iterable[Outcome],
    risk: dict[str, Floats],
    sensitivity: Sensitivity,
) -> list[Example]:
    """Among texts of about equal risk, those with more of their content words recovered come first."""
    truth, content = evidence.truth, evidence.groups["content"]
    masks = [outcome.recovered for outcome in outcomes if outcome.recovered is not None]
    recovered = np.any([np.zeros(len(truth.codes), bool), *masks], axis=0)
    shown = row_sums(recovered & content, truth.lengths) / np.maximum(row_sums(content, truth.lengths), 1)
    firsts = starts(truth.lengths)
    return [
        Example(
            row=int(numbers[row]),
            pieces=_marked(evidence.subset(np.array([row])), recovered[firsts[row] :]),
            private=evidence.releases[0][row],
            topics=[name for name, scores in sensitivity.categories.items() if scores[row] >= SENSITIVE]
            or ["could not be judged"] * bool(sensitivity.unread[row]),
            **{name: float(values[row]) for name, values in risk.items()},
        )
        for row in np.lexsort((-shown, -risk["risk"].round(2)))[:_EXAMPLES].tolist()
    ]


def _marked(one: Evidence, recovered: Bools) -> list[tuple[str, bool]]:
    text, cursor, pieces = one.originals[0], 0, []
    for token, start, found in zip(one.truth.tokens, token_places(one), recovered, strict=False):
        if found:
            pieces += [(text[cursor:start], False), (text[start : start + len(token)], True)]
            cursor = start + len(token)
    return [*pieces, (text[cursor:], False)]
