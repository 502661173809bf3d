"""Dates, ages, and runs of digits however they are spaced or spelled."""

import numpy as np

from textveil.plumbing.arrays import Bools, Ints
from textveil.text.identifiers import traits as t
from textveil.text.identifiers.stream import Cursor, Stream

# So many digits identify in one token or digit by digit. In groups it takes one more.
LONG = 5
_LOCAL_PHONE = 7
_AFTER_LABEL = 3


def long_numbers(stream: Stream) -> None:
    _mark_runs(stream)
    number = stream.having(t.DIGITS)
    stream.mark("long-numbers", number[number.digits >= LONG])
    # "12 March 1984" is another spelling of 12/03/1984.
    first, last, whole = _dates_with_month(stream)
    stream.mark("long-numbers", first[whole], last[whole])

    label = stream.cued("record")
    value = label.after("number_sign colon full_stop record", 4)
    last = value.forward(_goes_on_with_code, 8)
    # "Order 100 more" is no order number.
    announced = (value.at > label.at + 1) | value.lacks(t.NUMERAL) | (value.digits > _AFTER_LABEL)
    labelled = value.has(t.DIGITS) & (value.digits >= _AFTER_LABEL) & announced & ~value.next.is_("amount")
    labelled &= value.lacks(t.YEAR) | ~value.previous.is_("temporal")
    labelled |= (
        _is_code(value)
        & _is_code(value.next)
        & last.has(t.DIGITS | t.SHOUTED)
        & (value.has(t.DIGITS) | value.next.has(t.DIGITS))
    )
    labelled |= (
        value.has(t.NUMBER_WORD | t.NUMERAL)
        & (last.at - value.at >= _AFTER_LABEL - 1)
        & last.has(t.NUMBER_WORD | t.NUMERAL)
    )
    stream.mark("long-numbers", value[labelled], last[labelled])


def any_numbers(stream: Stream) -> None:
    stream.mark("numbers", stream.having(t.DIGITS))


def dates(stream: Stream) -> None:
    first, last, _ = _dates_with_month(stream)
    stream.mark("dates", first, last)
    number = stream.having(t.DIGITS)
    stream.mark("dates", number[number.has(t.DATE)])
    # "23. 10. 1991"
    year = number[number.has(t.YEAR)]
    month = year.before("joiner")
    day = month.before("joiner")
    spaced = (
        month.has(t.DAY) & day.has(t.DAY) & day.before("joiner").lacks(t.DIGITS) & year.next.lacks(t.DIGITS)
    )
    stream.mark("dates", day[spaced], year[spaced])


def years(stream: Stream) -> None:
    year = stream.having(t.DIGITS)
    year = year[year.has(t.YEAR)]
    counts = year.previous.is_("amount") | (
        year.next.has(t.NOUN) & ~year.previous.is_("temporal article the")
    )
    stream.mark("dates", year[~counts])
    word = stream.having(t.NUMBER_WORD)
    word = word[word.is_("century") & word.previous.is_("temporal")]
    last = _spelled_end(word)
    stream.mark("dates", word[last.at > word.at + 1], last[last.at > word.at + 1])


def ages(stream: Stream) -> None:
    unit = stream.cued("year_word")
    old = unit.after("hyphen slash full_stop of")
    unit = unit[old.is_("old age") | unit.is_("years_old")]
    last = unit.before("hyphen")
    last = last[_is_count(last)]
    stream.mark("ages", _spelled_start(last), last)

    label = stream.cued("age introducing") | stream.cued("being")
    first = label.after("colon of copula opening", 2)
    last = _spelled_end(first)
    ends = last.next.has(t.EDGE) | last.next.is_("stop comma and pronoun age_follows")
    someone = label.is_("introducing") | label.previous.is_("person") | label.previous.is_marked("names")
    told = (
        _is_count(first)
        & (first.digits <= 3)
        & np.where(label.is_("age"), ends | ~label.is_("turning"), ends & someone)
    )
    stream.mark("ages", first[told], last[told])

    number = stream.having(t.DIGITS)
    # "Jo Bloggs, 43, said" and "93yo"
    apposed = number.previous.is_("comma opening") & number.previous.previous.is_marked("names")
    apposed &= number.has(t.NUMERAL) & (number.digits <= 2) & number.next.is_("comma closing_mark stop")
    stream.mark("ages", number[apposed | number.has(t.AGE)])


