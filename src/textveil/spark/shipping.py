"""Gets a run to the executors: public tables as one file that they map, and the key as a broadcast."""

import copy
import json
import pickle
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from pyspark import Broadcast, SparkContext, SparkFiles, cloudpickle

from textveil.errors import TextveilError
from textveil.plumbing import cache
from textveil.plumbing.atomic import atomic_path
from textveil.release.run import Run
from textveil.release.settings import Settings
from textveil.text.lexicon.lexicon import Lexicon
from textveil.text.lexicon.store import assemble
from textveil.text.lexicon.unknown_words import prepare_rare_words
from textveil.text.lexicon.word_lists import word_lists

_ALIGNMENT = 64
_SAMPLE_WORDS = 50


def check_shippable(settings: Settings) -> None:
    mechanism = settings.mechanism
    for user, model in (
        (mechanism.name, mechanism.language_model),
        ("Neural scoring", settings.scoring.neural),
        ("--mask-model", settings.detector.model),
    ):
        if model:
            raise TextveilError(
                f"{user} needs a language model, which Spark's executors are not given. "
                "Run it on one machine."
            )
    if mechanism.needs_wordnet:
        raise TextveilError(f"{mechanism.name} needs WordNet, which Spark's executors are not given.")


@dataclass(frozen=True, repr=False)
class Shipment:
    """Small enough to go with every task. It names the key's broadcast and does not hold the key."""

    tables: str
    secret: "Broadcast[bytes]"

    @classmethod
    def send(cls, context: SparkContext, run: Run, key: bytes) -> "Shipment":
        settings = copy.copy(run.settings)
        settings.vectors = settings.lexicon = None
        try:
            secret = cloudpickle.dumps((settings, key))  # type: ignore[no-untyped-call]
        except (pickle.PicklingError, TypeError):
            raise TextveilError("Your own mechanism or scorer cannot be pickled for the executors.") from None
        return cls(_send_tables(context, run), context.broadcast(secret))

    def receive(self) -> tuple[Run, bytes]:
        settings, key = pickle.loads(self.secret.value)
        settings.lexicon = _receive_tables(SparkFiles.get(self.tables))
        return Run(settings, None, key), key


def _send_tables(context: SparkContext, run: Run) -> str:
    lexicon = run.lexicon
    _build_tables(run)
    arrays = {str(name): table for name, table in lexicon.derived.held.items() if _is_table(name, table)}
    arrays |= {"vectors": lexicon.vectors, "frequencies": lexicon.frequencies}
    lists = sorted(cache.cache_path("lists").glob(f"{lexicon.language}[.-]*"))
    name = f"textveil-{cache.digest(lexicon.describe(), sorted(arrays), lists)}.tables"
    # Spark removes this folder when it stops.
    path = Path(SparkFiles.getRootDirectory(), "textveil", name)
    if not path.exists():
        about = {
            "words": lexicon.words,
            "spellings": lexicon.spellings,
            "language": lexicon.language,
            "source": lexicon.source,
            "sha256": lexicon.sha256,
            "lists": {file.name: cache.read_json(file) for file in lists},
        }
        path.parent.mkdir(exist_ok=True)
        _pack(path, about, arrays)
        context.addFile(str(path))
    return name


def _build_tables(run: Run) -> None:
    """Tables are built on first use, so public words go through a run under a key of its own."""
    lexicon = run.lexicon
    word_lists(lexicon.language)
    prepare_rare_words(lexicon)
    sample = pl.Series([" ".join(lexicon.words[:: max(len(lexicon) // _SAMPLE_WORDS, 1)])])
    Run(run.settings, None).release({"text": sample}, pl.Series([0]))


def _is_table(name: object, table: object) -> bool:
    return isinstance(name, str) and isinstance(table, np.ndarray) and not table.dtype.hasobject


def _pack(path: Path, about: dict[str, Any], arrays: dict[str, Any]) -> None:
    """The arrays, then an index in JSON, then the index's offset."""
    places = {}
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        for name, array in arrays.items():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            places[name] = (array.shape, array.dtype.str, file.tell())
            file.write(np.ascontiguousarray(array).data)
        offset = file.tell()
        file.write(json.dumps(about | {"arrays": places}).encode() + offset.to_bytes(8, "little"))


@lru_cache(maxsize=2)
def _receive_tables(path: str) -> Lexicon:
    packed = np.memmap(path, np.uint8, "r")
    about = json.loads(packed[int.from_bytes(packed[-8:].tobytes(), "little") : -8].tobytes())
    arrays: dict[str, Any] = {
        name: np.ndarray(shape, dtype, packed, offset)
        for name, (shape, dtype, offset) in about["arrays"].items()
    }
    for name, value in about["lists"].items():
        cache.supply_json(cache.cache_path("lists", name), value)
    return assemble(about, arrays, about["sha256"], folder=None)
