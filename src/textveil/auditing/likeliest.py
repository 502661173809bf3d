"""Each word's likeliest outputs, for the built-in mechanisms whose every row is slow to read."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textveil.auditing.exponential import Exponential
from textveil.mechanisms.base import Mechanism
from textveil.mechanisms.custext import CusText
from textveil.mechanisms.diffractor import Diffractor
from textveil.mechanisms.santext import SanTextPlus
from textveil.plumbing.arrays import Vectors
from textveil.text.lexicon.geometry import neighbours
from textveil.text.lexicon.lexicon import Lexicon

_STEPS = 127
_SMALL_LEXICON = 1000


class Likeliest(NamedTuple):
    """A row a word, in which a chance of zero is an empty place. No unlisted output is likelier than the
    word's `tail`, and none has an id below `first`."""

    outputs: NDArray[np.int32]
    chances: Vectors
    tail: Vectors
    first: int = 0


def likeliest(mechanism: Mechanism, lexicon: Lexicon, epsilon: float) -> Likeliest | None:
    if len(lexicon) <= _SMALL_LEXICON:
        return None
    if type(mechanism) is Diffractor and (mechanism.variant, mechanism.lists) == ("geometric", 1):
        return _along_the_list(mechanism, lexicon, epsilon)
    if type(mechanism) is CusText:
        members, utility = mechanism._tables(lexicon)
        weights = np.exp(epsilon / 2 * (utility - 1))
        chances = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        return Likeliest(members.astype(np.int32), chances, np.zeros(len(lexicon), np.float32))
    form = Exponential.of(mechanism, lexicon, epsilon)
    if form is None:
        return None
    outputs, chances = neighbours(lexicon, form.first), form.near_chances()
    if not isinstance(mechanism, SanTextPlus):
        return Likeliest(outputs, chances, chances[:, -1])
    words = np.arange(len(lexicon), dtype=np.int32)
    kept = ((words < form.first) * (1 - mechanism.p)).astype(np.float32)
    chances *= 1 - kept[:, None]
    return Likeliest(
        np.column_stack([words, outputs]), np.column_stack([kept, chances]), chances[:, -1], form.first
    )


def _along_the_list(mechanism: Diffractor, lexicon: Lexicon, epsilon: float) -> Likeliest:
    """The places within some steps, and both ends, which also receive every step beyond them."""
    [order], [place] = mechanism._lists(lexicon)
    last, steps = len(order) - 1, np.arange(-_STEPS, _STEPS + 1, dtype=np.int32)
    places = place.astype(np.int32)[:, None] + steps
    by_step = (np.tanh(epsilon / 2) * np.exp(-epsilon * np.abs(steps))).astype(np.float32)
    ends = np.exp(-epsilon * np.column_stack([place, last - place])) / (1 + np.exp(-epsilon))
    ids = order.astype(np.int32)
    return Likeliest(
        np.hstack([ids.take(places, mode="clip"), np.tile(ids[[0, last]], (len(ids), 1))]),
        np.hstack([by_step * ((places > 0) & (places < last)), ends.astype(np.float32)]),
        np.full(len(ids), by_step[0]),
    )
