"""How an output shows that a word was left out, or that it is not the writer's own."""

BLANK = "___"
# Around a lemma or a broader word.
MARK_OPENS, MARK_CLOSES = "{", "}"