def _mark_runs(stream: Stream) -> None:
    part = stream.having(t.DIGITS | t.NUMBER_WORD)
    part = part[part.has(t.NUMERAL | t.NUMBER_WORD) & part.free]

    def between(token: Cursor) -> Bools:
        return token.is_("joiner comma repeat zero scale") | token.has(t.BREAK)

    firsts, lasts = part.runs(between, 3)
    several = lasts > firsts
    if not several.any():
        return

    def count(values: Ints | Bools) -> Ints:
        return np.add.reduceat(values, firsts, dtype=np.int64)[several]

    after = part.next
    inner = np.ones(len(part), bool)
    inner[lasts] = False
    # "Double five" and "oh" count too.
    digits = count(part.digits + part.previous.is_("repeat zero"))
    loose = count(inner & (after.is_("comma") | after.has(t.BREAK))) > 0
    parts, years = count(np.ones(len(part), bool)), count(part.has(t.YEAR))
    one_by_one = (digits >= LONG) & (digits <= parts + 1) & ~loose & (parts >= LONG - 1)
    grouped = (digits >= np.where(loose | (years > 0), _LOCAL_PHONE, LONG + 1)) & (years < parts)
    # Lists of amounts and years have commas too.
    grouped &= ~loose | (
        (years == 0)
        & (count(part.has(t.NUMBER_WORD) | (part.digits == 1) | ~(inner & after.is_("comma"))) == parts)
    )
    chosen = np.flatnonzero(several)[one_by_one | grouped]
    first = part[firsts[chosen]].back(lambda token: token.is_("repeat zero dialling") | _is_prefix(token), 3)
    last = part[lasts[chosen]].forward(lambda token: token.is_("zero scale") | _is_suffix(token), 2)
    stream.mark("long-numbers", first, last)


def _is_code(token: Cursor) -> Bools:
    return token.has(t.DIGITS) | token.has(t.SHOUTED | t.INITIAL, but=t.ORDINARY)


def _is_prefix(token: Cursor) -> Bools:
    """ "GB29 NWBK" before the rest of an account's number."""
    return _is_code(token) & token.lacks(t.NUMERAL) & token.free


def _is_suffix(token: Cursor) -> Bools:
    return token.has(t.INITIAL, but=t.FUNCTION) | (token.has(t.DIGITS, but=t.NUMERAL) & (token.digits > 1))


def _goes_on_with_code(token: Cursor) -> Bools:
    link = (
        token.is_("hyphen slash")
        & token.has(t.GLUED)
        & token.next.has(t.GLUED)
        & token.next.lacks(t.MARK | t.EDGE)
    )
    return _is_code(token) | token.has(t.NUMBER_WORD) | link | (token.has(t.GLUED) & token.has(t.LETTERS))


def _is_count(token: Cursor) -> Bools:
    return token.has(t.NUMERAL | t.NUMBER_WORD)


def _spelled_end(first: Cursor) -> Cursor:
    def goes_on(token: Cursor) -> Bools:
        link = token.is_("hyphen zero") | (token.is_("and") & token.previous.is_("scale"))
        return token.has(t.NUMBER_WORD) | token.is_("scale") | (link & token.next.has(t.NUMBER_WORD))

    return first.or_else(first.has(t.NUMBER_WORD), first.forward(goes_on, 6))


def _spelled_start(last: Cursor) -> Cursor:
    tens = last.before("hyphen")
    return last.or_else(last.lacks(t.DIGITS) & tens.has(t.NUMBER_WORD) & (tens.digits == 2), tens)


def _dates_with_month(stream: Stream) -> tuple[Cursor, Cursor, Bools]:
    """Where each starts and ends, and whether it has both a day and a year."""
    month = stream.cued("month")
    before = month.before("hyphen slash full_stop of_word", 2)
    day_before = before.has(t.DAY | t.NUMBER_WORD) | before.is_("ordinal")
    first = month.or_else(day_before, _spelled_start(before))

    after = month.after("hyphen slash full_stop the", 1)
    after = after.or_else(
        after.has(t.NUMBER_WORD) & after.after("hyphen").is_("ordinal"), after.after("hyphen")
    )
    spelled_day = after.is_("ordinal") | (after.has(t.NUMBER_WORD) & ~after.is_("century"))
    day_after = (after.has(t.DAY) | spelled_day) & ~day_before
    last = month.or_else(day_after, after)

    year = last.after("comma hyphen slash full_stop of_word apostrophe", 2)
    short = (
        year.has(t.NUMERAL)
        & (year.digits == 2)
        & (year.has(t.GLUED) | (day_before & (year.at == last.at + 1)))
    )
    spelled = year.is_("century") & (_spelled_end(year).at > year.at)
    # The tokeniser reads "12,1984" as one number.
    both = after.has(t.NUMERAL) & (after.digits >= LONG) & (after.digits <= LONG + 1)
    has_year = year.has(t.YEAR) | short | spelled | both
    last = last.or_else(has_year, _spelled_end(year))

    has_day = day_before | day_after | both
    numbered = np.where(day_before, before.has(t.DIGITS), day_after & after.has(t.DIGITS))
    # "Rule 12 may apply" and "we march on" hold no date.
    cued = first.before("the").is_("temporal") & ~(month.next.has(t.CAPITAL) & ~has_day)
    sure = ~month.is_("weak_month") & (month.has(t.UPPER) | month.lacks(t.ORDINARY) | has_day)
    weak = (
        (month.has(t.CAPITAL) & (numbered | cued))
        | (has_day & cued)
        | (has_day & before.is_("ordinal") & month.previous.is_("of"))
    )
    weak |= numbered & ~month.is_("modal")
    found = (has_year | sure | weak) & month.free
    return first[found], last[found], (has_day & has_year)[found]
