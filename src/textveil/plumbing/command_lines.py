"""The commands that we print for a user to run, quoted for a POSIX shell."""

import re
import shlex
from collections.abc import Mapping
from itertools import count
from pathlib import Path


def command(*words: str) -> str:
    return shlex.join(["textveil", *words])


def flags(values: Mapping[str, object]) -> list[str]:
    """True is a bare flag, a list repeats its flag, and whatever is empty or false is left out."""
    words = []
    for name, given in values.items():
        flag = f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list) else [given]:
            if value is True:
                words.append(flag)
            elif isinstance(value, float):
                words += [flag, repr(float(value)).removesuffix(".0")]
            elif value:
                words += [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]
    return words


def path_word(path: Path) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def free_path(beside: Path, suffix: str) -> Path:
    """A name like `beside` that no file has, so that the command replaces nothing."""
    stem = re.sub(r"-\d$", "", beside.stem)
    names = (beside.with_name(f"{stem}{f'-{number}' * (number > 1)}{suffix}") for number in count(1))
    return next(path for path in names if not path.exists() and path != beside)
