"""Cryptographic noise: one stream for each word, derived from the run's secret key.

A row's nonce is a keyed hash of its identity and text. Draw j of word i is the AES encryption of
that nonce plus (i, j). So neither batch size nor order changes an output, and a retry repeats it.

A key serves one unchanging input: under a reused key, comparing outputs confirms a guessed text.
"""

import hashlib
import secrets
from collections.abc import Sequence
from typing import Self

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Words64 = NDArray[np.uint64]

_TAIL_BITS = 16
_WEIGHT_SCALE = 2.0**32


def new_key(seed: int | str | None = None) -> bytes:
    """A secret key from the operating system, or a replayable one for experiments."""
    if seed is None:
        return secrets.token_bytes(32)
    return hashlib.blake2b(str(seed).encode(), digest_size=32).digest()


class Noise:
    """Independent random streams, one for each word of a batch. Every call takes fresh numbers.

    `noise[selection]` is a view on some of the streams: what it draws is never drawn again.
    """

    def __init__(self, cipher_key: bytes, counters: Words64, selected: Ints | None = None) -> None:
        self._cipher_key = cipher_key
        self._counters = counters
        self._selected = selected

    @classmethod
    def for_rows(cls, key: bytes, context: bytes, rows: Sequence[bytes], lengths: Ints) -> Self:
        """Streams for rows of `lengths` words. `rows` holds each row's identity and text."""
        subkeys = hashlib.blake2b(context, key=key).digest()
        fork = hashlib.blake2b(key=subkeys[:32], digest_size=16).copy
        digests = []
        for row in rows:
            state = fork()
            state.update(row)
            digests.append(state.digest())
        nonces = np.frombuffer(bytearray().join(digests), "<u8").reshape(-1, 2)
        # This adds each word's place in its row, with one pass over the words.
        nonces[:, 0] -= (np.cumsum(lengths) - lengths).astype(np.uint64)
        counters = nonces.repeat(lengths, axis=0)
        counters[:, 0] += np.arange(len(counters), dtype=np.uint64)
        return cls(subkeys[32:], counters)

    @classmethod
    def fresh(cls, count: int, seed: int | str | None = None) -> Self:
        """`count` streams under a key of their own, for simulations and tests."""
        return cls.for_rows(new_key(seed), b"", [b""], np.array([count]))

    def __len__(self) -> int:
        return len(self._counters if self._selected is None else self._selected)

    def __getitem__(self, selection: Ints | Bools | slice) -> "Noise":
        if self._selected is None and isinstance(selection, np.ndarray) and selection.dtype == np.int64:
            return Noise(self._cipher_key, self._counters, selection.astype(np.int64))
        streams = np.arange(len(self._counters)) if self._selected is None else self._selected
        return Noise(self._cipher_key, self._counters, streams[selection])

    def bits(self, count: int) -> Words64:
        """`count` uniform 64-bit integers for each word."""
        width = (count + 1) // 2
        taken = slice(None) if self._selected is None else self._selected
        blocks = self._counters if self._selected is None else self._counters.take(self._selected, axis=0)
        if width > 1:
            blocks = blocks[:, None, :].repeat(width, axis=1)
            blocks[:, :, 1] += np.arange(width, dtype=np.uint64)
        # ECB over distinct counter blocks is counter mode, for a whole batch in one call.
        cipher = Cipher(algorithms.AES(self._cipher_key), modes.ECB()).encryptor()
        stream = np.empty(blocks.size + 2, "<u8")
        cipher.update_into(blocks.reshape(-1).view(np.uint8).data, stream.view(np.uint8).data)
        self._counters[:, 1][taken] += np.uint64(width)
        return stream[:-2].reshape(len(self), 2 * width)[:, :count]

    def uniform(self, count: int) -> Floats:
        """`count` numbers strictly between 0 and 1 for each word. Too coarse for rare events: use `coin`."""
        return ((self.bits(count) >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52

    def below(self, bounds: Ints | int) -> Ints:
        """One integer for each word, exactly uniform from 0 to its bound minus 1."""
        bounds = np.asarray(bounds, np.int64)
        bits = (self.bits(1)[:, 0] >> np.uint64(1)).view(np.int64)
        drawn: Ints = bits % bounds
        # The last, incomplete run of remainders would favour the small ones.
        biased = np.flatnonzero(bits - drawn > np.iinfo(np.int64).max - bounds)
        if biased.size:
            drawn[biased] = self[biased].below(np.broadcast_to(bounds, drawn.shape)[biased])
        return drawn

    def exponential(self) -> Floats:
        """One standard exponential for each word, with an unbounded tail.

        The logarithm of one uniform stops at 37, which would make rarer events impossible. The
        distribution is memoryless, so the tail is drawn again, shifted.
        """
        uniform = self.uniform(1)[:, 0]
        drawn: Floats = -np.log(uniform)
        tail = np.flatnonzero(uniform < 2.0**-_TAIL_BITS)
        if tail.size:
            drawn[tail] = _TAIL_BITS * np.log(2) + self[tail].exponential()
        return drawn

    def coin(self, log_probability: Floats | float) -> Bools:
        """True with the given probability, however small."""
        return self.exponential() > -log_probability

    def choose(self, log_weights: Floats) -> Ints:
        """One column of each word's row, in proportion to exp(weight), however small.

        It proposes from integer weights that are rounded up, and rejects the excess.
        """
        log_weights = log_weights - log_weights.max(axis=1, keepdims=True)
        rounded = np.maximum(np.ceil(np.exp(log_weights) * _WEIGHT_SCALE), 1)
        cumulative = rounded.cumsum(axis=1).astype(np.int64)
        chosen: Ints = (cumulative <= self.below(cumulative[:, -1])[:, None]).sum(axis=1)
        cell = np.arange(len(self)), chosen
        rejected = np.flatnonzero(~self.coin(log_weights[cell] - np.log(rounded[cell] / _WEIGHT_SCALE)))
        if rejected.size:
            chosen[rejected] = self[rejected].choose(log_weights[rejected])
        return chosen

    def normal(self, count: int) -> Floats:
        """`count` standard normals for each word, by Box and Muller's method."""
        half = (count + 1) // 2
        uniform = self.uniform(2 * half)
        radius = np.sqrt(-2 * np.log(uniform[:, :half]))
        angle = 2 * np.pi * uniform[:, half:]
        return np.hstack([radius * np.cos(angle), radius * np.sin(angle)])[:, :count]
