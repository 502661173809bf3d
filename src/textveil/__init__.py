"""Privatise text with differential privacy, with a receipt that says what is still exposed.

The names in `__all__` are the public interface. They load on first use, so that a command pays
only for the libraries it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textveil.errors import TextveilError, TextveilWarning
from textveil.version import __version__

if TYPE_CHECKING:
    from textveil import study

_HOMES: dict[str, str] = {}

__all__ = [
    "TextveilError",
    "TextveilWarning",
    "__version__",
    "study",
]


def __getattr__(name: str) -> Any:
    if name == "study":
        return import_module("textveil.study")
    if name not in _HOMES:
        raise AttributeError(f"module 'textveil' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
