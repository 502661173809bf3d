"""Finds the server's bearer token. It is never an argument, which every user of the machine could read."""

import os
import re
from pathlib import Path

from textveil.errors import TextveilError
from textveil.tables import read_table
from textveil.web.serving import is_loopback

_VARIABLE = "TEXTVEIL_TOKEN"
_SHORTEST, _LONGEST = 16, 1024
_MAKE_ONE = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'


def server_token(file: Path | None, host: str) -> str | None:
    """From the file, else from the environment. Only a server on loopback may go without."""
    if file is not None:
        # A token that was given in place of a file's name must not be quoted.
        if not os.path.exists(file):  # noqa: PTH110
            raise TextveilError("--token-file takes the name of a file, and there is no such file.")
        return _checked(read_table(file, format="txt")["text"].str.join("\n").item(), f"The file {file}")
    if _VARIABLE in os.environ:
        return _checked(os.environ[_VARIABLE], _VARIABLE)
    if not is_loopback(host):
        raise TextveilError(
            f"Other machines could reach this address, so it needs a token: set {_VARIABLE}, or give "
            f"--token-file. {_MAKE_ONE}"
        )
    return None


def _checked(text: str, source: str) -> str:
    if not re.fullmatch(f"[!-~]{{{_SHORTEST},{_LONGEST}}}", token := text.strip()):
        raise TextveilError(
            f"{source} must hold one token, of {_SHORTEST} to {_LONGEST:,} ASCII characters and no spaces. "
            + _MAKE_ONE
        )
    return token
