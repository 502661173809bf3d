"""Finds again the lexicon that a receipt names."""

import warnings
from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

from textveil.errors import TextveilError, TextveilWarning
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.lexicon.store import stored_lexicon
from textveil.text.lexicon.vocabulary import Vocabulary, with_vocabulary

# How far the word counts of two editions of one lexicon can differ.
_EDITIONS_DIFFER = 0.02


def lexicon_of(
    named: Mapping[str, Any],
    vectors: str | PathLike[str] | Lexicon | None = None,
    vocabulary: str | PathLike[str] | None = None,
    own: Callable[[Lexicon], Lexicon] = lambda lexicon: lexicon,
) -> Lexicon:
    """From the cache by its hash, or else built again. `own` is the mechanism's `own_lexicon`."""
    source, language, sha256 = (str(named[key]) for key in ("source", "language", "sha256"))
    if vectors is None and vocabulary is None and (stored := stored_lexicon(sha256)):
        return stored
    if isinstance(vectors, Lexicon) and vectors.sha256 == sha256:
        return vectors
    if named.get("vocabulary") and vocabulary is None:
        if stored := stored_lexicon(sha256):
            return stored
        raise TextveilError("That release used a vocabulary. Give the same file with --vocabulary.")
    # A name without an owner is that of a local file or folder, which only the user can point to.
    if vectors is not None or "/" in source:
        base = vectors if isinstance(vectors, Lexicon) else Lexicon.load(vectors or source, language=language)
        lexicon = own(with_vocabulary(base, Vocabulary.read(vocabulary) if vocabulary else None))
        if lexicon.sha256 == sha256 or _is_later_edition(lexicon, named):
            return lexicon
        now = lexicon.describe()
        if now.get("vocabulary", {}).get("sha256") != dict(named.get("vocabulary") or {}).get("sha256"):
            raise TextveilError("That is not the vocabulary that the receipt names: its hash differs.")
        if lexicon is not base and now["lists"] != named.get("lists"):
            raise TextveilError(
                f"The receipt's lexicon was built with {named.get('lists')}, and this machine has "
                f"{now['lists']}. Install the same, or audit without the channel by --no-receipt."
            )
    raise TextveilError(
        f"The receipt's lexicon was built from {source}, and none here has its hash. "
        "Give the same vectors with --vectors, or audit without the channel by --no-receipt."
    )


def _is_later_edition(lexicon: Lexicon, named: Mapping[str, Any]) -> bool:
    """Receipts without "lists" have a hash that depended on NumPy and on another list of obscenities."""
    alike = (
        "lists" not in named
        and lexicon.source == named["source"]
        and type(named.get("words")) is int
        and abs(len(lexicon) - named["words"]) <= _EDITIONS_DIFFER * len(lexicon)
    )
    if alike:
        warnings.warn(
            f"An earlier textveil made this receipt, so its lexicon is matched by its source, "
            f"{lexicon.source}, and not by its hash. It may differ from today's in a few words.",
            TextveilWarning,
            stacklevel=2,
        )
    return alike
