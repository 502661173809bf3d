"""The HTTP service of `textveil serve`."""
