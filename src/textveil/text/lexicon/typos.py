"""English misspellings that can be of one word only.

One changed letter often makes another real word, and no dictionary has them all: "afebrile", "ilium",
"Singulair". So a slip is only two letters swapped, one doubled or halved, or one missing from the middle of a
long word. It never touches the first letters, where "a-", "un-" and "hypo-" stand.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

_LEAST_LETTERS, _LEAST_TO_LOSE_ONE, _FIXED_LETTERS = 6, 9, 2
# A spelling that is this common beside the word's is a word of its own, such as a brand.
_OWN_WORD_SHARE = 0.05


def typos(
    words: Sequence[str], frequencies: Mapping[str, float], is_word: Callable[[str], bool]
) -> dict[str, str]:
    """From each slip that is no word, and that only one of `words` gives, to that word."""
    meant: dict[str, str | None] = {}
    for word in words:
        if len(word) >= _LEAST_LETTERS:
            for slip in _slips(word):
                meant[slip] = word if meant.get(slip, word) == word else None
    return {
        slip: word
        for slip, word in meant.items()
        if word and not is_word(slip) and frequencies.get(slip, 0) < _OWN_WORD_SHARE * frequencies[word]
    }


def _slips(word: str) -> Iterator[str]:
    for place in range(_FIXED_LETTERS, len(word) - 1):
        before, letter, following, after = word[:place], word[place], word[place + 1], word[place + 2 :]
        if letter == following:
            yield before + letter + after
            continue
        yield before + following + letter + after
        if letter not in "aeiou":
            yield before + letter + letter + following + after
        # An ending such as "-er" or "-ed" says who did what, so nothing goes missing from it.
        if len(word) >= _LEAST_TO_LOSE_ONE and _FIXED_LETTERS < place < len(word) - 2:
            yield before + following + after
    if word[-1] not in "aeiousy":
        yield word + word[-1]
