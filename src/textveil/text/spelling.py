"""Turns output words into text. Spacing and capitals come from those words alone, so they are free."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from textveil.plumbing.arrays import Bools, Ints, starts
from textveil.text.tokens import ELIDED, OPENS_WITH_VOWEL

_LETTERS, _CLOSES, _OPENS, _ENDS_SENTENCE, _JOINS, _DOTS, _ELIDES, _VOWEL = (1 << bit for bit in range(8))
# Parts the texts of a batch while they are one string. No word holds it.
_NEXT_TEXT = "\0"
# Python joins fewer than this in less than the fixed cost of Polars' calls.
_FEW_WORDS = 2000
_TRAITS = {
    **dict.fromkeys([",", ":", ";", ")", "%", "'s"], _CLOSES),
    **dict.fromkeys(["!", "?"], _CLOSES | _ENDS_SENTENCE),
    **dict.fromkeys(["(", "$", "£", "€", "#"], _OPENS),
    **dict.fromkeys(["-", "/"], _JOINS),
    ".": _CLOSES | _ENDS_SENTENCE | _DOTS,
    "...": _CLOSES | _DOTS,
    "\n": _CLOSES | _OPENS | _ENDS_SENTENCE,
}


class Speller:
    """Spells ids of `words`. With `spaced`, every word stands alone, so that anyone can count them."""

    def __init__(self, words: Sequence[str], *, spaced: bool = False, language: str = "en") -> None:
        self._spaced = spaced
        plain = pl.Series(words, dtype=pl.String)
        # A capital inside shows that the word has a spelling of its own, as "iPhone" does.
        own_case = plain.str.slice(1).str.contains(r"\p{Lu}")
        capitalised = plain.zip_with(own_case, plain.str.head(1).str.to_uppercase() + plain.str.slice(1))
        # A spreadsheet would read a cell that starts with one of these as a formula.
        first = capitalised.str.replace("^-", "\u2010").str.replace("^([=+@])", " $1")
        forms = [plain, " " + plain, capitalised, " " + capitalised, _NEXT_TEXT + first]
        traits = plain.replace_strict(_TRAITS, default=0).to_numpy()
        # A tag, a marked word and the blank stand where a word would.
        traits = traits | plain.str.contains(r"^(?:\p{L}|[\[{_].)").to_numpy() * _LETTERS
        self._elides = language in ELIDED and not spaced
        if self._elides:
            traits |= plain.str.to_lowercase().is_in(ELIDED[language]).to_numpy() * _ELIDES
            traits |= plain.str.contains(OPENS_WITH_VOWEL).to_numpy() * _VOWEL
            forms.append("'" + plain)
        self._forms, self._traits = pl.concat(forms, rechunk=True), traits.astype(np.uint8)
        self._quotes = np.flatnonzero(plain.is_in(['"', "'"]).to_numpy())
        self._apostrophes = np.flatnonzero((plain == "'").to_numpy())
        self._lone_s = plain.str.contains(r"^[sS]\b").to_numpy()

    def __call__(self, words: Ints, lengths: Ints) -> pl.Series:
        """One text for each of `lengths`. A text of no words is empty."""
        if not len(words):
            return pl.Series([""] * len(lengths), dtype=pl.String)
        firsts = starts(lengths)[lengths > 0]
        traits = self._traits[words]
        for quote in self._quotes:
            _pair_quotes(traits, np.flatnonzero(words == quote), firsts)
        before = np.roll(traits, 1)
        before[firsts] = _ENDS_SENTENCE

        capital: Bools = before & _ENDS_SENTENCE > 0
        capital[1:] |= capital[:-1] & (traits[:-1] & _OPENS > 0)
        form = 2 * capital.view(np.uint8) + (True if self._spaced else ~_glued(traits, before, firsts))
        for apostrophe in self._apostrophes:
            # Glued to it, the word "s" would read back as the one word 's.
            after = np.flatnonzero(words[:-1] == apostrophe) + 1
            form[after[self._lone_s[words[after]]]] |= 1
        if self._elides:
            form[(before & _ELIDES > 0) & (traits & _VOWEL > 0)] = 5
        form[firsts] = 4
        forms = self._forms[form * np.uint32(len(self._traits)) + words.astype(np.uint32)]
        # The text before the first separator is the empty one.
        lines = np.cumsum(lengths > 0) * (lengths > 0)
        if len(words) < _FEW_WORDS:
            texts = "".join(forms.to_list()).split(_NEXT_TEXT)
            return pl.Series([texts[line] for line in lines.tolist()], dtype=pl.String)
        joined: pl.Series = forms.str.join("").str.split(_NEXT_TEXT)[0]
        return joined[lines]


def _pair_quotes(traits: np.typing.NDArray[np.uint8], places: Ints, firsts: Ints) -> None:
    """Within a text, quotation marks open and close in turn."""
    rows = firsts.searchsorted(places, side="right")
    closing = (np.arange(len(places)) - rows.searchsorted(rows)) % 2 == 1
    traits[places] = np.where(closing, _CLOSES, _OPENS)


def _glued(traits: np.typing.NDArray[np.uint8], before: np.typing.NDArray[np.uint8], firsts: Ints) -> Bools:
    after = np.roll(traits, -1)
    after[firsts - 1] = 0
    joins = (traits & _JOINS > 0) & (before & after & _LETTERS > 0)
    # Two full stops with nothing between would read as one mark.
    closes = (traits & _CLOSES > 0) & (traits & before & _DOTS == 0)
    glued: Bools = closes | (before & _OPENS > 0) | joins | np.roll(joins, 1)
    return glued
