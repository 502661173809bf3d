"""The threat model: assumptions about the attacker, which no measurement can supply. Users edit a copy."""

import json
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path

from textveil.errors import TextveilError
from textveil.plumbing.small_files import parse_toml, read_text

FORMAT = 1
ATTACKS = (
    *("nearest", "bayes", "learned", "masked", "contextual"),
    *("linkage", "membership", "authorship", "attribute", "identifiers"),
)


@dataclass(frozen=True, kw_only=True)
class Threat:
    description: str
    probability: float
    least_impact: float = 0.05
    attacks: tuple[str, ...] = ATTACKS

    def to_toml(self) -> str:
        return (
            f"format = {FORMAT}\n\n"
            f"description = {json.dumps(self.description, ensure_ascii=False)}\n\n"
            "# The chance, from 0 to 1, that someone tries an attack. It is a matter of judgement.\n"
            f"probability = {self.probability}\n\n"
            "# The harm, from 0 to 1, of exposing a text in which nothing sensitive is found.\n"
            f"least_impact = {self.least_impact}\n\n"
            "# The attacks that count towards the risk. Remove those that your attacker cannot mount:\n"
            "# linkage and membership need the originals, and learned needs some pairs.\n"
            f"attacks = {json.dumps(self.attacks)}\n"
        )


SHIPPED = {
    "public": Threat(description="Published openly, so someone will try.", probability=1.0),
    "partner": Threat(description="Shared with another organisation under a contract.", probability=0.3),
    "internal": Threat(description="Kept within one organisation, with access controlled.", probability=0.1),
}


def load_threat(source: str | PathLike[str]) -> Threat:
    """A shipped threat model by name, or the user's own by path."""
    if isinstance(source, str) and source in SHIPPED:
        return SHIPPED[source]
    if not Path(source).exists():
        raise TextveilError(f"The threat model {source} is neither a file nor one of {', '.join(SHIPPED)}.")
    stored = parse_toml(read_text(source, "threat model"), source, "threat model", FORMAT)
    del stored["format"]
    known = [field.name for field in fields(Threat)]
    if unknown := [key for key in stored if key not in known]:
        raise TextveilError(f"{source} has the unknown key {unknown[0]!r}. The keys are {', '.join(known)}.")
    stored.setdefault("description", "The user's own threat model.")
    stored.setdefault("least_impact", Threat.least_impact)
    for key in ("probability", "least_impact"):
        if type(stored.get(key)) not in (int, float) or not 0 < stored[key] <= 1:
            raise TextveilError(f"In {source}, {key} must be a number above 0 and at most 1, without quotes.")
    if not isinstance(stored["description"], str):
        raise TextveilError(f"In {source}, description must be words in quotes.")
    attacks = stored.get("attacks", list(ATTACKS))
    if not isinstance(attacks, list) or not attacks or not all(name in ATTACKS for name in attacks):
        raise TextveilError(f"In {source}, attacks must list one or more of: {', '.join(ATTACKS)}.")
    printable = "".join(char if char.isprintable() else " " for char in stored["description"])
    stored.update(attacks=tuple(attacks), description=" ".join(printable.split()))
    return Threat(**stored)
