"""Word vectors from a model's input table, read without PyTorch."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textveil.errors import TextveilError
from textveil.plumbing.arrays import Ints, Vectors, blocks, positions, row_counts, starts
from textveil.plumbing.hub import model_file
from textveil.plumbing.progress import progress
from textveil.text.lexicon.geometry import Nearness, top_columns

_TABLE_NAMES = ("word_embeddings.weight", "embed_tokens.weight", "wte.weight", "shared.weight", "embeddings")
_CANDIDATES = 4
# No word is longer, and splitting a very long token would be slow.
_MAX_CHARACTERS = 40


class Subwords:
    """A tokenizer and the vector of each of its pieces."""

    def __init__(self, definition: str, table: NDArray[Any]) -> None:
        from tokenizers import Tokenizer

        self.definition = definition
        self.table = table
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._special = [
            id_ for id_, token in self._tokenizer.get_added_tokens_decoder().items() if token.special
        ]

    @classmethod
    def of_model(cls, model: str) -> "Subwords":
        tokenizer, weights = model_file(model, "tokenizer.json"), model_file(model, "model.safetensors")
        try:
            return cls(tokenizer.read_text(encoding="utf-8"), _input_table(weights))
        except TextveilError:
            raise
        except Exception:
            # Both libraries raise bare exceptions for a damaged file.
            raise TextveilError(f"The tokenizer or the weights of {model} are damaged.") from None

    def split(self, words: Sequence[str]) -> tuple[Ints, Ints]:
        """The pieces of all the words end to end, and how many each has. Unknown pieces are left out."""
        # Byte-level tokenizers mark the start of a word with a space.
        spaced = [" " + word[:_MAX_CHARACTERS] for word in words]
        encoded = [item.ids for item in self._tokenizer.encode_batch_fast(spaced, add_special_tokens=False)]
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        pieces = np.fromiter((piece for ids in encoded for piece in ids), np.int64)
        known = ~np.isin(pieces, self._special)
        return pieces[known], row_counts(known, lengths)

    def embed(self, pieces: Ints, lengths: Ints) -> Vectors:
        """The mean of each word's pieces."""
        sums = np.zeros((len(lengths), self.table.shape[1]), np.float32)
        owners, places = np.arange(len(lengths)).repeat(lengths), positions(lengths)
        for place in range(lengths.max(initial=0)):
            sums[owners[places == place]] += self.table[pieces[places == place]]
        return sums / np.maximum(lengths, 1).astype(np.float32)[:, None]


def unit(vectors: NDArray[np.floating]) -> Vectors:
    scaled: Vectors = (vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)).astype(
        np.float32
    )
    return scaled


def candidate_table(subwords: Subwords, used: Ints, vectors: Vectors) -> NDArray[np.int32]:
    """For each piece in `used`, the words nearest to it. The other pieces get -1."""
    count = min(_CANDIDATES, len(vectors))
    table = np.full((len(subwords.table), count), -1, np.int32)
    nearness = Nearness(vectors)
    with progress("Indexing parts of words, once", len(used)) as report:
        for block in blocks(len(used), 512):
            table[used[block]] = top_columns(nearness.scores(unit(subwords.table[used[block]])), count)
            report(block.stop)
    return table


def nearest_words(
    subwords: Subwords, candidates: NDArray[np.int32], vectors: Vectors, tokens: Sequence[str]
) -> Ints:
    """The word nearest to each token, or -1.

    Only the words near one of the token's pieces are compared, which is a hundred times faster
    than comparing all.
    """
    nearest = np.full(len(tokens), -1)
    pieces, lengths = subwords.split(tokens)
    firsts = starts(lengths)
    for length in np.unique(lengths[lengths > 0]).tolist():
        alike = np.flatnonzero(lengths == length)
        own_pieces = pieces[firsts[alike, None] + np.arange(length)]
        options = candidates[own_pieces].reshape(len(alike), -1)
        similarity = np.empty((*options.shape, 1), np.float32)
        # Small blocks stay in the processor's cache.
        for block in blocks(len(alike), 1 + 128 // length):
            sums = subwords.table.take(own_pieces[block], axis=0).sum(axis=1)
            np.matmul(vectors.take(options[block], axis=0), sums[:, :, None], out=similarity[block])
        best = np.where(options < 0, -np.inf, similarity[:, :, 0]).argmax(axis=1)
        nearest[alike] = options[np.arange(len(alike)), best]
    return nearest


def _input_table(weights: Path) -> Vectors:
    from safetensors import safe_open

    with safe_open(weights, framework="numpy") as file:
        names = [name for name in file.keys() if name.endswith(_TABLE_NAMES)]  # noqa: SIM118
        if not names:
            raise TextveilError("That model has no table of word vectors.")
        if file.get_slice(names[0]).get_dtype() != "BF16":
            return np.asarray(file.get_tensor(names[0]), np.float32)
    return _bfloat16_tensor(weights, names[0])


def _bfloat16_tensor(weights: Path, name: str) -> Vectors:
    """NumPy has no bfloat16, which is the upper half of a float32."""
    with weights.open("rb") as file:
        header_size = int.from_bytes(file.read(8), "little")
        entry = json.loads(file.read(header_size))[name]
    halves = np.memmap(weights, "<u2", "r", 8 + header_size + entry["data_offsets"][0], tuple(entry["shape"]))
    return (np.asarray(halves, np.uint32) << 16).view(np.float32)
