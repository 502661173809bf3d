"""The public vocabulary: its words, vectors and frequencies, and how any token maps into it."""
