"""Gets logits out of language models. Nothing here is random, and no two texts affect each other."""
