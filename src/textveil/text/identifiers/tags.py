"""Numbers the spans within each text, so that a reader can follow who did what."""

import numpy as np

from textveil.plumbing.arrays import Ints, spans, starts
from textveil.text.identifiers import traits as t
from textveil.text.identifiers.phrases import mix, places_in
from textveil.text.identifiers.stream import Stream
from textveil.text.masks import KINDS, NUMBERED, TAG_OF

MOST = max(NUMBERED.values())
# For each kind, the series that it is numbered in, or 0.
_SERIES = np.array(
    [0, *(list(NUMBERED).index(TAG_OF[kind]) + 1 if TAG_OF[kind] in NUMBERED else 0 for kind in KINDS)]
)


def tag_numbers(stream: Stream, firsts: Ints, lasts: Ints) -> Ints:
    """Each span's number, in order of first mention. 0 stands for none, or for one past the list."""
    numbers, series = np.zeros(len(firsts), np.int64), _SERIES[stream.kinds[firsts]]
    own = np.flatnonzero(series)
    if not own.size:
        return numbers
    scope = stream.rows(firsts[own]) * (len(NUMBERED) + 1) + series[own]
    _, mentions, which = np.unique(_identities(stream, firsts[own], lasts[own], scope), True, True)
    order = np.lexsort((mentions, scope[mentions]))
    scopes, ranks = scope[mentions][order], np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - scopes.searchsorted(scopes) + 1
    numbers[own] = np.where(ranks <= MOST, ranks, 0)[which]
    return numbers


def _identities(stream: Stream, firsts: Ints, lasts: Ints, scope: Ints) -> Ints:
    """The same words are the same thing. So are "Ana" and "Ana Ruiz", unless the text has another Ana."""
    counts = lasts - firsts + 1
    at = spans(firsts, counts)
    keys = mix(stream.field("key", at), scope.repeat(counts))
    keys = mix(keys, keys) * (stream.traits[at] & t.MARK == 0)
    identities: Ints = np.add.reduceat(keys, starts(counts))
    longer = (counts > 1).repeat(counts)
    words, owners = keys[longer], identities.repeat(counts)[longer]
    if not words.size:
        return identities
    order = words.argsort()
    words, begins = np.unique(words[order], return_index=True)
    lowest, highest = (extreme.reduceat(owners[order], begins) for extreme in (np.minimum, np.maximum))
    place = places_in(words, identities)
    return np.where((counts == 1) & (place >= 0) & (lowest == highest)[place], lowest[place], identities)
