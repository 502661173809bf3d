"""What the playground shows: one release with its attack, and the guessing game."""
