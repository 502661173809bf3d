"""People's names, by the lists and by the words around them. Also what people are said to do."""

import numpy as np

from textveil.plumbing.arrays import Bools
from textveil.text.identifiers import traits as t
from textveil.text.identifiers.capitals import LONGEST_NAME, in_headline, names_an_illness, opens_sentence
from textveil.text.identifiers.phrases import among, mix
from textveil.text.identifiers.stream import Cursor, Stream

_LISTED = t.GIVEN | t.SURNAME | t.NAME
_NO_PART = "title rank field relation greeting month organisation_head place_head street eponym"


def announced_names(stream: Stream) -> None:
    """After a title, a greeting, a label or "my name is"."""
    _mark(_after_title(stream) | _after_name_label(stream) | _after_greeting(stream) | _after_role(stream))


def listed_names(stream: Stream) -> None:
    word = stream.having(t.NAME | t.GIVEN | t.CAPITAL)
    word = word[word.has(t.LETTERS) & word.free & (word.has(_LISTED) | word.lacks(t.ORDINARY | t.FAMILIAR))]
    sure, listed = word[word.has(t.NAME)], word[word.has(_LISTED, but=t.NAME)]
    _mark(
        sure[~names_an_illness(sure)]
        | _by_capital(listed[listed.has(t.CAPITAL)])
        | _without_capital(listed[listed.has(t.GIVEN, but=t.CAPITAL | t.INITIAL)])
        | _unlisted(word[word.lacks(_LISTED | t.PLACE | t.GENERIC)])
    )


def repeated_names(stream: Stream) -> None:
    """After "Mr Long", the same text's "Long" is a name too."""
    known = stream.marked("names")
    known = known[known.has(t.LETTERS, but=t.NAME | t.SHORT | t.FUNCTION)]
    if not known:
        return
    word = stream.having(t.UPPER | t.GIVEN)
    word = word[word.free & (word.has(t.UPPER) | word.lacks(t.COMMON))]
    keys = [mix(stream.field("key", each.at), stream.rows(each.at)) for each in (word, known)]
    _mark(word[among(*keys)])


def occupations(stream: Stream) -> None:
    """Only where they describe somebody: "she is a retired judge", but not "ask the judge"."""
    verb = stream.cued("being")
    verb = verb[verb.next.is_("article colon") | verb.has(t.LETTERS, but=t.FUNCTION) | verb.next.is_("the")]

    def describes(token: Cursor) -> Bools:
        listing = token.is_("comma and hyphen old occupation being") & token.lacks(t.FUNCTION) | token.is_(
            "and"
        )
        return listing | ~token.free | token.has(t.LETTERS | t.DIGITS, but=t.FUNCTION | t.VERB)

    word = verb.after("article colon the")
    for _ in range(LONGEST_NAME + 4):
        if not (word := word[describes(word)]):
            return
        job = word[word.is_("occupation") & word.free]
        # "Tennis player" and "civil engineer" say more than their last words.
        first = job.back(
            lambda token: token.has(t.NOUN, but=t.FUNCTION) & token.free & ~token.is_("being"), 2
        )
        stream.mark("occupations", first, job)
        word = word.next


def _after_title(stream: Stream) -> Cursor:
    title = stream.cued("title rank")
    word = title.next.or_else(title.is_("title abbreviated_rank"), title.after("full_stop"))
    word = word.or_else(word.is_("particle") & word.next.has(t.CAPITAL), word.next)
    rare = word.has(t.LETTERS, but=t.ORDINARY) & (word.has(t.UPPER) | word.lacks(t.FAMILIAR))
    listed = word.has(_LISTED, but=t.FUNCTION) | (word.has(_LISTED) & word.has(t.CAPITAL))
    initial = word.has(t.INITIAL) & (word.lacks(t.FUNCTION) | word.next.is_("full_stop"))
    sure = listed | initial | word.has(t.CAPITAL, but=t.FUNCTION) | word.has(t.LETTERS, but=t.ORDINARY)
    # "Call the Dr. Then rest" is two sentences.
    sure &= ~(title.previous.is_("determiner") & word.has(t.ORDINARY, but=_LISTED))
    likely = rare | (listed & (word.has(t.CAPITAL) | (title.is_("calling") & word.lacks(t.VERB))))
    likely |= (
        title.is_("calling")
        & title.has(t.CAPITAL)
        & word.has(t.CAPITAL, but=t.FUNCTION)
        & ~word.is_("occupation")
    )
    likely &= ~word.is_(_NO_PART) | word.has(_LISTED) & title.is_("calling")
    return word[np.where(title.is_("title"), sure, likely & word.lacks(t.GENERIC)) & ~word.is_("title")]


