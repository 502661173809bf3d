"""Streets and postcodes, places, and organisations."""

import numpy as np

from textveil.plumbing.arrays import Bools
from textveil.text.identifiers import traits as t
from textveil.text.identifiers.capitals import (
    is_proper,
    name_end,
    name_start,
    names_an_illness,
    opens_sentence,
)
from textveil.text.identifiers.stream import Cursor, Stream

_STREET_WORDS = 4
_ADDRESS_TOKENS = 24


def streets(stream: Stream) -> None:
    for first, last in (_street_last(stream), _street_first(stream), _units(stream), _postcodes(stream)):
        first = first.back(_goes_back_with_address, _ADDRESS_TOKENS)
        stream.mark("streets", first, last.forward(_goes_on_with_address, _ADDRESS_TOKENS))


def announced_places(stream: Stream) -> None:
    """Those that could pass for people's names, and the unlisted ones."""
    opening = stream.having(t.OPENS_PLACE)
    firsts, lasts, _ = stream.lists.long_places.find(stream.field("key"), opening.at[opening.free])
    first, last = Cursor(stream, firsts), Cursor(stream, lasts)
    # Some towns are called "The Valley", and some "Ann Arbor".
    named = (first.has(t.UPPER) & last.has(t.UPPER)) | first.lacks(t.ORDINARY) | last.lacks(t.ORDINARY)
    named |= (
        first.before("the").is_("locative")
        & first.lacks(t.FUNCTION)
        & ~(first.has(t.COMMON) & last.has(t.COMMON))
    )
    named &= first.lacks(t.GIVEN) | first.previous.is_("locative")
    stream.mark("places", first[named], last[named])

    word = stream.having(t.PLACE)
    located = word.previous.is_("inside") | (word.previous.is_("locative") & word.lacks(t.GIVEN))
    located |= word.previous.is_("comma") & word.previous.previous.is_marked("places")
    word = word[located & (word.has(t.CAPITAL) | word.lacks(t.ORDINARY)) & word.free]
    stream.mark("places", word, name_end(word))

    verb = stream.cued("living")
    verb = verb[verb.after("up").is_("locative colon")]
    word = verb.after("up").after("the")
    word = word[word.free & (is_proper(word) | word.has(t.LOWER, but=t.ORDINARY)) & ~word.is_("month")]
    stream.mark("places", word, name_end(word))

    _mark_around("places", stream.cued("place_head"))


def listed_places(stream: Stream) -> None:
    word = stream.having(t.PLACE)
    word = word[word.free]
    capital = (
        word.has(t.CAPITAL) & ~opens_sentence(word) & (word.lacks(t.COMMON) | word.next.lacks(t.CAPITAL))
    )
    word = word[(word.lacks(t.ORDINARY) | capital) & ~names_an_illness(word)]
    firsts, lasts = word.runs()
    stream.mark("places", word[firsts], word[lasts])


def organisations(stream: Stream) -> None:
    head = stream.cued("organisation_head")
    form = head[head.is_("legal_form")]
    last = form.before("comma")
    named = last.has(t.LETTERS, but=t.FUNCTION)
    stream.mark("organisations", name_start(last[named]), form[named])
    _mark_around("organisations", head)

    verb = stream.cued("working")
    link = verb.after("employer")
    word = link.or_else(link.is_("the"), link.next)
    employs = verb.next.is_("at") | (verb.next.is_("employer") & word.lacks(t.GIVEN))
    word = word[
        employs & word.free & (is_proper(word) | word.has(t.LOWER, but=t.ORDINARY)) & ~word.is_("title month")
    ]
    stream.mark("organisations", word, name_end(word))


def _mark_around(kind: str, head: Cursor) -> None:
    """Marks "Lake Tahoe", "Mercy Hospital" and "Bank of Ghana", from their "Lake", "Hospital" or "Bank"."""
    capital = head[head.has(t.CAPITAL | t.SHOUTED) & head.free]
    first, last = name_start(capital), name_end(capital)
    named = (first.at < capital.at) | (
        (last.at > capital.at) & (capital.next.is_("of") | last.lacks(t.COMMON))
    )
    head.stream.mark(kind, first[named], last[named])
    # "st mary's hospital"
    plain = head[head.has(t.LOWER) & head.free]
    name = plain.before("possessive")
    named = name.has(t.LOWER, but=t.ORDINARY) & name.has(t.PLACE) | name.previous.is_("saint") & name.has(
        t.LETTERS
    )
    head.stream.mark(kind, name[named], plain[named])


def _is_house_number(token: Cursor) -> Bools:
    return token.has(t.DIGITS, but=t.DATE) & (token.digits <= 5) | token.has(t.NUMBER_WORD) & token.next.has(
        t.CAPITAL
    )


