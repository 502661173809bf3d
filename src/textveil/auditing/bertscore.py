"""BERTScore (Zhang et al. 2020): each piece of one text is matched with the most similar of the other."""

from collections.abc import Sequence

import numpy as np

from textveil.plumbing.arrays import Bools, Floats, Vectors, blocks
from textveil.plumbing.models import Model, load
from textveil.plumbing.progress import progress
from textveil.text.lexicon.subwords import unit

# The layers that the authors tuned, by architecture and depth. Any other model gives its last.
_LAYERS = {("distilbert", 6): 5, ("bert", 12): 9, ("roberta", 12): 10, ("roberta", 24): 17}


def bertscore(originals: Sequence[str], privates: Sequence[str], name: str, device: str | None) -> Floats:
    """F1 for each pair, without idf weights or rescaling. A long text is read in parts."""
    model = load(name, "encoder", device)
    scores = np.zeros(len(originals))
    with progress("Measuring bertscore", len(scores)) as report:
        for row, pair in enumerate(zip(originals, privates, strict=True)):
            pieces = model.pieces(pair)
            if all(pieces):
                (before, in_before), (after, in_after) = (_states(model, ids) for ids in pieces)
                similarity = before @ after.T
                recall = similarity[in_before].max(axis=1).mean()
                precision = similarity[:, in_after].max(axis=0).mean()
                scores[row] = 2 * precision * recall / (precision + recall)
            report(row + 1)
    return scores.clip(-1, 1)


def _states(model: Model, ids: list[int]) -> tuple[Vectors, Bools]:
    """Unit vectors, and which belong to the text. As in the authors' code, the frame can be matched too."""
    import torch

    config = model.network.config
    layer = _LAYERS.get((config.model_type, config.num_hidden_layers), -1)
    before, after = model.frame()
    states, inside = [], []
    for part in blocks(len(ids), model.window - len(before) - len(after)):
        inputs = torch.as_tensor([[*before, *ids[part], *after]], device=model.network.device)
        with torch.inference_mode():
            layers = model.network(input_ids=inputs, output_hidden_states=True).hidden_states
        states.append(layers[layer][0].cpu().numpy())
        inside += [False] * len(before) + [True] * len(ids[part]) + [False] * len(after)
    return unit(np.concatenate(states)), np.array(inside)
