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

_EVENTS = {
    "hack": "A criminal or a foreign government that hacks {collector} could learn {data}",
    "court-order": "The police, with a court order, could obtain {data}",
    "collector": "The person who collects the data for {collector} could learn {data}",
    "analyst": "An analyst who works for {collector} could learn {data}",
    "charts": "Charts that {collector} publishes could reveal {data}",
    "shared-data": "Data that {collector} shares with other organisations could reveal {data}",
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
    originals = _routes_to_originals(scenario) if model == "central" else {}
    protected = (
        "Noise is added before anything leaves your device, so they can only guess."
        if model == "local"
        else "As long as only the protected release is used, they can only guess."
    )
    return tuple(
        Expectation(
            key,
            f"{event.format(collector=scenario.collector, data=scenario.data)}{qualifier}.",
            key in originals or unprotected is not None,
            originals.get(key) or unprotected or protected,
        )
        for key, event in _EVENTS.items()
    )


def _routes_to_originals(scenario: Scenario) -> dict[str, str]:
    routes = {
        "hack": "The originals are stored, and could be stolen.",
        "court-order": f"{sentence(scenario.collector)} could be made to hand over the originals.",
        "collector": "The originals arrive before any noise is added.",
    }
    if scenario.analysts_see_originals:
        routes["analyst"] = "Analysts work with the originals."
    if scenario.originals_may_be_shared:
        routes["shared-data"] = (
            "The method covers this release only. It does not stop the originals being shared."
        )
    return routes
