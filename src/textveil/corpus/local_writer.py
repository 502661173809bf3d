"""A chat model on this machine as the writer. It rewrites one draft at a time, as even a small model can."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import torch

from textveil.corpus.model_writer import Brief
from textveil.errors import TextveilError
from textveil.neural.arithmetic import half_type
from textveil.plumbing import models
from textveil.plumbing.arrays import blocks

_BATCH, _TEMPERATURE, _TOP_PIECES = 48, 0.5, 20
_SLOT = "\ue000"
_INSTRUCTION = "Rewrite each garbled message as one sensible message with the same key words."
_EXAMPLES = [
    ("parcel, arrived, late: Why is my parcel I arrived the late?", "Why has my parcel arrived late?"),
    ("boring, plot, dull: The a plot is boring of and", "The plot is slow and boring."),
    ("password, reset: I don't reset to my password for.", "I can't reset my password."),
]


class LocalWriter:
    def __init__(self, name: str, device: str | None) -> None:
        self.name, self._model = models.public_name(name), models.load(name, "causal", device)
        tokenizer, network = self._model
        if not tokenizer.chat_template:
            raise TextveilError(
                f"{self.name} is not a chat model. Try --writer HuggingFaceTB/SmolLM2-360M-Instruct"
            )
        turns = [
            {"role": role, "content": text}
            for pair in [*_EXAMPLES, (_SLOT,)]
            for role, text in zip(("user", "assistant"), pair, strict=False)
        ]
        turns[0]["content"] = f"{_INSTRUCTION}\n{turns[0]['content']}"
        chat = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True)
        self._before, self._after = (
            tokenizer(part, add_special_tokens=False)["input_ids"] for part in chat.split(_SLOT)
        )
        precision = half_type(network.device)
        self._network = network if precision == network.dtype else copy.deepcopy(network).to(precision)

    def __call__(self, briefs: Sequence[Brief], report: Callable[[float], None]) -> list[list[str]]:
        owners = [group for group, brief in enumerate(briefs) for _ in brief.drafts]
        cues = self._model.pieces(
            [f"{', '.join(brief.words[:3])}: {draft}" for brief in briefs for draft in brief.drafts]
        )
        order = sorted(range(len(cues)), key=lambda place: len(cues[place]))
        texts: list[list[str]] = [[] for _ in briefs]
        with torch.inference_mode():
            # The examples are the same for every draft, so the model reads them once.
            examples = self._network(
                torch.tensor([self._before], device=self._network.device), use_cache=True
            ).past_key_values
            for block in blocks(len(order), _BATCH):
                replies = self._reply(
                    copy.deepcopy(examples), [cues[place] + self._after for place in order[block]]
                )
                for place, reply in zip(order[block], replies, strict=True):
                    texts[owners[place]] += reply.strip().splitlines()[:1]
                report(block.stop / len(order))
        return texts

    def _reply(self, cache: Any, prompts: list[list[int]]) -> list[str]:
        """A reply that does not end in time is left empty. One that ends leaves the batch."""
        ids, present = (side.flip(1) for side in self._model.padded([prompt[::-1] for prompt in prompts]))
        cache.batch_repeat_interleave(len(prompts))
        present = torch.cat([present.new_ones(len(prompts), len(self._before)), present], dim=1)
        ends = torch.tensor(
            self._network.generation_config.eos_token_id or self._model.tokenizer.eos_token_id,
            device=ids.device,
        )
        going, pieces, replies = (
            list(range(len(prompts))),
            [list[int]() for _ in prompts],
            [""] * len(prompts),
        )
        for _ in range(ids.shape[1] + 6):
            places = (present.cumsum(dim=1) - 1)[:, -ids.shape[1] :]
            logits = self._network(
                ids, attention_mask=present, position_ids=places, past_key_values=cache, logits_to_keep=1
            ).logits
            likeliest = logits[:, -1].float().topk(_TOP_PIECES)
            ids = likeliest.indices.gather(
                1, torch.multinomial((likeliest.values / _TEMPERATURE).softmax(dim=1), 1)
            )
            ended = torch.isin(ids[:, 0], ends)
            for row, piece, done in zip(going, ids[:, 0].tolist(), ended.tolist(), strict=True):
                pieces[row].append(piece)
                if done:
                    replies[row] = self._model.tokenizer.decode(pieces[row], skip_special_tokens=True)
            if ended.all():
                break
            if ended.any():
                kept = (~ended).nonzero()[:, 0]
                cache.batch_select_indices(kept)
                ids, present, going = ids[kept], present[kept], [going[row] for row in kept.tolist()]
            present = torch.cat([present, present[:, -1:]], dim=1)
        return replies
