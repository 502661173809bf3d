"""Keeps built lexicons in the cache, under their own hash, so that a receipt can name one."""

import re
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from textveil import cache
from textveil.errors import TextveilError
from textveil.lexicon.languages import checked_language
from textveil.lexicon.lexicon import Lexicon
from textveil.lexicon.unknown_words import prepare_rare_words
from textveil.progress import announce

if TYPE_CHECKING:
    from textveil.lexicon.build import Built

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
    key = cache.digest(_identity(source), language, *["encoded"] * encode_words)
    return _load(source, language, cache.cache_path("sources", key), encode_words, device)


def stored_lexicon(sha256: str) -> Lexicon | None:
    """The cached lexicon with this hash, if it is there and whole."""
    if not re.fullmatch("[0-9a-f]{64}", sha256):
        return None
    folder = cache.cache_path("lexicons", sha256)
    about = cache.read_json(folder / "words.json")
    if not about:
        return None
    arrays = {name: cache.read_array(folder / f"{name}.npy") for name in about["arrays"]}
    vectors, frequencies = arrays["vectors"], arrays["frequencies"]
    if vectors is None or frequencies is None or any(array is None for array in arrays.values()):
        return None
    lexicon = Lexicon(about["words"], vectors, frequencies, language=about["language"])
    lexicon.source, lexicon.sha256, lexicon.frequencies = about["source"], sha256, frequencies
    lexicon._folder, lexicon._spellings = folder, about["spellings"]
    lexicon._memo.update(arrays, tokenizer=about["tokenizer"])
    return lexicon


@lru_cache(maxsize=4)
def _load(source: str, language: str, pointer: Path, encode_words: bool, device: str | None) -> Lexicon:
    lexicon = stored_lexicon(str(cache.read_json(pointer)))
    if lexicon is None:
        from textveil.lexicon import build, encoded

        path = Path(source)
        # A local path is the user's business: receipts name only the file.
        name = path.resolve().name if path.exists() else source
        announce(f"Building the lexicon from {name}, once.")
        if encode_words:
            built, name = encoded.from_encoder(source, language, device), name + ENCODED
        else:
            built = build.from_file(path, language) if path.is_file() else build.from_model(source, language)
        lexicon = _store(built, name)
        prepare_rare_words(lexicon)
        cache.write_json(pointer, lexicon.sha256)
    return lexicon


def _store(built: "Built", source: str) -> Lexicon:
    lexicon = built.lexicon
    folder = cache.cache_path("lexicons", lexicon.sha256)
    arrays: dict[str, NDArray[Any]] = {"vectors": lexicon.vectors, "frequencies": lexicon.frequencies}
    if built.subwords and built.candidates is not None:
        arrays |= {"pieces": built.subwords.table, "candidates": built.candidates}
    arrays |= built.tables
    for name, array in arrays.items():
        cache.write_array(folder / f"{name}.npy", array)
    about = {
        "source": source,
        "language": lexicon.language,
        "words": lexicon.words,
        "spellings": built.spellings,
        "tokenizer": built.subwords.definition if built.subwords else None,
        "arrays": list(arrays),
    }
    cache.write_json(folder / "words.json", about)
    stored = stored_lexicon(lexicon.sha256)
    if stored is None:
        raise TextveilError(f"The cache folder {folder} cannot be read back. Set TEXTVEIL_CACHE to another.")
    return stored


def _identity(source: str) -> object:
    """What changes when the source does."""
    path = Path(source)
    if not path.exists():
        return source
    files = [path] if path.is_file() else [path / "tokenizer.json", path / "model.safetensors"]
    return [
        (str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files if file.exists()
    ]
