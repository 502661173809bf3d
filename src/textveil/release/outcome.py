"""Ends the release of a table, on one machine or on many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textveil.core.receipt import Receipt
from textveil.release.columns import Roles
from textveil.release.run import Run

_ENCODED_FORMATS = ("csv", "tsv", "jsonl")
_GUESSED_ENCODING = (
    "The input's guessed encoding, if it shows in a copied cell. The guess also read the texts."
)


@dataclass(frozen=True)
class Outcome:
    receipt: Receipt
    notices: list[str]
    """For the terminal only: they may be statistics of the private input."""


def conclude(
    run: Run,
    roles: Roles,
    sha256: str,
    worst_person: float | None,
    exposed: Sequence[str] = (),
    engine: dict[str, Any] | None = None,
) -> Outcome:
    receipt = run.receipt(
        sha256,
        layout=roles.describe() | (engine or {}),
        exposed=[*roles.exposed(), *exposed],
        per_person=worst_person if roles.person in roles.copied else None,
    )
    notices = list(filter(None, [run.unknown_warning()]))
    if roles.person not in (None, *roles.copied) and receipt.guarantee.epsilon_per_text is not None:
        notices.append(
            f"The worst total for one person is ε = {worst_person:,.6g}. "
            "The output does not show whose rows are whose, so that figure stays off the receipt."
        )
    return Outcome(receipt, notices)


def exposed_by_reading(roles: Roles, format: str, encoding: str | None) -> list[str]:
    """A guess is listed whichever way it went, since that depends on the texts."""
    return [_GUESSED_ENCODING] * (bool(roles.copied) and not encoding and format in _ENCODED_FORMATS)
