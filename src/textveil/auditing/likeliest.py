"""Each word's likeliest outputs, for the built-in mechanisms whose every row is slow to read."""

import numpy as np

from textveil.auditing.exponential import Exponential
from textveil.mechanisms.base import Mechanism
from textveil.mechanisms.registry import is_built_in
from textveil.mechanisms.shortcuts import ByDistance, Likeliest
from textveil.text.lexicon.geometry import neighbours
from textveil.text.lexicon.lexicon import Lexicon

_SMALL_LEXICON = 1000

__all__ = ["Likeliest", "likeliest"]


def likeliest(mechanism: Mechanism, lexicon: Lexicon, epsilon: float) -> Likeliest | None:
    if len(lexicon) <= _SMALL_LEXICON or not is_built_in(mechanism):
        return None
    form = mechanism.channel_shortcut(lexicon, epsilon)
    if not isinstance(form, ByDistance):
        return form
    outputs = neighbours(lexicon, form.first)
    chances = Exponential(lexicon, epsilon, form.cap, form.first).near_chances()
    if not form.first:
        return Likeliest(outputs, chances, chances[:, -1])
    words = np.arange(len(lexicon), dtype=np.int32)
    kept = ((words < form.first) * form.kept).astype(np.float32)
    chances *= 1 - kept[:, None]
    return Likeliest(
        np.column_stack([words, outputs]), np.column_stack([kept, chances]), chances[:, -1], form.first
    )