def _street_last(stream: Stream) -> tuple[Cursor, Cursor]:
    """ "42 Maple Street", "Baker Street" and "Hauptstraße 5"."""
    last = stream.cued("street weak_street")

    def in_name(token: Cursor) -> Bools:
        word = (
            token.has(t.LETTERS, but=t.FUNCTION | t.VERB)
            | token.has(t.GIVEN | t.SURNAME)
            | token.is_("possessive")
        )
        word |= token.has(t.DIGITS, but=t.NUMERAL) | (
            token.is_("full_stop") & token.previous.has(t.SHORT) & token.previous.has(t.UPPER)
        )
        return (
            word
            & ~token.is_("measure")
            & (token.has(t.UPPER) | token.next.lacks(t.UPPER) | token.lacks(t.LOWER))
        )

    first = last.back(in_name, _STREET_WORDS)
    number, name = first.before("comma"), last.previous
    named, numbered = first.at < last.at, _is_house_number(number)
    capitals = name.has(t.CAPITAL | t.DIGITS) & last.has(t.CAPITAL)
    # "St" is also a saint, and "Dr" a doctor.
    ends = ~(last.has(t.SHORT) & last.after("full_stop").has(t.NAME) & ~numbered)
    sure = numbered | (is_proper(name) & (last.has(t.UPPER) | ~opens_sentence(name))) | capitals
    sure |= name.has(t.LETTERS, but=t.ORDINARY) | (first.previous.is_("along") & (first.at >= name.at - 1))
    weak = numbered & (
        capitals | number.previous.is_("at colon copula") | name.lacks(t.ORDINARY) | name.has(t.SHOUTED)
    )
    weak |= capitals & first.previous.is_("along") & ~last.is_("title")
    found = named & ends & np.where(last.is_("street"), sure, weak)
    first = first.or_else(~numbered & name.has(t.UPPER), name_start(name)).or_else(numbered, number)
    compound = stream.having(t.STREET)
    return _both(first[found], compound), _both(last[found], compound)


def _street_first(stream: Stream) -> tuple[Cursor, Cursor]:
    """ "12 rue de la Paix" and "Via Roma 5"."""
    first = stream.cued("street_opener weak_street_opener")

    def in_name(token: Cursor) -> Bools:
        return (
            is_proper(token) | token.is_("particle of_word") | token.has(t.LOWER, but=t.COMMON | t.FUNCTION)
        )

    name = first.after("full_stop")
    last = name.previous.forward(in_name, _STREET_WORDS + 1)
    numbered = _is_house_number(first.before("comma")) | _is_house_number(last.after("comma"))
    sure = first.is_("street_opener")
    found = (last.at >= name.at) & np.where(
        sure, numbered | last.has(t.CAPITAL), numbered & last.has(t.CAPITAL)
    )
    found &= sure | first.has(t.CAPITAL) | name.is_("particle")
    return first[found], last[found]


def _units(stream: Stream) -> tuple[Cursor, Cursor]:
    """ "Apt. 4B" and "PO Box 12"."""
    unit = stream.cued("unit")
    number = unit.after("full_stop number_sign", 2)
    found = number.has(t.DIGITS) & (unit.is_("dwelling") | unit.before("full_stop").is_("post_office"))
    found &= ~number.previous.is_("copula temporal") & ~number.next.is_("amount measure")
    return unit[found].back(lambda token: token.is_("post_office"), 1), number[found]


def _postcodes(stream: Stream) -> tuple[Cursor, Cursor]:
    code = stream.having(t.DIGITS)
    halves = code.has(t.OUTWARD) & code.next.has(t.INWARD)
    # "CO 80202", and "10115 Berlin"
    five = code.has(t.NUMERAL) & ((code.digits == 5) | (code.digits == 9))
    state = (
        five
        & code.previous.has(t.SHOUTED)
        & code.previous.has(t.SHORT)
        & code.previous.previous.has(t.MARK | t.CAPITAL)
    )
    town = five & code.next.has(t.PLACE) & code.next.has(t.UPPER)
    labelled = code.before("number_sign colon", 3).is_("postcode")
    found = halves | state | town | labelled | (code.has(t.OUTWARD) & code.has(t.INWARD))
    return code[found], code.or_else(halves, code.next)[found]


def _in_address(token: Cursor) -> Bools:
    word = (
        token.has(t.LETTERS, but=t.ORDINARY)
        | token.is_("unit street")
        | token.has(t.DIGITS, but=t.DATE | t.SHAPED)
    )
    word |= token.has(t.CAPITAL | t.SHOUTED, but=t.FUNCTION | t.GENERIC) & (
        token.lacks(t.COMMON) | token.has(t.PLACE | t.OPENS_PLACE)
    )
    # A telephone number on the next line is no part of it.
    return (
        word
        & (token.digits <= 9)
        & ~token.is_("record field closing title")
        & (token.free | token.is_marked("streets"))
    )


def _parts_address(token: Cursor) -> Bools:
    abbreviation = token.is_("full_stop") & token.previous.is_("unit street_opener")
    return token.is_("comma hyphen slash particle") | token.has(t.BREAK) | abbreviation


def _goes_on_with_address(token: Cursor) -> Bools:
    return _in_address(token) | (_parts_address(token) & _in_address(token.forward(_parts_address, 2).next))


def _goes_back_with_address(token: Cursor) -> Bools:
    """Less far than forward, since a person's name often stands before an address."""

    def opens(word: Cursor) -> Bools:
        return (
            _in_address(word)
            & word.lacks(t.GIVEN | t.SURNAME | t.NAME)
            & (word.lacks(t.ORDINARY) | word.is_("unit"))
        )

    return opens(token) | (_parts_address(token) & opens(token.previous))


def _both(some: Cursor, others: Cursor) -> Cursor:
    return Cursor(some.stream, np.concatenate([some.at, others.at]))
