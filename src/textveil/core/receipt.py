"""The receipt: what a release guarantees and what it still exposes.

It can be published with the data, so it holds only public settings and facts that the output shows.
"""

import hashlib
import json
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from textveil.errors import TextveilError
from textveil.plumbing.small_files import read_json

FORMAT = 1
_KINDS = ("pure", "metric", "partial", "none")


@dataclass(frozen=True, kw_only=True)
class Output:
    sha256: str
    rows: int
    copies: int
    seeded: bool


@dataclass(frozen=True, kw_only=True)
class Promise:
    """Each ε is a worst-case pure bound between `neighbours`, over all copies, or None if there is none."""

    kind: Literal["pure", "metric", "partial", "none"]
    epsilon_per_word: float | None
    epsilon_per_text: float | None
    epsilon_per_person: float | None
    neighbours: str
    exposed: list[str]
    notes: list[str]

    def __post_init__(self) -> None:
        bounds = (self.epsilon_per_word, self.epsilon_per_text, self.epsilon_per_person)
        if self.kind not in _KINDS or not all(bound is None or bound >= 0 for bound in bounds):
            raise ValueError("not a guarantee")


@dataclass(frozen=True, kw_only=True)
class Receipt:
    format: int = FORMAT
    mechanism: dict[str, Any]
    settings: dict[str, Any]
    output: Output
    guarantee: Promise

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, ensure_ascii=False, allow_nan=False) + "\n"

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        from pydantic import TypeAdapter

        stored = read_json(path, "receipt", FORMAT)
        try:
            receipt: Self = TypeAdapter(cls).validate_json(json.dumps(stored, allow_nan=False), strict=True)
            names = [receipt.settings.get("columns", []), receipt.settings.get("copied", [])]
            names.append([receipt.settings.get("id") or "", receipt.mechanism.get("name", "")])
            TypeAdapter(list[list[str]]).validate_python(names, strict=True)
            if receipt.output.copies < 1 or not isinstance(receipt.mechanism.get("parameters", {}), dict):
                raise ValueError
        except ValueError:
            raise TextveilError(f"{path} is not a textveil receipt.") from None
        return receipt


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def receipt_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.receipt.json")
