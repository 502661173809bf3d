"""The pieces that a notice is made of. The terminal and the HTML page each lay them out."""

from dataclasses import dataclass

from textveil.explanation.expectations import Expectation
from textveil.explanation.odds import Odds
from textveil.explanation.tradeoff import Curve
from textveil.explanation.wording import Step
from textveil.report.terminal import Table


@dataclass(frozen=True)
class Figures:
    caption: str
    table: Table


@dataclass(frozen=True)
class Samples:
    odds: Odds


@dataclass(frozen=True)
class Flow:
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Answers:
    expectations: tuple[Expectation, ...]

    @staticmethod
    def word(expectation: Expectation) -> str:
        return "Yes." if expectation.answer else "Not for certain."


@dataclass(frozen=True)
class Facts:
    rows: dict[str, str]


Block = str | list[str] | Odds | Samples | Figures | Flow | Answers | Facts | Curve


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]
