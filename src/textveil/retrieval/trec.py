"""TREC's tagged files of topics and documents, which are not XML, and its run files."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import quote

from textveil.errors import TextveilError
from textveil.retrieval.reranking import Ranked

_OPENING = re.compile(r"<(top|topic|doc)(?:\s[^<>]*)?>", re.IGNORECASE)
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_NUMBER = re.compile(r"""<(?:num|docno)>\s*(?:Number:)?([^<]*)|\A<\w+\s+(?:number|id)=["']([^"']*)""", re.I)
_HUGE_REFERENCE = re.compile(r"&#[0-9]{100,};?")  # html.unescape fails on these.
_TITLE = re.compile(r"<(?:title|query)>\s*(?:Topic:)?([^<]*)", re.IGNORECASE)


def is_tagged(text: str) -> bool:
    return text.lstrip().startswith("<") and bool(_OPENING.search(text, 0, 10_000))


def records(text: str, source: str) -> Iterator[tuple[str, str]]:
    """Each topic's number and title, or each document's number and all its text."""
    openings = list(_OPENING.finditer(text))
    ends = [opening.start() for opening in openings[1:]] + [len(text)]
    for place, (opening, end) in enumerate(zip(openings, ends, strict=True), 1):
        record, is_document = text[opening.start() : end], opening[1].lower() == "doc"
        number, title = _NUMBER.search(record), _TITLE.search(record)
        if number is None or not (is_document or title):
            needs = "a <DOCNO>" if is_document else "a <num> and a <title>"
            raise TextveilError(f"Record {place:,} of {source} needs {needs}.")
        if is_document:
            body = _TAG.sub(" ", record.replace(number[0], "", 1) if number[1] else record)
        else:
            body = title[1] if title else ""
        body = _HUGE_REFERENCE.sub("\ufffd", body)
        yield number[1] or number[2] or "", " ".join(html.unescape(body).split())


def run_lines(rankings: Mapping[str, Sequence[Ranked]]) -> str:
    """The run's name marks it as private. Spaces in an id are written as %20, so columns stay columns."""
    return "".join(
        f"{_field(name)} Q0 {_field(hit.id)} {rank} {hit.score:.9g} textveil-private\n"
        for name, ranking in rankings.items()
        for rank, hit in enumerate(ranking, 1)
    )


def _field(name: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]", lambda found: quote(found[0]), name)
