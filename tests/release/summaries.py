"""A stored summary to use as a vocabulary, without the cost of making one."""

import math

from textveil.core.accountant import promise
from textveil.core.loss import Loss, largest_rho
from textveil.core.neighbours import Neighbours
from textveil.core.receipt import Output, Receipt
from textveil.core.stages import Stage
from textveil.text.summary import Count, Summary

# What replacing a person costs, when adding or removing one costs ε = 2 and δ = 1e-6.
EPSILON, DELTA = 4, 1e-6 * (1 + math.exp(2))


def save_summary(path, person):
    chain = [Stage("sums", Loss(rho=largest_rho(2, 1e-6)))]
    receipt = Receipt(
        mechanism={"name": "gaussian-sums"},
        settings={"person": person},
        output=Output(sha256="0" * 64, rows=0, copies=1, seeded=False),
        guarantee=promise(chain, Neighbours.PERSON_ADDED, delta=1e-6),
    )
    summary = Summary(
        language="en",
        encoder="none",
        label=None,
        people=Count(900, 9),
        ungrouped=Count(900, 9),
        people_needed=600,
        label_threshold=None,
        words={"the": 9.0, "parcel": 3.0},
        phrases={},
        length_edges=[],
        lengths=[],
        centre=[],
        axes=[],
        groups=[],
        receipt=receipt,
    )
    path.write_text(summary.to_json())
    return path
