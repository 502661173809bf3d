"""E-mail addresses, handles and links in disguise, and secrets that a label announces."""

from collections.abc import Iterable

import numpy as np

from textveil.plumbing.arrays import Bools
from textveil.text.identifiers import traits as t
from textveil.text.identifiers.stream import KIND, Cursor, Stream

_PART = t.LETTERS | t.DIGITS
_LONGEST = 16


def shaped(stream: Stream, kinds: Iterable[str]) -> None:
    """Marks what `shapes` found."""
    token = stream.having(t.SHAPED)
    shapes = stream.field("shape", token.at)
    chosen = np.isin(np.abs(shapes), [KIND[kind] for kind in kinds])
    at, shapes = token.at[chosen], shapes[chosen]
    stream.kinds[at] = np.abs(shapes)
    stream.joined[at] = stream.kinds[at - 1] == -shapes


def addresses(stream: Stream) -> None:
    """ "jo [at] example [dot] com", "jo @ example.com" and "jo at gmail"."""
    host = _spelled_hosts(stream)[0] | stream.marked("urls") | stream.cued("mail_host")
    sign = stream.cued("at_sign")
    host |= sign[sign.next.has(_PART)].next
    at = host.before("closing_mark")
    bracketed = at.at < host.at - 1
    name = at.previous.or_else(bracketed, at.before("opening"))
    first, last = name.back(_goes_back, _LONGEST), host.forward(_goes_on, _LONGEST)
    dotted = (last.at > host.at) | host.is_marked("urls")
    # "Find us at example.com" holds a link.
    spoken = (
        host.is_("mail_host") | bracketed | (first.at < name.at) | name.lacks(t.ORDINARY) | at.has(t.SHOUTED)
    )
    spoken |= (last.at > host.at + 1) & name.lacks(t.FUNCTION) | first.before("colon copula at to", 2).is_(
        "mail"
    )
    found = (at.is_("at_sign") | (at.is_("at") & spoken)) & name.has(_PART) & (dotted | host.is_("mail_host"))
    found &= name.lacks(t.FUNCTION) | (first.at < name.at) | name.has(t.GIVEN)
    first, last = first[found], last[found]
    stream.clear(first, last)
    stream.mark("addresses", first, last)

    # "@ name" in text that was split into tokens, and "@jo" with a space after the sign.
    handle = sign.next
    split = (
        sign.free
        & handle.has(_PART, but=t.ORDINARY | t.NUMERAL | t.PLACE)
        & (handle.digits < 1 + 9 * handle.lacks(t.SHORT))
    )
    split &= handle.lacks(t.DIGITS) | (stream.field("size", handle.at) > handle.digits + 2)
    stream.mark("addresses", sign[split], handle[split])

    label = stream.cued("user")
    name = label.after("name user colon copula", 3)
    told = name.previous.is_("colon") & (name.next.has(t.EDGE | t.MARK) | name.lacks(t.ORDINARY))
    last = name.forward(lambda token: token.has(t.GLUED) & _goes_on(token), _LONGEST)
    told |= (name.at > label.at + 1) & (name.lacks(t.ORDINARY | t.FAMILIAR) | (last.at > name.at))
    told &= name.has(_PART, but=t.FUNCTION)
    stream.mark("addresses", name[told], last[told])


def links(stream: Stream) -> None:
    stream.mark("urls", *_spelled_hosts(stream))
    # "example . com"
    dot = stream.cued("main_domain").previous
    dot = dot[dot.is_("full_stop") & dot.previous.has(_PART) & dot.next.has(t.LOWER)]
    stream.mark("urls", dot.back(_goes_back_to_word, _LONGEST), dot.forward(_goes_on, _LONGEST))


def secrets(stream: Stream) -> None:
    label = stream.cued("secret")
    value = label.after("colon copula number_sign opening closing_mark secret", 4)
    last = value.forward(
        lambda token: (
            token.has(t.GLUED)
            & (token.has(_PART) | token.next.has(t.GLUED) | ~token.is_("stop comma closing_mark"))
        ),
        4 * _LONGEST,
    )
    strange = value.has(t.DIGITS) & ((value.digits >= 3) | value.lacks(t.NUMERAL)) | value.has(
        t.LETTERS, but=t.ORDINARY | t.FAMILIAR
    )
    password = label.is_("password")
    assigned = (
        value.before("opening").is_("colon")
        & (password | value.has(t.GLUED))
        & value.lacks(t.EDGE | t.FUNCTION)
    )
    # "My password is sunshine", but not "my password is wrong".
    stated = password & value.before("opening").is_("copula") & last.next.has(t.EDGE | t.MARK)
    stated &= value.has(t.NOUN | t.NAME | t.UPPER | t.PROPER, but=t.FUNCTION) | (
        (last.at > value.at) & value.has(_PART)
    )
    found = (strange & (password | (value.at > label.at + 1) | value.has(t.DIGITS))) | assigned | stated
    stream.mark("secrets", value[found], last[found])


def _spelled_hosts(stream: Stream) -> tuple[Cursor, Cursor]:
    """The ends of each "example dot com"."""
    dot = stream.cued("dot_word")
    name, domain = dot.before("opening"), dot.after("closing_mark")
    name = name[domain.is_("domain") & name.has(_PART, but=t.FUNCTION)]
    return name.back(_goes_back, _LONGEST), name.forward(_goes_on, _LONGEST)


def _is_link(token: Cursor) -> Bools:
    """Whether it joins the parts of an address, as the dots do."""
    glued = token.has(t.GLUED) == token.next.has(t.GLUED)
    return token.is_("address_mark dot_word") & (token.has(t.LETTERS) | token.has(t.GLUED) & glued)


def _goes_on(token: Cursor) -> Bools:
    before = token.previous
    link = _is_link(token) & token.after("closing_mark").has(_PART)
    spaced = token.is_("full_stop") & token.next.is_("main_domain") | before.is_("full_stop") & token.is_(
        "main_domain"
    )
    bracket = token.is_("opening") & token.next.is_("dot_word") | token.is_("closing_mark") & before.is_(
        "dot_word"
    )
    part = token.has(_PART) & (
        token.has(t.GLUED)
        | token.before("closing_mark").is_("address_mark dot_word") & before.lacks(t.GLUED)
        | before.previous.is_("dot_word") & before.is_("closing_mark")
    )
    return link | spaced | bracket | part | token.stream.joined[token.at] & token.is_marked("urls")


def _goes_back(token: Cursor) -> Bools:
    after = token.next
    link = _is_link(token) & token.before("opening").has(_PART)
    bracket = token.is_("opening") & after.is_("dot_word") | token.is_("closing_mark") & token.previous.is_(
        "dot_word"
    )
    part = token.has(_PART) & (_is_link(after) | after.is_("opening") & after.next.is_("dot_word"))
    return link | bracket | part


def _goes_back_to_word(token: Cursor) -> Bools:
    return _goes_back(token) | (token.has(_PART) & token.next.is_("full_stop"))