def _after_name_label(stream: Stream) -> Cursor:
    label = stream.cued("name")
    word = label.after("copula colon dash", 2)
    # "The file name is wrong" and "my name is on the card" name nobody.
    personal = (
        label.previous.is_("pronoun possessive whose") | label.previous.has(t.EDGE) | label.lacks(t.COMMON)
    )
    plain = word.has(t.LOWER | t.SHOUTED, but=t.FUNCTION | t.COMMON | t.VERB) & personal & word.has(t.NOUN)
    stated = (word.at > label.at + 1) & (
        _could_be_name(word) | plain | (word.has(t.GIVEN | t.SURNAME) & personal)
    )
    verb = stream.cued("naming")
    called = verb.after("opening colon")
    return (
        word[stated] | called[_could_be_name(called) & (called.has(t.UPPER | _LISTED) | verb.lacks(t.COMMON))]
    )


def _after_greeting(stream: Stream) -> Cursor:
    greeting = stream.cued("greeting")
    word = greeting.after("comma")
    ends = word.next.has(t.EDGE | t.MARK)
    adjacent = word.at == greeting.at + 1
    greeted = _could_be_name(word) & (word.has(_LISTED) | word.lacks(t.COMMON)) & (adjacent | ends)
    greeted &= word.has(t.UPPER | _LISTED) & (ends | ~greeting.is_("time_of_day"))
    greeted |= word.has(t.GIVEN) & ends
    closing = stream.cued("closing")
    signed = closing.forward(
        lambda token: token.is_("comma dash stop closing you") | token.has(t.BREAK), 6
    ).next
    own_line = signed.previous.has(t.BREAK) | signed.previous.is_("comma dash")
    alone = signed.forward(lambda token: token.has(t.LETTERS, but=t.FUNCTION), 2).next.has(t.EDGE)
    signs = own_line & alone & (_could_be_name(signed) | signed.has(t.GIVEN))
    return word[greeted & ~word.is_("everyone")] | signed[signs & ~signed.is_("everyone")]


def _after_role(stream: Stream) -> Cursor:
    """ "Patient: Hope Young", "my son Hunter", "I'm Sunny"."""
    field = stream.cued("field")
    field = field[field.next.is_("colon")]
    value = field.next.after("opening")
    two = value.has(t.UPPER) & value.next.has(t.UPPER) & value.lacks(t.COMMON | t.GENERIC)
    filled = value.has(_LISTED, but=t.FUNCTION) & (
        value.has(t.NAME) | value.next.has(_LISTED | t.EDGE | t.MARK)
    )
    role = stream.cued("relation introducing")
    word = role.after("comma")
    capital = word.has(t.CAPITAL, but=t.GENERIC | t.PEOPLE | t.PLACE) & (
        word.has(_LISTED) | word.lacks(t.ORDINARY)
    )
    kin = (
        word.has(t.GIVEN, but=t.FUNCTION | t.VERB | t.ADJECTIVE)
        & role.previous.is_("pronoun")
        & role.is_("relation")
    )
    return value[filled | two] | word[(capital & ~word.is_(_NO_PART)) | kin]


def _could_be_name(word: Cursor) -> Bools:
    unusual = word.has(t.LETTERS, but=t.ORDINARY | t.SHORT) | word.has(t.GIVEN, but=t.COMMON)
    capital = word.has(t.CAPITAL) & (word.lacks(t.FUNCTION) | word.has(t.GIVEN))
    return (unusual | capital) & word.lacks(t.GENERIC) & ~word.is_("title rank")


def _by_capital(word: Cursor) -> Cursor:
    """Of the names that are also words, those that are not used as words here."""
    before, after = word.previous, word.next
    paired = after.has(t.CAPITAL, but=t.FUNCTION | t.GENERIC) & (after.has(_LISTED) | after.lacks(t.ORDINARY))
    paired = word.has(t.GIVEN) & (paired | (after.has(t.INITIAL) & after.next.is_("full_stop")))
    # "Mark called" and "Will will", but not "Mark the box" or "Will you".
    acts = after.is_("possessive") | (after.has(t.VERB) & after.lacks(t.CAPITAL))
    listed_with = after.is_("and comma") & after.next.has(t.CAPITAL | t.INITIAL) & word.has(t.GIVEN)
    addressed = word.has(t.GIVEN) & (after.is_("colon comma") | after.has(t.EDGE)) & word.lacks(t.ADJECTIVE)
    first = (acts & (word.has(t.GIVEN) | word.lacks(t.COMMON))) | listed_with | addressed
    within = ~before.is_("determiner") & ~(after.has(t.CAPITAL) & word.has(t.COMMON, but=t.GIVEN))
    within &= word.has(t.GIVEN) | ~before.has(t.CAPITAL)
    month = word.is_("month") & (before.is_("temporal hyphen") | before.has(t.DIGITS) | after.has(t.DIGITS))
    alone = np.where(opens_sentence(word), first, within) & ~month & word.lacks(t.GENERIC | t.SHORT)
    single = word[alone & ~paired]
    return word[paired] | single[~in_headline(single) & ~names_an_illness(single)]


