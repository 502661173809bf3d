"""A release is a chain of stages. Each states, as data, what it costs and what it exposes."""

from dataclasses import dataclass

from textveil.core.loss import FREE, UNBOUNDED, Loss


@dataclass(frozen=True)
class Stage:
    """A stage that reads no private text, or passes it only to later stages, is free."""

    name: str
    loss: Loss = FREE
    """Between any two neighbours of the release."""
    word_loss: Loss | None = None
    """Between neighbours that differ in one word, where that is less."""
    person_loss: Loss | None = None
    """Over all of one person's rows, where that is known."""
    partial: bool = False
    """It lets a part of the texts through, which `exposed` names."""
    exposed: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    """Notes on how to read ε, which a receipt without one leaves out."""


SEEDED = Stage(
    "seed",
    UNBOUNDED,
    notes=(
        "The noise came from a seed. Anyone who guesses the seed can replay it, so nothing is guaranteed.",
    ),
)
