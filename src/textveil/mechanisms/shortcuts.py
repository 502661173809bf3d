"""What a built-in mechanism may tell of its channel, so that an audit need not read every row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textveil.plumbing.arrays import Vectors


class Likeliest(NamedTuple):
    """A row a word, in which a chance of zero is an empty place. No unlisted output is likelier than the
    word's `tail`, and none has an id below `first`."""

    outputs: NDArray[np.int32]
    chances: Vectors
    tail: Vectors
    first: int = 0


class ByDistance(NamedTuple):
    """P(y|x) ∝ exp(−ε·min(d, cap)/2) over the ids from `first` on. A word below those stays with `kept`."""

    cap: float = np.inf
    first: int = 0
    kept: float = 0.0