def _without_capital(word: Cursor) -> Cursor:
    """ "i told mark brown", but not "i hope young people" or "mark the bill"."""
    before, after = word.previous, word.next
    noun_or_verb = before.is_("determiner subject") & ~before.is_("to")
    surname = after.has(t.SURNAME, but=t.FUNCTION | t.CAPITAL) & (after.has(t.NAME) | ~word.is_("modal"))
    spoken_to = before.is_("addressing") & (after.has(t.FUNCTION | t.MARK | t.EDGE)) & word.lacks(t.ADJECTIVE)
    speaks = after.is_("saying") & ~before.has(t.ADJECTIVE)
    return word[(surname & ~noun_or_verb) | ((spoken_to | speaks) & word.lacks(t.FUNCTION) & ~noun_or_verb)]


def _unlisted(word: Cursor) -> Cursor:
    """A rare capitalised word beside another, or where a person would stand."""
    before, after = word.previous, word.next
    paired = after.has(t.CAPITAL, but=t.ORDINARY | t.PLACE) | before.is_("addressing") | after.is_("saying")
    paired |= before.is_("full_stop") & before.previous.has(t.INITIAL)
    return word[paired & ~names_an_illness(word)]


def _mark(seed: Cursor) -> None:
    """Marks the whole names that these words are parts of."""
    seed = seed[seed.free | seed.is_marked("names")]
    seed.stream.mark("names", seed.back(_goes_back, LONGEST_NAME), seed.forward(_goes_on, LONGEST_NAME))


def _goes_on(word: Cursor) -> Bools:
    before, after = word.previous, word.next
    follows_given = (
        before.has(t.GIVEN | t.INITIAL) | before.lacks(t.FAMILIAR) | before.is_("particle hyphen full_stop")
    )
    capital = word.has(t.CAPITAL, but=t.GENERIC) & (word.has(_LISTED) | word.lacks(t.FUNCTION | t.VERB))
    capital &= word.lacks(t.COMMON) | word.has(_LISTED) | follows_given
    capital &= ~word.is_(_NO_PART) | (word.has(_LISTED) & follows_given)
    same_case = word.traits & before.traits & (t.LOWER | t.SHOUTED) != 0
    plain = _is_strange(word) | (word.has(t.SURNAME, but=t.FUNCTION | t.VERB) & before.has(t.GIVEN))
    shouted = word.has(t.SHOUTED, but=t.GENERIC | t.SHORT) & (word.has(_LISTED) | word.lacks(t.FAMILIAR))
    initial = word.has(t.INITIAL) & (word.lacks(t.FUNCTION) | (after.is_("full_stop") & after.has(t.GLUED)))
    leads_on = after.has(t.CAPITAL | t.INITIAL, but=t.FUNCTION) | after.has(t.NAME)
    dot = word.is_("full_stop") & before.has(t.INITIAL) & leads_on
    hyphen = word.is_("hyphen") & word.has(t.GLUED) & after.has(t.GLUED) & leads_on
    particle = word.is_("particle") & (
        leads_on | (after.is_("particle") & after.next.has(t.CAPITAL | t.NAME))
    )
    # "SMITH, JOHN"
    inverted = (
        word.is_("comma") & before.has(t.SHOUTED, but=t.GIVEN) & after.has(t.GIVEN) & after.has(t.UPPER)
    )
    part = (
        capital
        | (plain & same_case)
        | (shouted & (before.has(t.CAPITAL) | before.is_("comma")))
        | word.has(t.NAME)
    )
    return (part | initial | dot | hyphen | particle | inverted) & (word.free | word.is_marked("names"))


def _goes_back(word: Cursor) -> Bools:
    before, after = word.previous, word.next
    capital = word.has(t.CAPITAL, but=t.GENERIC | t.PEOPLE) & ~word.is_(f"{_NO_PART} occupation")
    capital &= (
        word.has(t.GIVEN) | word.lacks(t.ORDINARY) | (word.lacks(t.COMMON | t.VERB) & after.lacks(t.GIVEN))
    )
    # "Will John come?"
    capital &= ~(word.is_("modal") & after.has(t.GIVEN) & opens_sentence(word))
    same_case = word.traits & after.traits & (t.LOWER | t.SHOUTED) != 0
    given = word.has(t.GIVEN, but=t.FUNCTION) & after.lacks(t.GIVEN) & ~before.is_("subject")
    initial = word.has(t.INITIAL) & (word.lacks(t.FUNCTION) | after.is_("full_stop"))
    dot = word.is_("full_stop") & word.has(t.GLUED) & before.has(t.INITIAL)
    link = word.is_("particle") | (word.is_("hyphen") & word.has(t.GLUED) & after.has(t.GLUED))
    link &= before.has(t.CAPITAL, but=t.COMMON) | before.has(t.GIVEN) & word.is_("particle")
    part = capital | (same_case & (given | _is_strange(word))) | initial | dot | link
    return part & (word.free | word.is_marked("names"))


def _is_strange(word: Cursor) -> Bools:
    return word.has(t.LETTERS, but=t.ORDINARY | t.SHORT) & (
        word.has(t.PROPER | _LISTED) | word.lacks(t.FAMILIAR)
    )
