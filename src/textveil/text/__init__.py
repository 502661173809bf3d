"""From raw text to word ids and back: tokens, identifiers, the lexicon and spelling."""
