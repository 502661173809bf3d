"""Which two inputs a guarantee makes hard to tell apart."""

from dataclasses import dataclass
from enum import Enum


@dataclass(frozen=True)
class Terms:
    """What a receipt calls the input's parts."""

    row: str = "row"
    rows: str = "rows"
    text: str = "text"
    texts: str = "texts"
    own_text: str = "row's text"

    def fill(self, sentence: str) -> str:
        """For our own sentences only, never for one that holds a user's words."""
        return sentence.format_map(vars(self))


TEXTS = Terms()
QUERIES = Terms("query", "queries", "query", "queries", "query")


class Neighbours(Enum):
    SAME_LENGTH = (
        "One {own_text} is replaced by any other {text} with the same number of words. "
        "A punctuation mark counts as a word."
    )
    SAME_KEPT_WORDS = (
        "One {own_text} is replaced by any other {text} with the same number of words, and the same kept "
        "words in the same places. A punctuation mark counts as a word."
    )
    ANY_FILLED_TEXT = (
        "One {own_text}, if it is not empty, is replaced by any other such {text}, of any length."
    )
    ANY_TEXT = "One {own_text} is replaced by any other {text}, of any length, even an empty or missing one."
    ROW_ADDED = "One {row} is added or removed."
    PERSON_ADDED = "One person, with all their {rows}, is added or removed."
    NONE = "None: no two {texts} are guaranteed to look alike."

    @property
    def central(self) -> bool:
        """Whether the guarantee also hides that someone took part."""
        return self in (Neighbours.ROW_ADDED, Neighbours.PERSON_ADDED)
