"""The inputs that are tried: pairs of texts with equally many words, in families that each seek one fault."""

from collections.abc import Iterable
from itertools import combinations, cycle, islice

import numpy as np

from textveil.text.lexicon.lexicon import Lexicon
from textveil.verification.events import Pair

# Past the 512 pieces at which many models stop reading.
LONG_TEXT_WORDS = 700
_SENTENCE = "the old house near our river was very quiet"

# Two clusters and some outliers, much longer than wide, so that close, distant and tilted pairs all occur.
_SMALL_LEXICON = {
    **{"cat": (0, 0), "dog": (0.3, 0.1), "good": (1, -0.2), "bad": (1.4, 0.5), "money": (2.5, 0)},
    **{"doctor": (4, 0.6), "water": (4.4, 0.4), "music": (6, -0.7), "table": (9, 0.2), "window": (13, 1)},
    **{"garden": (19, -1), "letter": (26, 0)},
}
_ROW_PAIRS = [(0, 1), (22, 23), (23, 24), (22, 24), (22, 26)]


def text_probes() -> dict[str, list[Pair]]:
    filler = " ".join(islice(cycle(_SENTENCE.split()), LONG_TEXT_WORDS - 1))
    return {
        "words": all_pairs(["cat", "dog", "good", "doctor", "melanoma"]),
        "unknown words": [
            ("Zxqvarn", "Okonkwo"),
            ("blorptastic", "snurfled"),
            ("ann.lee@example.org", "bo.kim@example.com"),
            ("555-0142", "555-0199"),
        ],
        "stop words": all_pairs(["the", "not", "she"]),
        "case": all_pairs(["we garden", "we Garden", "we GARDEN"]),
        "punctuation": [("good.", "good!"), ("good ?", "good ,"), ("good dog", "good\ndog")],
        "odd tokens": all_pairs(["🙂", "癌症", "naïve", "x" * 300, "3.14"]),
        "sentences": [
            ("my doctor said it was good", "my doctor said it was bad"),
            ("my doctor said it was good", "our dog likes cold water too"),
            (" ".join(["cat"] * 6), " ".join(["money"] * 6)),
        ],
        "long texts": [(f"{filler} cat", f"{filler} doctor")],
    }


def all_pairs(texts: Iterable[str]) -> list[Pair]:
    return list(combinations(texts, 2))


def sampler_probes(epsilon: float) -> dict[str, tuple[Lexicon, list[Pair]]]:
    """On a few words every output is seen often, so a slightly wrong sampler shows.

    Distances shrink as ε grows, which keeps the losses of a metric claim within reach of a sample.
    """
    small, row = small_lexicon(epsilon), _row_lexicon(epsilon)
    return {
        "small lexicon": (small, all_pairs(small.words)),
        "words in a row": (row, [(row.words[first], row.words[second]) for first, second in _ROW_PAIRS]),
    }


def small_lexicon(epsilon: float) -> Lexicon:
    vectors = np.array(list(_SMALL_LEXICON.values())) / epsilon
    return Lexicon(list(_SMALL_LEXICON), vectors, 1 / np.arange(3, 3 + len(vectors)))


def _row_lexicon(epsilon: float) -> Lexicon:
    """Evenly spaced on one axis of four, which shows noise of the wrong shape and steps at a cut-off."""
    words = [f"word{first}{second}" for first in "abcdef" for second in "abcdefgh"]
    vectors = np.zeros((len(words), 4))
    vectors[:, 0] = np.arange(len(words)) * 0.6 / epsilon
    return Lexicon(words, vectors)
