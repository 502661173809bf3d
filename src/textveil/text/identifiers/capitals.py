"""What a capital letter says, and the names that only their capitals give away."""

from textveil.plumbing.arrays import Bools
from textveil.text.identifiers import traits as t
from textveil.text.identifiers.stream import Cursor, Stream

LONGEST_NAME = 8


def opens_sentence(word: Cursor) -> Bools:
    """Where a capital says nothing."""
    before = word.previous
    within = before.is_("comma and slash possessive") | (before.is_("hyphen") & word.has(t.GLUED))
    return before.has(t.EDGE | t.SHAPED) | (before.has(t.MARK) & ~within)


def in_headline(word: Cursor) -> Bools:
    """Whether It Stands Among Words That Are Written Like These."""

    def betrays(token: Cursor) -> Bools:
        grammar = token.has(t.FUNCTION) | (token.has(t.VERB) & token.has(t.COMMON))
        return token.has(t.CAPITAL, but=t.GIVEN) & grammar & ~token.is_("the")

    def capitalised(token: Cursor) -> Bools:
        return token.has(t.UPPER) & ~betrays(token)

    first, last = word.back(capitalised, LONGEST_NAME), word.forward(capitalised, LONGEST_NAME)
    betrayed = betrays(last.next) | (betrays(first.previous) & ~opens_sentence(first.previous))
    whole = opens_sentence(first) & (last.next.has(t.EDGE) | last.next.is_("stop")) & ~_signs(first, last)
    whole &= last.at > first.at
    return betrayed | whole | (last.at - first.at >= LONGEST_NAME)


def is_proper(word: Cursor) -> Bools:
    """Whether it is written as a word of a name is, and could be one."""
    written = word.has(t.CAPITAL) | word.has(t.SHOUTED, but=t.ORDINARY)
    return written & word.lacks(t.FUNCTION | t.GENERIC)


def is_set_off(word: Cursor) -> Bools:
    """Whether it is in capitals among words that are not."""
    loud = t.SHOUTED | t.ORDINARY
    return word.has(t.SHOUTED) & (word.previous.traits & loud != loud) & (word.next.traits & loud != loud)


def names_an_illness(word: Cursor) -> Bools:
    """As in "Crohn's disease" and "Down syndrome"."""
    return word.after("possessive").is_("eponym") & word.previous.lacks(t.GIVEN)


def name_end(word: Cursor) -> Cursor:
    """The last of the capitalised words that go on from here, as in "Bank of New South Wales"."""

    def goes_on(token: Cursor) -> Bools:
        link = token.is_("of_word particle ampersand") | _is_hyphen(token)
        link &= _is_free_name(token.next) | _is_the_after_of(token.next)
        return _is_free_name(token) | link | _is_the_after_of(token)

    return word.forward(goes_on, LONGEST_NAME)


def name_start(word: Cursor) -> Cursor:
    def goes_back(token: Cursor) -> Bools:
        link = token.is_("possessive ampersand") | _is_hyphen(token)
        before = token.previous
        return (_is_free_name(token) & ~_only_opens(token)) | (link & _is_free_name(before))

    return word.back(goes_back, LONGEST_NAME)


def nationalities(stream: Stream) -> None:
    word = stream.having(t.PEOPLE)
    word = word[word.free & (word.lacks(t.ORDINARY) | (word.has(t.CAPITAL) & ~opens_sentence(word)))]
    # "Royal Danish Ballet" is one name.
    word = word[~_is_free_name(word.next) | word.next.has(t.PEOPLE)]
    firsts, lasts = word.runs(_is_hyphen)
    stream.mark("nationalities", word[firsts], word[lasts])


def proper_nouns(stream: Stream) -> None:
    """Any other name: of a firm, a team, a product or a work."""
    word = stream.having(t.CAPITAL | t.SHOUTED | t.PROPER)
    word = word[word.free & word.has(t.LETTERS, but=t.FUNCTION | t.GENERIC)]
    addresses = word.is_("rank") & word.after("full_stop").is_marked("names")
    ward = word.is_("ward") | word.previous.is_("ward")
    word = word[~addresses & ~(ward & word.has(t.ORDINARY)) & ~word.is_("month") & ~names_an_illness(word)]

    unusual = word[word.lacks(t.ORDINARY)]
    named = unusual.has(t.CAPITAL) | unusual.has(t.PROPER, but=t.SHORT)
    acronym = (
        unusual.has(t.FAMILIAR, but=t.SHORT) | unusual.previous.is_("the employer") | _beside_name(unusual)
    )
    named |= is_set_off(unusual) & acronym

    usual = word[word.has(t.CAPITAL) & word.has(t.ORDINARY)]
    usual = usual[~_only_opens(usual)]
    introduced = usual.previous.is_("the employer locative") | usual.has(t.ALSO_PROPER)
    introduced |= usual.lacks(t.COMMON | t.SHORT) & usual.next.lacks(t.NUMERAL)
    introduced &= ~(usual.next.has(t.GENERIC | t.INITIAL) & usual.next.has(t.SHORT)) & ~usual.is_(
        "relation rank"
    )
    usual = usual[(introduced | _beside_name(usual)) & ~name_end(usual).is_("eponym")]

    found = unusual[named] | usual[~in_headline(usual)]
    firsts, lasts = found.runs(lambda token: token.is_("of ampersand") | _is_hyphen(token))
    stream.mark("proper-nouns", found[firsts], found[lasts])


def _beside_name(word: Cursor) -> Bools:
    before, after = word.before("of"), word.after("of")
    follows = is_proper(before) & ~_only_opens(before)
    return follows | is_proper(after)


def _signs(first: Cursor, last: Cursor) -> Bools:
    """Whether these fill a line under a name, as in a signature."""
    return first.previous.has(t.BREAK) & ~first.previous.previous.free & last.next.has(t.EDGE)


def _is_free_name(word: Cursor) -> Bools:
    return is_proper(word) & word.free


def _is_hyphen(token: Cursor) -> Bools:
    return token.is_("hyphen") & token.has(t.GLUED)


def _is_the_after_of(token: Cursor) -> Bools:
    return token.is_("the") & token.previous.is_("of") & _is_free_name(token.next)


def _only_opens(word: Cursor) -> Bools:
    """Whether it is an ordinary word that has its capital as the first of a sentence.

    It is more than that where capitalised words lead from it to a verb, or fill a line of a signature.
    """
    opens = word.has(t.ORDINARY) & opens_sentence(word)
    first = word[opens]
    last = first.forward(is_proper, LONGEST_NAME)
    leads = (last.at > first.at) & (first.next.free | ((last.at > first.at + 1) & first.has(t.ADJECTIVE)))
    named = (
        last.next.has(t.VERB, but=t.CAPITAL) | last.next.is_("possessive") | first.lacks(t.COMMON | t.VERB)
    )
    # "Apple said" has no article, but nor has "Price was".
    acts = first.next.has(t.VERB, but=t.CAPITAL) | first.next.is_("possessive")
    bare = first.has(t.ALSO_PROPER) & first.has(t.NOUN) & acts & ~first.is_("bare_noun")
    opens[opens] = ~(_signs(first, last) | (named & leads) | bare)
    return opens
