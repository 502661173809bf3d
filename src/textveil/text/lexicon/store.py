"""Keeps built lexicons in the cache, under their own hash, so that a receipt can name one."""

import re
from functools import lru_cache, partial
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from textveil.errors import TextveilError
from textveil.plumbing import cache
from textveil.plumbing.progress import announce
from textveil.text.lexicon.languages import checked_language
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.lexicon.unknown_words import prepare_rare_words

if TYPE_CHECKING:
    from textveil.text.lexicon.build import Built

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Ends the source of a lexicon whose words went through the whole model.
ENCODED = " (encoded words)"
_VECTOR_FILE = re.compile(r".*\.(txt|vec|bin|gz|zip)", re.IGNORECASE)


def load_lexicon(
    vectors: str | PathLike[str] | None, language: str, encode_words: bool = False, device: str | None = None
) -> Lexicon:
    language = checked_language(language)
    source = fspath(vectors) if vectors else ENGLISH_MODEL if language == "en" else MULTILINGUAL_MODEL
    # A receipt's source is enough to build its lexicon again.
    source, encode_words = source.removesuffix(ENCODED), encode_words or source.endswith(ENCODED)
    path = Path(source)
    if not path.exists() and _VECTOR_FILE.fullmatch(source):
        raise TextveilError(f"There is no vector file {source}.")
    if encode_words and path.is_file():
        raise TextveilError("--encode-words needs a sentence model, and --vectors names a file.")
    # A local path is the user's business: receipts name only the file.
    name = path.resolve().name if path.exists() else source
    key = cache.digest(_identity(source), language, *["encoded"] * encode_words)
    return _load(source, name, language, cache.cache_path("sources", key), encode_words, device)


def stored_lexicon(sha256: str) -> Lexicon | None:
    """The cached lexicon with this hash, if it is there and whole."""
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        return None
    folder = cache.cache_path("lexicons", sha256)
    about = cache.read_json(folder / "words.json")
    if not about:
        return None
    found = {name: cache.read_array(folder / f"{name}.npy") for name in about["arrays"]}
    arrays = {name: array for name, array in found.items() if array is not None}
    return assemble(about, arrays, sha256, folder) if len(arrays) == len(found) else None


def forget_lexicons() -> None:
    """The next load reads the cache folder again."""
    _load.cache_clear()


@lru_cache(maxsize=4)
def _load(
    source: str, name: str, language: str, pointer: Path, encode_words: bool, device: str | None
) -> Lexicon:
    def build_and_store() -> Lexicon:
        from textveil.text.lexicon import build, encoded

        announce(f"Building the lexicon from {name}, once.")
        if encode_words:
            built = encoded.from_encoder(source, language, device)
        elif Path(source).is_file():
            built = build.from_file(Path(source), language)
        else:
            built = build.from_model(source, language)
        lexicon = _store(built, public_name)
        prepare_rare_words(lexicon)
        return lexicon

    public_name = name + ENCODED * encode_words
    lexicon = cache.cached(
        pointer,
        build_and_store,
        lambda path: stored_lexicon(str(cache.read_json(path))),
        lambda file, lexicon: cache.save_json(file, lexicon.sha256),
    )
    # Equal files under other names share one stored lexicon.
    lexicon.source, lexicon.model = public_name, None if Path(source).is_file() else source
    return lexicon


def _store(built: "Built", source: str) -> Lexicon:
    """Files that are there and whole stay as they are, as another process may be reading them."""
    lexicon = built.lexicon
    folder = cache.cache_path("lexicons", lexicon.sha256)
    arrays: dict[str, NDArray[Any]] = {"vectors": lexicon.vectors, "frequencies": lexicon.frequencies}
    if built.subwords and built.candidates is not None:
        arrays |= {"pieces": built.subwords.table, "candidates": built.candidates}
    arrays |= built.tables
    arrays = {
        name: cache.cached_array(folder / f"{name}.npy", partial(arrays.__getitem__, name)) for name in arrays
    }
    about = {
        "source": source,
        "language": lexicon.language,
        "words": lexicon.words,
        "spellings": built.spellings,
        "tokenizer": built.subwords.definition if built.subwords else None,
        "arrays": list(arrays),
    }
    cache.cached_json(folder / "words.json", lambda: about)
    return assemble(about, arrays, lexicon.sha256, folder)


def assemble(
    about: dict[str, Any], arrays: dict[str, NDArray[Any]], sha256: str, folder: Path | None
) -> Lexicon:
    lexicon = Lexicon(about["words"], arrays["vectors"], arrays["frequencies"], language=about["language"])
    lexicon.source, lexicon.sha256, lexicon.frequencies = about["source"], sha256, arrays["frequencies"]
    lexicon.derived.folder, lexicon.spellings = folder, about["spellings"]
    lexicon.derived.held.update(arrays, tokenizer=about["tokenizer"])
    return lexicon


def _identity(source: str) -> object:
    """What changes when the source does, and not when it is copied to another machine."""
    path = Path(source)
    if not path.exists():
        return source
    files = [path] if path.is_file() else [path / "tokenizer.json", path / "model.safetensors"]
    return path.resolve().name, cache.files_sha256([file for file in files if file.is_file()])
