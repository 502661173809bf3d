"""A word's relatives in WordNet: synonyms, hypernyms and holonyms up to two steps away."""

from functools import cache
from typing import Any

from textveil.errors import TextveilError
from textveil.text.lexicon.word_lists import word_lists

_STEPS = 2
# Rarer senses are mostly not the ones meant.
_SENSES = 2


class Thesaurus:
    """It remembers the words that it was asked about, so it must not outlive one run."""

    def __init__(self, language: str) -> None:
        if language != "en":
            raise TextveilError("WordNet covers English only. Choose another mechanism for this language.")
        from nltk.stem.snowball import SnowballStemmer

        from textveil.text.wordnet import load_wordnet

        try:
            self._wordnet = load_wordnet()
        except TextveilError as error:
            # Only the audit has that flag.
            raise TextveilError(str(error).replace("with --wordnet", "in TEXTVEIL_WORDNET")) from None
        self._stopwords = word_lists(language).stopwords
        self.stem = cache(SnowballStemmer("english").stem)

    def forms(self, word: str) -> set[str]:
        """The stems of a word and of its base forms, so that "mice" counts as "mouse"."""
        return {self.stem(self._wordnet.morphy(word, part) or word) for part in "nva"} | {self.stem(word)}

    def relatives(self, word: str) -> dict[str, float]:
        """Single words, each with its Wu-Palmer similarity to `word`. None is a form of `word`."""
        found: dict[str, float] = {}
        for name, sense, relative in self._related(word):
            found[name] = max(found.get(name, 0), _wu_palmer(sense, relative))
        return found

    def names(self, word: str) -> list[str]:
        """The same words, without the cost of their similarities."""
        return [name for name, _, _ in self._related(word)]

    def family(self, word: str) -> set[str]:
        """The stems of a word, and of the synonyms, hypernyms and hyponyms of all its senses."""
        senses = self._wordnet.synsets(word)
        near = [other for sense in senses for other in (sense, *_hypernyms(sense), *sense.hyponyms())]
        names = {part for other in near for name in other.lemma_names() for part in _parts(name)}
        return self.forms(word) | set(map(self.stem, names))

    def _related(self, word: str) -> list[tuple[str, Any, Any]]:
        # WordNet reads "in" as inch and "he" as helium.
        senses = [] if word in self._stopwords else self._wordnet.synsets(word)[:_SENSES]
        own = self.forms(word) if senses else set()
        related = []
        for sense in senses:
            reached = ring = {sense}
            for _ in range(_STEPS):
                ring = {above for below in ring for above in (*_hypernyms(below), *_holonyms(below))}
                reached = reached | ring
            for relative in sorted(reached):
                for name, meaning in self._single_words(relative):
                    if name.isalpha() and name not in self._stopwords and self.stem(name) not in own:
                        related.append((name, sense, meaning))
        return related

    def _single_words(self, synset: Any) -> list[tuple[str, Any]]:
        """A noun phrase stands in by its last word: "malignant neoplastic disease" by "disease"."""
        words = []
        for *modifiers, head in map(_parts, synset.lemma_names()):
            if not modifiers:
                words.append((head, synset))
            elif synset.pos() == "n" and (senses := self._wordnet.synsets(head, "n")):
                words.append((head, senses[0]))
        return words


def _parts(name: str) -> list[str]:
    return name.lower().replace("-", "_").split("_")


def _hypernyms(synset: Any) -> list[Any]:
    return [*synset.hypernyms(), *synset.instance_hypernyms()]


def _holonyms(synset: Any) -> list[Any]:
    return [*synset.part_holonyms(), *synset.member_holonyms(), *synset.substance_holonyms()]


def _wu_palmer(first: Any, second: Any) -> float:
    # NLTK gives a sense less than 1 against itself where it has several paths to the root.
    return 1.0 if first == second else float(first.wup_similarity(second) or 0)
