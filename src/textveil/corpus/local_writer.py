"""A language model on this machine as the writer.

A small model that is given a subject soon leaves it, but it can finish a sentence from key words, and tell a
natural one from a garbled one. So it goes on from the first words of each draft, and then rates the result.
"""

import copy
import inspect
import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import torch

from textveil.corpus.model_writer import Brief, Candidate
from textveil.neural.arithmetic import Dense, fast_dense
from textveil.plumbing import models
from textveil.plumbing.arrays import blocks

_BATCH, _TEMPERATURE, _TOP_PIECES = 64, 0.5, 10
_UNLISTED, _FAVOURING = 4.0, 0.7
_EXAMPLES = """\
Short messages that people wrote, each with its key words.
Words: parcel, arrived, still
Message: Why has my parcel still not arrived?
Words: booking, change, date
Message: I want to change the date of my booking.
Words: plot, dull
Message: The plot is slow and dull.
Words: repair, long, take
Message: How long will the repair take?
Words:"""
_CUE = " {}\nMessage: {}"
_BEFORE_RATING = "Someone wrote:\n"


class _Product(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, dense: Dense) -> None:
        super().__init__()
        self._dense = dense

    def forward(self, rows: Any) -> Any:
        return self._dense(rows.flatten(0, -2)).unflatten(0, rows.shape[:-1])


class LocalWriter:
    def __init__(self, name: str, device: str | None) -> None:
        self.name, self._model = models.public_name(name), models.load(name, "causal", device)
        tokenizer, network = self._model
        # transformers renamed this argument within version 5.
        self._cache_name = (
            "cache" if "cache" in inspect.signature(network.forward).parameters else "past_key_values"
        )
        pieces = tokenizer.batch_decode([[piece] for piece in range(network.config.vocab_size)])
        ends = [piece for piece, text in enumerate(pieces) if "\n" in text] + tokenizer.all_special_ids
        self._ends = torch.tensor(ends, device=network.device)
        self._wordless = torch.tensor(
            [not re.match(r"\s[^\W_]", text) or text.isupper() for text in pieces], device=network.device
        )
        self._network = _faster(network, self._framed(_EXAMPLES))

    def __call__(self, briefs: Sequence[Brief], report: Callable[[float], None]) -> list[list[Candidate]]:
        cues = [_cue(brief, draft) for brief in briefs for draft in brief.drafts]
        owners = torch.tensor([group for group, brief in enumerate(briefs) for _ in brief.drafts])
        biases = torch.stack([self._bias(brief.lifts) for brief in briefs])
        order, texts = sorted(range(len(cues)), key=lambda place: len(str(cues[place]))), [""] * len(cues)
        with torch.inference_mode():
            examples = self._read(_EXAMPLES)
            for block in blocks(len(order), _BATCH):
                prompts = [_CUE.format(*cues[place]) for place in order[block]]
                for place, rest in zip(
                    order[block],
                    self._finish(examples, prompts, biases[owners[order[block]]], briefs[0].length),
                    strict=True,
                ):
                    texts[place] = rest and cues[place][1] + rest
                report(0.7 * block.stop / len(order))
            written, texts, opening = iter(texts), list(set(texts)), self._read(_BEFORE_RATING)
            surprise: dict[str, float] = {}
            for batch in _by_length(texts):
                surprise |= zip(batch, self._rate(opening, batch), strict=True)
                report(0.7 + 0.3 * len(surprise) / len(texts))
        return [
            [Candidate(text, surprise[text]) for text in islice(written, len(brief.drafts))]
            for brief in briefs
        ]

    def _bias(self, lifts: dict[str, float]) -> Any:
        """Added to the logits. It keeps the model to the summary's words, and favours the group's."""
        bias = torch.where(self._wordless, 0.0, -_UNLISTED)
        for pieces, lift in zip(
            self._model.pieces([f" {word}" for word in lifts]), lifts.values(), strict=True
        ):
            bias[pieces] = bias[pieces].clamp(min=0)
            bias[pieces[:1]] = _FAVOURING * math.log(max(lift, 0.1))
        return bias

    def _finish(self, examples: Any, cues: list[str], bias: Any, length: int) -> list[str]:
        """A line that ends leaves the batch. One that does not end in time is left empty."""
        prompts = self._model.pieces(cues)
        ids, present = (side.flip(1) for side in self._model.padded([prompt[::-1] for prompt in prompts]))
        cache, present = _shared(examples, present)
        going, pieces, lines = list(range(len(cues))), [list[int]() for _ in cues], [""] * len(cues)
        for _ in range(int(1.3 * length) + 2):
            likeliest = (self._logits(ids, present, cache, 1)[:, -1] + bias[going]).topk(_TOP_PIECES)
            ids = likeliest.indices.gather(
                1, torch.multinomial((likeliest.values / _TEMPERATURE).softmax(1), 1)
            )
            # A word is favoured only until it is used.
            bias[going, ids[:, 0]] = bias[going, ids[:, 0]].clamp(max=0)
            ended = torch.isin(ids[:, 0], self._ends)
            for row, piece, done in zip(going, ids[:, 0].tolist(), ended.tolist(), strict=True):
                pieces[row].append(piece)
                if done:
                    line = self._model.tokenizer.decode(pieces[row], skip_special_tokens=True)
                    lines[row] = line.partition("\n")[0].rstrip()
            if ended.all():
                break
            if ended.any():
                cache.batch_select_indices(kept := (~ended).nonzero()[:, 0])
                ids, present, going = ids[kept], present[kept], [going[row] for row in kept.tolist()]
            present = torch.cat([present, present[:, -1:]], dim=1)
        return lines

    def _rate(self, opening: Any, texts: list[str]) -> list[float]:
        """The mean surprise of each text's pieces, to the end of its line, in nats."""
        ids, present = self._model.padded(self._model.pieces([f'"{text}"' for text in texts]))
        cache, seen = _shared(opening, present[:, :-1])
        logits = self._logits(ids[:, :-1], seen, cache, 0)
        surprise = logits.logsumexp(2) - logits.gather(2, ids[:, 1:, None])[:, :, 0]
        means: list[float] = (
            (surprise * present[:, 1:]).sum(1) / present[:, 1:].sum(1).clamp_min(1)
        ).tolist()
        return means

    def _logits(self, ids: Any, present: Any, cache: Any, last: int) -> Any:
        places = (present.cumsum(dim=1) - 1)[:, -ids.shape[1] :]
        given = {"attention_mask": present, "position_ids": places, self._cache_name: cache}
        return self._network(ids, logits_to_keep=last, **given).logits.float()

    def _read(self, text: str) -> Any:
        """What comes before every text is read once."""
        return getattr(self._network(self._framed(text), use_cache=True, logits_to_keep=1), self._cache_name)

    def _framed(self, text: str) -> Any:
        return self._model.padded([self._model.tokenizer(text)["input_ids"]])[0]


