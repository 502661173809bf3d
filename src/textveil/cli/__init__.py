"""The command line. Each module in `commands` is one command."""
