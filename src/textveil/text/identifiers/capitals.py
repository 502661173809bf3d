"""What a capital letter says, and the names that only their capitals give away."""

import numpy as np

from textveil.plumbing.arrays import Bools
from textveil.text.identifiers import traits as t
from textveil.text.identifiers.stream import Cursor, Stream

LONGEST_NAME = 8
# These take a capital for reasons of their own.
_FORMS_OF_ADDRESS = "title rank month"


def opens_sentence(word: Cursor) -> Bools:
    """Where a capital says nothing."""
    before = word.previous
    within = before.is_("comma and slash possessive") | (before.is_("hyphen") & word.has(t.GLUED))
    return before.has(t.EDGE | t.SHAPED) | (before.has(t.MARK) & ~within)


def in_headline(word: Cursor) -> Bools:
    """Whether It Stands Among Words That Are Written Like These."""

    def capitalised(token: Cursor) -> Bools:
        return token.has(t.UPPER) & ~betrays(token)

    def betrays(token: Cursor) -> Bools:
        grammar = token.has(t.FUNCTION) | (token.has(t.VERB) & token.has(t.COMMON))
        return token.has(t.CAPITAL, but=t.GIVEN) & grammar & ~token.is_("the subject")

    first, last = word.back(capitalised, LONGEST_NAME), word.forward(capitalised, LONGEST_NAME)
    before = first.previous
    return (
        betrays(last.next)
        | (betrays(before) & ~opens_sentence(before))
        | (last.at - first.at >= LONGEST_NAME)
    )


def is_proper(word: Cursor) -> Bools:
    """Whether it is written as a word of a name is, and could be one."""
    written = word.has(t.CAPITAL) | word.has(t.SHOUTED, but=t.ORDINARY)
    return written & word.lacks(t.FUNCTION | t.GENERIC)


def names_an_illness(word: Cursor) -> Bools:
    """ "Crohn's disease", "Down syndrome"."""
    return word.after("possessive").is_("eponym") & word.previous.lacks(t.GIVEN)


def name_end(word: Cursor) -> Cursor:
    """The last of the capitalised words that go on from here, as in "Bank of New South Wales"."""

    def goes_on(token: Cursor) -> Bools:
        link = token.is_("of_word particle") | (token.is_("hyphen") & token.has(t.GLUED))
        return (is_proper(token) & token.free) | (link & is_proper(token.next) & token.next.free)

    return word.forward(goes_on, LONGEST_NAME)


def name_start(word: Cursor) -> Cursor:
    def goes_back(token: Cursor) -> Bools:
        link = token.is_("possessive") | (token.is_("hyphen") & token.has(t.GLUED))
        own = is_proper(token) & token.free & ~_only_opens(token)
        return own | (link & is_proper(token.previous) & token.previous.free)

    return word.back(goes_back, LONGEST_NAME)


def proper_nouns(stream: Stream) -> None:
    """Any other name: of a firm, a team, a product, a work or a nation."""
    word = stream.having(t.CAPITAL | t.SHOUTED | t.PROPER)
    word = word[word.free & word.has(t.LETTERS, but=t.FUNCTION | t.GENERIC)]
    word = word[~word.is_(_FORMS_OF_ADDRESS) & ~names_an_illness(word)]

    unusual = word[word.lacks(t.ORDINARY)]
    acronym = unusual.has(t.PROPER, but=t.SHORT) | unusual.previous.is_("the employer")
    unusual = unusual[
        unusual.has(t.CAPITAL) | unusual.has(t.PROPER, but=t.SHORT) | (unusual.has(t.SHOUTED) & acronym)
    ]

    usual = word[word.has(t.CAPITAL) & word.has(t.ORDINARY)]
    usual = usual[~_only_opens(usual)]
    before, after = usual.previous, usual.next
    accompanied = is_proper(after) | (is_proper(before) & ~_only_opens(before))
    accompanied |= after.is_("of") & is_proper(after.next) | before.is_("of") & is_proper(before.previous)
    introduced = before.is_("the employer locative") & ~after.has(t.DIGITS | t.GENERIC | t.INITIAL)
    usual = usual[(accompanied | introduced) & ~name_end(usual).is_("eponym")]

    found = unusual | usual[~in_headline(usual)]
    firsts, lasts = found.runs(lambda token: token.is_("of hyphen") & (token.has(t.LETTERS | t.GLUED)))
    stream.mark("proper-nouns", found[firsts], found[lasts])


def _only_opens(word: Cursor) -> Bools:
    """Whether it is an everyday word that has its capital as the first of a sentence."""
    everyday = word.has(t.COMMON | t.VERB) | (word.has(t.ORDINARY) & ~is_proper(word.next))
    return np.logical_and(everyday, opens_sentence(word))
