"""The web front of `textveil serve`."""
