"""One module a command, each with a `command`. Heavy imports go inside it, to keep `--help` fast."""