def _cue(brief: Brief, draft: str) -> tuple[str, str]:
    """The group's main word and those of its others that the draft has, and the draft's first words."""
    used = re.findall(r"[\w']+", draft.lower())
    words = [*brief.words[:1], *(word for word in brief.words if word in used), *brief.words[:3]]
    return ", ".join(list(dict.fromkeys(words))[:3]), " ".join(draft.split()[:2]).rstrip(".,?!")


def _shared(opening: Any, present: Any) -> tuple[Any, Any]:
    cache = copy.deepcopy(opening)
    cache.batch_repeat_interleave(len(present))
    return cache, torch.cat([present.new_ones(len(present), cache.get_seq_length()), present], dim=1)


def _by_length(texts: list[str]) -> Iterator[list[str]]:
    ordered = sorted(texts, key=len)
    return (ordered[block] for block in blocks(len(ordered), _BATCH))


def _faster(network: Any, sample: Any) -> Any:
    """A copy that shares the network's other weights, with faster products calibrated on the `sample`."""
    replaced: dict[int, Any] = {id(weight): weight for weight in network.parameters()}

    def replace(layer: Any, inputs: Any) -> None:
        bias = layer.weight.new_zeros(layer.out_features) if layer.bias is None else layer.bias
        peaks = inputs[0][0, 1:].abs().amax(dim=0)
        replaced[id(layer)] = _Product(fast_dense(layer.weight, bias, peaks))

    layers = [layer for layer in network.modules() if isinstance(layer, torch.nn.Linear)]
    hooks = [layer.register_forward_pre_hook(replace) for layer in layers]
    try:
        network(sample)
    finally:
        for hook in hooks:
            hook.remove()
    return copy.deepcopy(network, replaced)
