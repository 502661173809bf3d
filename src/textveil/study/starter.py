"""The study files that `init` writes."""

from importlib.resources import files
from os import PathLike
from pathlib import Path

from textveil.errors import TextveilError
from textveil.plumbing.atomic import write_text
from textveil.study.design import Task

_PARTS = {
    "acceptance": ("common", "acceptance", "scales", "demographics"),
    "explanation": ("common", "explanation", "demographics"),
    "judgement": ("common", "judgement", "demographics"),
}
_EXAMPLE_TEXTS = "example-texts.csv"


def init(path: str | PathLike[str] = "study.toml", *, task: Task = "acceptance") -> Path:
    """Write an editable study file for one of the three tasks. An existing file is never replaced."""
    target = Path(path)
    if task not in _PARTS:
        raise TextveilError(f"The task must be one of: {', '.join(_PARTS)}.")
    if target.suffix.lower() != ".toml":
        raise TextveilError(f"A study file's name ends in .toml, such as {target / 'study.toml'}.")
    if target.exists():
        raise TextveilError(f"{target} exists already. Choose another name, or remove it first.")
    target.parent.mkdir(parents=True, exist_ok=True)
    example = target.with_name(_EXAMPLE_TEXTS)
    if task == "judgement" and not example.exists():
        write_text(example, _read(_EXAMPLE_TEXTS))
    write_text(target, starter_text(task))
    return target


def starter_text(task: Task) -> str:
    return "\n\n".join(_read(f"{part}.toml").strip() for part in _PARTS[task]) + "\n"


def _read(name: str) -> str:
    return (files("textveil.study") / "starters" / name).read_text(encoding="utf-8")
