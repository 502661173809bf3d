"""What a service lets its callers ask for: settings whose tables are built already, and bounded work."""

from collections.abc import Sequence

from textveil.errors import TextveilError
from textveil.mechanisms.registry import MECHANISMS, by_name
from textveil.mechanisms.vector_noise import CMP
from textveil.release.settings import Options, Settings
from textveil.release.texts import Release
from textveil.release.together import privatize_each
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.lexicon.unknown_words import prepare_rare_words

MAX_CHARACTERS = 200_000
# cmp and its relatives compare each word with the whole lexicon.
MAX_CHARACTERS_SEARCHED = 10_000
# Every kind of token, so that each table is read: a name, a place, a number, an address, an unknown word.
SAMPLE = "On Monday, Maria told her doctor in Leeds (a@example.org) about 12 sleepless qzélxes."

Texts = Sequence[str | None]


class Offer:
    """Lives as long as the server, so it holds public tables only. The first mechanism is the default."""

    def __init__(
        self, vectors: str | Lexicon | None = None, language: str = "en", mechanisms: Sequence[str] = ()
    ) -> None:
        self.mechanisms = tuple(dict.fromkeys(by_name(name).name for name in mechanisms or ["crowd"]))
        if slow := [name for name in self.mechanisms if name not in MECHANISMS]:
            raise TextveilError(f"The service cannot offer {slow[0]}. Choose from: {', '.join(MECHANISMS)}.")
        self.lexicon = vectors if isinstance(vectors, Lexicon) else Lexicon.load(vectors, language=language)
        # A receipt remarks on vectors of the user's own, so the default ones go unnamed.
        self._fixed = Options(vectors=self.lexicon if vectors else None, language=self.lexicon.language)

    def warm_up(self) -> None:
        """Build every table that a request can need, so that no request writes to the cache."""
        prepare_rare_words(self.lexicon)
        for name in self.mechanisms:
            for allocate in ("even", "protect", "preserve"):
                self.release([[SAMPLE]], Options(mechanism=name, allocate=allocate, epsilon=12))

    def bounded(self) -> list[str]:
        """The mechanisms with a pure bound, which `length` needs."""
        return [name for name in self.mechanisms if by_name(name).guarantee(self.lexicon, 1).epsilon]

    def load(self, texts: Texts, options: Options) -> float:
        """The request's share of the largest that is allowed. A larger one is refused."""
        name = str(options.get("mechanism", self.mechanisms[0]))
        limit = MAX_CHARACTERS_SEARCHED if issubclass(MECHANISMS[name], CMP) else MAX_CHARACTERS
        least = options.get("length") or 1
        size = sum(max(len(text or ""), least) for text in texts) * options.get("copies", 1)
        if size > limit:
            raise TextveilError(
                f"With {name}, a request takes up to {limit:,} characters, counting every copy. "
                "Split it, or use textveil privatize."
            )
        return size / limit

    def release(self, requests: Sequence[Texts], options: Options) -> list[Release]:
        """A release for each request."""
        return privatize_each(requests, Settings({"mechanism": self.mechanisms[0], **options, **self._fixed}))
