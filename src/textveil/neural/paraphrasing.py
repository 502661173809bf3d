"""Steps a sequence-to-sequence model through its answers, a piece at a time.

Libraries round differently for different shapes. So each text is encoded alone, and is decoded in a
batch whose shape its own length fixes. Its logits then depend on that text alone.
"""

import copy
import inspect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from transformers.modeling_outputs import BaseModelOutput

from textveil.arrays import Floats, Ints, blocks
from textveil.errors import TextveilError
from textveil.models import Model
from textveil.neural.arithmetic import half_type
from textveil.neural.vocabulary import word_pieces

MAX_PIECES = 16_384
# The prompt of Utpala, Hooker and Chen (2023).
_PROMPT = ("Document:", " Paraphrase of the document:")
_NARROWEST = 64
_CPU_ROWS, _GPU_ROWS = 16, 64


class Paraphraser:
    """`columns` are the pieces whose logits are wanted."""

    def __init__(self, model: Model, columns: Ints, *, fast: bool) -> None:
        self._model, self._device = model, model.network.device
        dtype = half_type(self._device) if fast else torch.float32
        self._network = model.network if dtype == torch.float32 else copy.deepcopy(model.network).to(dtype)
        self._columns = torch.as_tensor(columns, device=self._device)
        (before, after), (opening, closing) = model.frame(), model.pieces(_PROMPT)
        self._before, self._after = before + opening, closing + after
        self._room = max(min(model.window, 512) - len(self._before) - len(self._after), 1)

    def batches(self, texts: Sequence[Sequence[str]]) -> Iterator[tuple[Ints, "Answers"]]:
        """Some of the texts' numbers at a time, with their answers, not yet begun."""
        prompts = [self._prompts(words) for words in texts]
        by_width = defaultdict(list)
        for number, parts in enumerate(prompts):
            by_width[max(1 << (sum(map(len, parts)) - 1).bit_length(), _NARROWEST)].append(number)
        most = _CPU_ROWS if self._device.type == "cpu" else _GPU_ROWS
        for width, numbers in by_width.items():
            rows = max(min(most, 2 * most * _NARROWEST // width), 1)
            for some in blocks(len(numbers), rows):
                states, present = self._encode([prompts[number] for number in numbers[some]], rows, width)
                yield np.array(numbers[some]), Answers(self._network, states, present, self._columns)

    def _prompts(self, words: Sequence[str]) -> list[list[int]]:
        """A text beyond the window is encoded in parts, and the answer attends to them all."""
        pieces = list(chain(*word_pieces(self._model, words)))
        if len(pieces) > MAX_PIECES:
            raise TextveilError(
                f"dp-prompt reads at most {MAX_PIECES:,} tokens a text. Split the longer texts."
            )
        return [self._before + pieces[part] + self._after for part in blocks(max(len(pieces), 1), self._room)]

    def _encode(self, prompts: list[list[list[int]]], rows: int, width: int) -> tuple[Any, Any]:
        encoder, size = self._network.get_encoder(), self._network.config.hidden_size
        with torch.inference_mode():
            states = torch.zeros(rows, width, size, dtype=self._network.dtype, device=self._device)
            present = torch.zeros(rows, width, dtype=torch.long, device=self._device)
            present[:, 0] = 1
            for row, parts in enumerate(prompts):
                own = torch.cat([encoder(input_ids=self._model.padded([ids])[0])[0][0] for ids in parts])
                states[row, : len(own)], present[row, : len(own)] = own, 1
        return states, present


class Answers:
    """The answers to one batch. Rows beyond the real texts only keep its shape."""

    def __init__(self, network: Any, states: Any, present: Any, columns: Any) -> None:
        self._network, self._states, self._present, self._columns = network, states, present, columns
        self._cache: Any = None
        # transformers renamed this within version 5.
        renamed = "cache" in inspect.signature(network.forward).parameters
        self._cache_name = "cache" if renamed else "past_key_values"

    def begin(self) -> Floats:
        """Start again, and give each row's logits for its first piece."""
        self._cache = None
        settings = self._network.generation_config
        forced = getattr(settings, "forced_bos_token_id", None)
        logits = self.extend(np.full(len(self._states), settings.decoder_start_token_id or 0))
        return logits if forced is None else self.extend(np.full(len(self._states), forced))

    def extend(self, pieces: Ints) -> Floats:
        """Add a piece to each of the first rows, and give the logits for the next."""
        padded = np.pad(pieces, (0, len(self._states) - len(pieces)))
        with torch.inference_mode():
            output = self._network(
                encoder_outputs=BaseModelOutput(last_hidden_state=self._states),
                attention_mask=self._present,
                decoder_input_ids=torch.as_tensor(padded[:, None], device=self._states.device),
                use_cache=True,
                **{self._cache_name: self._cache},
            )
            self._cache = next(output[name] for name in ("cache", "past_key_values") if name in output)
            logits = output.logits[:, 0].index_select(1, self._columns).float().cpu().numpy()
        return np.asarray(logits, np.float64)
