"""The playground of `textveil serve`."""
