"""The six things that people expect a privacy method to stop (Cummings, Kaptchuk and Redmiles, 2021).

In the central model the collector keeps the originals, and the guarantee covers only what it publishes.
In the local model the noise is added before the data leaves its owner.
"""

from dataclasses import dataclass
from typing import Literal

from textveil.explanation.phrases import sentence
from textveil.explanation.scenario import Scenario

Model = Literal["central", "local"]
MODELS = ("central", "local")

# Each event, and why it stays possible in the central model, if it does.
_EVENTS = {
    "hack": (
        "A criminal or a foreign government that hacks {collector} could learn {data}",
        "{collector} keeps the originals, and they could be stolen.",
    ),
    "court-order": (
        "The police, with a court order, could obtain {data}",
        "{collector} keeps the originals, and could be made to hand them over.",
    ),
    "collector": (
        "The person who collects the data for {collector} could learn {data}",
        "The originals arrive before any noise is added.",
    ),
    "analyst": (
        "An analyst who works for {collector} could learn {data}",
        "Anyone who is given access to the originals can read them.",
    ),
    "charts": ("Charts that {collector} publishes could reveal {data}", None),
    "shared-data": (
        "Data that {collector} shares with other organisations could reveal {data}",
        "The method covers this release only. It does not stop anyone from sharing the originals.",
    ),
}


@dataclass(frozen=True)
class Expectation:
    """`answer` is whether `statement` is true: whether the event can still happen."""

    key: str
    statement: str
    answer: bool
    reason: str


def expectations(
    scenario: Scenario, model: Model, *, unprotected: str | None = None, qualifier: str = ""
) -> tuple[Expectation, ...]:
    """`unprotected` says why the noise cannot be relied on, when it is weak or absent."""
    words = {"collector": scenario.collector, "data": scenario.data}
    protected = (
        "Noise is added before anything leaves your device, so they can only guess."
        if model == "local"
        else "Charts made from the protected release allow only a guess."
    )
    found = []
    for key, (event, central_reason) in _EVENTS.items():
        reason = central_reason.format(**words) if central_reason and model == "central" else unprotected
        statement = f"{event.format(**words)}{qualifier}."
        found.append(Expectation(key, statement, reason is not None, sentence(reason or protected)))
    return tuple(found)
