"""How an output shows that a word was left out, or that it is not the writer's own."""

BLANK = "___"
MARK_OPENS, MARK_CLOSES = "{", "}"


def marked(word: str) -> str:
    """A lemma or a broader word, as it is written."""
    return MARK_OPENS + word + MARK_CLOSES
