"""Small mechanisms with the faults that published implementations have. `sound` is what they get wrong."""

import math
import random
import re
from dataclasses import dataclass

import numpy as np

from textveil.mechanisms import CMP, TEM, Guarantee, Mahalanobis, Mechanism, SanText, Vickrey
from textveil.text.lexicon.geometry import distances_to_all

WORDS = ["cat", "dog", "good", "bad", "doctor", "money", "garden", "we", "the", "not", "she", "water"]
RNG = random.Random()


def split(text):
    return re.findall(r"\S+@\S+|\w+(?:[.-]\d+)*|[^\w\s]", text)


def respond(token, epsilon, rng=RNG, words=WORDS):
    """Randomised response, which is exactly ε-private. Any unknown token counts as the first word."""
    word = token.lower() if token.lower() in words else words[0]
    truthful = math.expm1(epsilon) / (math.expm1(epsilon) + len(words))
    return rng.choice(words) if rng.random() >= truthful else word


def sound(text, epsilon):
    return " ".join(respond(token, epsilon) for token in split(text))


def copying(is_copied):
    return lambda text, epsilon: " ".join(
        token if is_copied(token) else respond(token, epsilon) for token in split(text)
    )


copies_unknown_words = copying(lambda token: token[0].isalnum() and token.lower() not in WORDS)
copies_stop_words = copying(lambda token: token in ("the", "not", "she"))
copies_punctuation = copying(lambda token: token in ".,!?")


def copies_capitals(text, epsilon):
    return " ".join(
        respond(token, epsilon).title() if token[0].isupper() else respond(token, epsilon)
        for token in split(text)
    )


def copies_line_breaks(text, epsilon):
    return "\n".join(sound(line, epsilon) for line in text.split("\n"))


def falls_back_on_error(text, epsilon):
    try:
        return sound(text.encode("ascii").decode(), epsilon)
    except UnicodeError:
        return text


def returns_input_at_nan(text, epsilon):
    """A budget in proportion to letters is 0/0 for a token without any, and no comparison with NaN holds."""
    shares = [1.0 if re.search("[a-z]", token.lower()) else math.nan for token in split(text)]
    return " ".join(
        respond(token, epsilon) if share * epsilon > 0 else token
        for token, share in zip(split(text), shares, strict=True)
    )


def seeded_for_each_text(text, epsilon):
    rng = random.Random(42)
    return " ".join(respond(token, epsilon, rng) for token in split(text))


def seeded_for_each_batch(texts, epsilon):
    rng = random.Random(42)
    return [" ".join(respond(token, epsilon, rng) for token in split(text)) for text in texts]


class SeededAtTheStart:
    def __init__(self, seed=42):
        self.rng = random.Random(seed)

    def __call__(self, text, epsilon):
        return " ".join(respond(token, epsilon, self.rng) for token in split(text))


def keeps_the_original_column(text, epsilon):
    return {"text": text, "obfuscated": sound(text, epsilon)}


def private_vocabulary(texts, epsilon):
    words = sorted({token.lower() for text in set(texts) for token in split(text)})
    return [" ".join(respond(token, epsilon, words=words) for token in split(text)) for text in texts]


def loses_the_mask(text, epsilon):
    tokens = split(text)
    return " ".join([*(respond(token, epsilon) for token in tokens[:512]), *tokens[512:]])


def top_k(text, epsilon):
    """Samples from the three likeliest words only."""
    places = [WORDS.index(token) if token in WORDS else 0 for token in split(text)]
    return " ".join(respond(WORDS[at], epsilon, words=(WORDS * 2)[at : at + 3]) for at in places)


def cuts_the_text(text, epsilon):
    return " ".join(respond(token, budget) for token, budget in zip(split(text), [epsilon] * 3, strict=False))


def stops_on_hard_input(text, epsilon):
    if len(split(text)) > 600:
        raise MemoryError
    return sound(text, epsilon)


@dataclass(frozen=True, kw_only=True)
class VickreyWithoutTheInput(Vickrey):
    def sample(self, lexicon, words, epsilon, noise):
        points = lexicon.vectors[words] + self._offsets(lexicon, epsilon, noise)
        scores = -np.linalg.norm(points[:, None] - lexicon.vectors, axis=2)
        own = np.flatnonzero(scores.argmax(axis=1) == words)
        scores[own, words[own]] = -np.inf
        return self._decode(lexicon, points, np.argsort(-scores, axis=1)[:, :2], noise)


@dataclass(frozen=True, kw_only=True)
class RenormalisedMahalanobis(Mahalanobis):
    def _offsets(self, lexicon, epsilon, noise):
        plain = CMP._offsets(self, lexicon, epsilon, noise)
        shaped = plain @ self._root(lexicon)
        return shaped * (np.linalg.norm(plain, axis=1) / np.linalg.norm(shaped, axis=1))[:, None]


@dataclass(frozen=True, kw_only=True)
class WrongTailTEM(TEM):
    """Weighs the far words by N/|near| together, in place of their number."""

    def sample(self, lexicon, words, epsilon, noise):
        distances, cap = distances_to_all(lexicon, words), self._cap(lexicon, epsilon)[:, None]
        near = (distances <= cap).sum(axis=1, keepdims=True)
        share = np.log(len(lexicon) / near / np.maximum(len(lexicon) - near, 1))
        return noise.choose(-epsilon[:, None] / 2 * np.minimum(distances, cap) + share * (distances > cap))


@dataclass(frozen=True, kw_only=True)
class Overspending(SanText):
    factor: float = 3.0

    def sample(self, lexicon, words, epsilon, noise):
        return super().sample(lexicon, words, epsilon * self.factor, noise)


@dataclass(frozen=True, kw_only=True)
class Response(Mechanism):
    """Randomised response that really costs `factor` times what it states."""

    factor: float = 1.0

    def guarantee(self, lexicon, epsilon):
        return Guarantee("pure", epsilon)

    def sample(self, lexicon, words, epsilon, noise):
        odds = np.expm1(epsilon * self.factor)
        return np.where(noise.coin(np.log(odds / (odds + len(lexicon)))), words, noise.below(len(lexicon)))
