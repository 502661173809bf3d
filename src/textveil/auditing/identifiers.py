"""How many identifiers survive in the private text, or are recovered from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from textveil.auditing.evidence import Evidence
from textveil.auditing.measures import plain_words
from textveil.auditing.outcome import Outcome, Skipped, rate
from textveil.errors import TextveilError
from textveil.plumbing.arrays import Bools, Ints, starts
from textveil.text.lexicon.word_lists import word_lists
from textveil.text.masks import MASKS, find_masks
from textveil.text.tokens import fold, for_each_distinct

NONE_FOUND, NONE_MARKED = "no names, places, addresses or numbers were found", "no span is marked"
_CONTACT_KINDS = ("addresses", "urls", "long-numbers")
_DIRECT_KINDS = ("direct", "other", "names", *_CONTACT_KINDS)
_KINDS = {"DIRECT": "direct", "QUASI": "quasi"}

Annotation = Mapping[str, Any]


@dataclass(frozen=True, repr=False)
class Span:
    row: int
    start: int
    end: int
    kind: str


def checked_spans(texts: Sequence[str], annotations: Sequence[Sequence[Annotation] | None]) -> list[Span]:
    """Each has a `start` and an `end`, in characters. An `identifier_type` of NO_MASK leaves it out."""
    spans = []
    for row, (text, listed) in enumerate(zip(texts, annotations, strict=True)):
        listed = [] if listed is None else listed
        if not isinstance(listed, list | tuple) or not all(isinstance(item, Mapping) for item in listed):
            raise TextveilError(
                f"The spans of row {row + 1} are not a list of objects with a start and an end."
            )
        for item in listed:
            start, end, kind = item.get("start"), item.get("end"), str(item.get("identifier_type")).upper()
            if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(text)):
                raise TextveilError(f"A span of row {row + 1} has no whole start and end within the text.")
            if item.get("text") not in (None, text[start:end]):
                raise TextveilError(
                    f"A span of row {row + 1} does not cover the text that it quotes. "
                    "Offsets count characters from 0, and the end is exclusive."
                )
            if kind != "NO_MASK":
                spans.append(Span(row, start, end, _KINDS.get(kind, "other")))
    return spans


def identifiers(
    evidence: Evidence, spans: Sequence[Span] | None = None, recovered: Bools | None = None
) -> Outcome:
    """An identifier counts if it stands whole in any release, or if `recovered` marks all of its words.

    Without `spans`, each token that a mask would recognise is one. The baseline is how often it stands
    in the private version of an unrelated text.
    """
    places = token_places(evidence)
    found = [
        (span, words)
        for span in (_detected(evidence, places) if spans is None else spans)
        if (words := plain_words(evidence.originals[span.row][span.start : span.end]))
    ]
    if not found:
        raise Skipped(NONE_FOUND if spans is None else NONE_MARKED)
    rows, kinds = np.array([span.row for span, _ in found]), np.array([span.kind for span, _ in found])
    shown = [
        " \n".join(" " + " ".join(plain_words(text)) for text in texts) + " "
        for texts in zip(*evidence.releases, strict=True)
    ]
    stop_words = word_lists(evidence.lexicon.language).stopwords

    def standing(sources: Ints) -> tuple[Bools, Bools]:
        pairs = [(words, shown[source]) for (_, words), source in zip(found, sources, strict=True)]
        whole = np.array([f" {' '.join(words)} " in text for words, text in pairs])
        parts = [
            any(f" {word} " in text for word in words if word not in stop_words) for words, text in pairs
        ]
        return whole, whole | np.array(parts)

    survived, in_part = standing(rows)
    by_chance, partly_by_chance = (hits & (len(evidence) > 1) for hits in standing(evidence.partners[rows]))
    exposed = survived.copy()
    if recovered is not None:
        exposed |= _all_recovered(evidence, [span for span, _ in found], places, recovered)

    def summary(hits: Bools, chance: Bools, members: Bools | slice = slice(None)) -> dict[str, Any]:
        owners = rows[members]
        return rate(np.bincount(owners, hits[members]), np.bincount(owners), chance[members].mean())

    about: dict[str, Any] = {
        "source": "detected" if spans is None else "annotated",
        "survived": summary(survived, by_chance),
        "in_part": summary(in_part | exposed, partly_by_chance),
        "kinds": {str(kind): summary(exposed, by_chance, kinds == kind) for kind in np.unique(kinds)},
    }
    direct = np.isin(kinds, _DIRECT_KINDS)
    for name, members in (("direct", direct), ("quasi", ~direct)):
        if members.any():
            about[name] = summary(exposed, by_chance, members)
    about["contact_details"] = int((exposed & np.isin(kinds, _CONTACT_KINDS)).sum())
    counts = np.bincount(rows, minlength=len(evidence))
    per_text = np.bincount(rows, exposed, len(evidence)) / np.maximum(counts, 1)
    return Outcome(summary(exposed, by_chance) | about, per_text)


def token_places(evidence: Evidence) -> Ints:
    """Where each token of the originals starts in its text."""
    # A telephone number's token may have another kind of space than its text.
    sides = (pl.Series(evidence.originals, dtype=pl.String), evidence.truth.tokens)
    texts, flat = (side.str.replace_all(r"\s", " ") for side in sides)
    tokens, places = iter(flat), []
    for text, length in zip(texts, evidence.truth.lengths.tolist(), strict=True):
        cursor = 0
        for _, token in zip(range(length), tokens, strict=False):
            places.append(start := text.index(token, cursor))
            cursor = start + len(token)
    return np.array(places, np.int64)


def _detected(evidence: Evidence, places: Ints) -> list[Span]:
    def masks(distinct: pl.Series) -> pl.Series:
        bare = distinct.str.replace_all(r"^[^\w@+(]+|\W+$", "")
        return find_masks(bare, [fold(token) for token in bare], MASKS, evidence.lexicon.language)

    truth = evidence.truth
    kinds = for_each_distinct(truth.tokens, masks)
    hits = np.flatnonzero(kinds.is_not_null().to_numpy())
    rows = np.arange(len(evidence)).repeat(truth.lengths)[hits]
    ends = places[hits] + truth.tokens.gather(hits).str.len_chars().to_numpy()
    return list(map(Span, rows.tolist(), places[hits].tolist(), ends.tolist(), kinds.gather(hits)))


def _all_recovered(evidence: Evidence, spans: list[Span], places: Ints, recovered: Bools) -> Bools:
    """Whether every token that a span touches was recovered, punctuation aside."""
    truth = evidence.truth
    sizes = np.array([len(text) + 1 for text in evidence.originals])
    offsets = starts(sizes)
    begins = offsets.repeat(truth.lengths) + places
    ends = begins + truth.tokens.str.len_chars().to_numpy()
    first = ends.searchsorted([offsets[span.row] + span.start for span in spans], side="right")
    last = begins.searchsorted([offsets[span.row] + span.end for span in spans])
    missed = np.append(0, np.cumsum(~recovered & truth.tokens.str.contains(r"\w").to_numpy()))
    whole: Bools = (last > first) & (missed[last] == missed[first])
    return whole
