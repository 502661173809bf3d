"""The plain statements about a release: its verdict, its cautions, how it works and its label."""

from dataclasses import dataclass

from textveil.explanation.expectations import Model
from textveil.explanation.odds import Setting
from textveil.explanation.phrases import percent, sentence
from textveil.explanation.scenario import Scenario
from textveil.explanation.subject import WEAK_ERROR, Subject


@dataclass(frozen=True)
class Step:
    """One box of the data-flow diagram."""

    name: str
    holds: str
    original: bool


def verdict(subject: Subject, scenario: Scenario) -> str:
    if subject.worst_case is None:
        cause = "Nothing limits what a reader could work out from it."
        if subject.seeded:
            cause = "It was made with a fixed seed, so whoever finds the seed can check a guess at the text."
        elif subject.partial:
            cause = "Its method lets some words, or facts about them, through for certain."
        return f"This release has no privacy guarantee. {cause}"
    guess, error = f"a guess at whether {scenario.secret}", round(subject.worst_case.error(), 9)
    if subject.partial:
        return (
            "The guarantee is only partial. Some words are released unchanged, and have no protection at "
            "all. The figures here cover only the other words"
        ) + (", and even for those it is weak." if error < WEAK_ERROR else ".")
    if error < 0.005:
        return f"The guarantee is very weak. It promises almost nothing: {guess} could be near certain."
    if subject.strength == "weak" and error >= WEAK_ERROR:
        return f"The guarantee is weak. It can fail outright, and {guess} could then be certain."
    return {
        "strong": f"The guarantee is strong. The release can improve {guess}, but it leaves much doubt.",
        "moderate": f"The guarantee is moderate. The release can greatly improve {guess}. Doubt remains.",
        "weak": f"The guarantee is weak. With the release, {guess} could be right nearly every time.",
    }[subject.strength]


def cautions(subject: Subject, releases: int, people: int | None) -> list[str]:
    found = []
    if subject.is_text:
        found.append(
            "Taking part is visible. The method disguises what your text says, not that it is there."
        )
    if subject.is_text and subject.curve:
        found.append(
            "The guarantee does not cover what the privacy label lists as not protected. "
            "That alone could identify you, or give your secret away."
        )
        if subject.unit == "text":
            found.append("This is for one text. If you wrote several, you have less protection.")
    failure = subject.worst_case.power(0) if subject.worst_case else 0
    if failure:
        found.append(
            f"The guarantee allows a chance of {percent(failure)} that your data is revealed outright."
        )
        if people and failure * people >= 1:
            found.append(f"Among {people:,} people, that could happen to about {round(failure * people):,}.")
    if releases > 1:
        found.append(f"The figures cover all {releases:,} releases together. Each further one adds risk.")
    return found


def process(subject: Subject, scenario: Scenario, model: Model) -> str:
    collector, data = sentence(scenario.collector), scenario.data
    if model == "local":
        change = f"replaces words of {data}" if subject.is_text else f"changes {data}"
        return (
            f"Your device {change} at random before anything is sent. {collector} gets only the changed "
            "version, and can see that you took part."
        )
    if subject.is_text:
        return (
            f"{collector} keeps {data}. Before sharing it, a program replaces words at random. "
            "A word may stay the same, or turn into another, often with a similar meaning."
        )
    return (
        f"{collector} collects and keeps {data}. Before it publishes a result, it adds random noise. "
        "Many different reports are possible, and chance picks the one that is seen."
    )


def flow(subject: Subject, scenario: Scenario, model: Model) -> tuple[Step, ...]:
    you = Step("You", "Original", True)
    noise = "Words are replaced" if subject.is_text else "Noise is added"
    readers = Step("Readers", "Changed version", False)
    collector = sentence(scenario.collector)
    if model == "local":
        return you, Step(noise, "On your device", False), Step(collector, "Changed version", False), readers
    return you, Step(collector, "Original", True), Step(noise, "Before release", False), readers


def label(
    subject: Subject, scenario: Scenario, model: Model, setting: Setting, releases: int
) -> dict[str, str]:
    if subject.is_text:
        unit = "All the texts of one person." if subject.unit == "person" else "One text."
        if subject.neighbours and subject.curve:
            each = " in each text" if subject.unit == "person" else ""
            unit += f" The change that is disguised{each}: {_closed(subject.neighbours)}"
        exposed = " ".join(map(_closed, subject.exposed)) or "That your text is there."
    else:
        hides_presence = setting == "opt-out"
        unit = (
            "One person: whether they took part." if hides_presence else "One person: what their data says."
        )
        exposed = "" if hides_presence else "That you took part. "
        exposed += "Facts about the group as a whole, which may also apply to you."
    times = f", for each of {releases:,} releases" if releases > 1 else ""
    if model == "central":
        trust = f"Central: you must trust {scenario.collector} with the original."
    elif subject.strength in ("weak", "none"):
        trust = "Local: the change is made on your device, but what is sent may be the same as the original."
    else:
        trust = "Local: the original never leaves your device."
    return {
        "unit": unit,
        "parameters": f"{subject.parameter_text}{times}",
        "trust_model": trust,
        "exposed": exposed,
    }


def _closed(text: str) -> str:
    return f"{sentence(text).removesuffix('.')}."
