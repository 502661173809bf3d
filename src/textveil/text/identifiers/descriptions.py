"""What a text says of a person that narrows them down: their age and their occupation."""

import numpy as np

from textveil.plumbing.arrays import Bools
from textveil.text.identifiers import traits as t
from textveil.text.identifiers.capitals import name_end, opens_sentence
from textveil.text.identifiers.numbers import spelled_end
from textveil.text.identifiers.stream import Cursor, Stream

_LONGEST_DESCRIPTION = 12


def ages(stream: Stream) -> None:
    if not (first := stream.having(t.DIGITS | t.NUMBER_WORD)):
        return
    stream.mark("ages", first[first.has(t.AGE)])
    first = first[first.has(t.NUMERAL | t.NUMBER_WORD) & (first.digits <= 3)]
    last = spelled_end(first)
    after, label = last.next, first.before("colon of copula opening", 2)

    unit = last.after("hyphen")
    old = (unit.is_("year_word") & unit.after("hyphen slash full_stop of").is_("old age")) | unit.is_(
        "years_old"
    )
    ends = after.has(t.EDGE) | after.is_("stop comma and pronoun age_follows")
    aged = label.is_("age") & (ends | ~label.is_("turning"))
    is_ = first.previous.is_("copula") & (label.is_("person") | label.is_marked("names"))
    stated = ends & (is_ | first.previous.is_("i_am")) & (first.has(t.NUMERAL) | (first.digits > 1))
    # "Jo Bloggs, 43, said"
    apposed = first.previous.is_("comma opening") & first.previous.previous.is_marked("names")
    apposed &= first.has(t.NUMERAL) & (first.digits <= 2) & after.is_("comma closing_mark stop")
    found = old | aged | stated | apposed
    stream.mark("ages", first[found], last[found])


def occupations(stream: Stream) -> None:
    """Only where they describe somebody: "she is a retired judge", but not "ask the judge"."""
    # "Minister of Health"
    office = stream.having(t.CAPITAL)
    office = office[office.is_("occupation rank") & office.next.is_("of") & ~opens_sentence(office)]
    stream.mark("occupations", office, name_end(office))

    # "The singer Ana Ruiz" and "a Polish singer"
    job = stream.marked("names").previous | stream.marked("nationalities").next
    job = job[
        (job.is_("occupation") | (job.is_("rank") & job.has(t.CAPITAL)))
        & ~job.is_("calling relation courtesy")
    ]
    stream.mark("occupations", job.back(lambda token: _qualifies(token) & token.has(t.LOWER), 2), job)

    verb = stream.cued("being")
    described = verb.next.is_("article colon the") | verb.lacks(t.FUNCTION) | verb.previous.is_("serving")
    word = verb[described & ~verb.previous.is_("thing")].after("article colon the")
    for _ in range(_LONGEST_DESCRIPTION):
        if not (word := word[_describes(word)]):
            return
        job = word[word.is_("occupation") & word.free & ~(word.is_("trade") & word.next.has(t.NOUN))]
        # "Former tennis player" says more than its last word.
        stream.mark("occupations", job.back(_qualifies, 4), job)
        word = word.next


def _describes(token: Cursor) -> Bools:
    word = token.has(t.LETTERS | t.DIGITS, but=t.FUNCTION | t.VERB)
    return np.logical_or(word | ~token.free, token.is_("comma and hyphen slash occupation former"))


def _qualifies(token: Cursor) -> Bools:
    kind = token.has(t.NOUN, but=t.FUNCTION) | token.is_("trade former") | token.has(t.LOWER, but=t.ORDINARY)
    kind |= token.is_("hyphen") & token.has(t.GLUED) & token.previous.has(t.NOUN)
    return kind & token.free & ~token.is_("year_word occupation_label")
