"""From stored answers to the document that `analyse` returns."""
