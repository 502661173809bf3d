"""The plain statements about a release: its verdict, its cautions, how it works and its label."""

from dataclasses import dataclass

from textveil.explanation.expectations import Model
from textveil.explanation.odds import Setting
from textveil.explanation.phrases import listed, sentence
from textveil.explanation.scenario import Scenario
from textveil.explanation.subject import WEAK_ERROR, Subject
from textveil.plumbing.chances import chance, count_of_100

_WORDS_BECOME = {
    "crowd": "A word may stay the same, or turn into another, even its opposite. So the shared text can say "
    "things that you never wrote.",
    "generalize": "A word may stay the same, or turn into a broader word or a blank. Now and then it turns "
    "into an unrelated word.",
}


@dataclass(frozen=True)
class Step:
    """One box of the data-flow diagram."""

    name: str
    holds: str
    original: bool


def unprotected(subject: Subject) -> str:
    if not subject.copied:
        return ""
    names = listed([f"“{name}”" for name in subject.copied])
    return f"Published beside your text, unchanged: {names}. That alone might identify you."


def verdict(subject: Subject, scenario: Scenario, *, alarming: bool = False) -> str:
    """One message, which weighs what the guarantee leaves out and what an audit found."""
    if subject.worst_case is None:
        cause = "Nothing limits what a reader could work out from it."
        if subject.seeded:
            cause = "Its random choices came from a fixed seed, so whoever finds that can check a guess."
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
    if subject.strength != "weak" and alarming:
        return (
            "The protection has a gap. A test found that people can be given away by something that the "
            "guarantee does not cover."
        )
    if subject.strength != "weak" and subject.copied:
        return f"Only your words are protected. For those, the guarantee is {subject.strength}."
    if subject.strength == "weak" and error >= WEAK_ERROR:
        return f"The guarantee is weak. It can fail outright, and {guess} could then be certain."
    return {
        "strong": f"The guarantee is strong. The release can improve {guess}, but it leaves much doubt.",
        "moderate": f"The guarantee is moderate. The release can greatly improve {guess}. Doubt remains.",
        "weak": f"The guarantee is weak. With the release, {guess} could be right nearly every time.",
    }[subject.strength]


def main_risk(subject: Subject, scenario: Scenario) -> str:
    """The one figure that a reader should keep. The icon arrays show the same."""
    if subject.curve is None:
        return ""
    source = "the disguised words alone" if subject.is_text else "what is shared"
    return (
        f"Someone who uses {source} to guess whether {scenario.secret} could be right "
        f"{count_of_100(1 - subject.curve.error())} times out of 100. Tossing a coin, they would be right "
        "half of the time."
    )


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
    if subject.curve and subject.unit == "text":
        found.append("This is for one text. If you wrote several, you have less protection.")
    if subject.curve and subject.unchecked:
        found.append("The guarantee is the claim of the method's makers. We have not checked it.")
    if failure := subject.worst_case.power(0) if subject.worst_case else 0:
        odds = chance(failure) if failure > 1e-15 else "next to none"
        found.append(
            f"The guarantee can fail, and reveal your data outright. The chance of that is {odds} at worst."
        )
        if people and failure * people >= 1:
            found.append(f"Among {people:,} people, that could happen to about {round(failure * people):,}.")
    if releases > 1:
        found.append(f"The figures cover all {releases:,} releases together. Each further one adds risk.")
    else:
        found.append("Each further release of the same data adds risk.")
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
        outcome = _WORDS_BECOME.get(str(subject.parameters["mechanism"]), _WORDS_BECOME["crowd"])
        masks = "hides the identifying details that it can find, and " * subject.masked
        change = f"Before sharing it, a program {masks}replaces words at random."
        return f"{collector} keeps {data}. {change} {outcome}"
    if subject.is_collection:
        shared = (
            "A program then makes up new texts from those counts alone, and these are shared. Nobody wrote "
            "them, and any likeness to your own comes from what many people have in common."
            if subject.form == "synthetic"
            else "Only those counts are shared. They come out much the same whether or not you took part."
        )
        return (
            f"{collector} keeps {data}. A program counts the topics, words and phrases of everyone together, "
            f"and blurs each count with random noise. {shared}"
        )
    return (
        f"{collector} collects and keeps {data}. Before it publishes a result, it adds random noise. "
        "Many different reports are possible, and chance picks the one that is seen."
    )


def flow(subject: Subject, scenario: Scenario, model: Model) -> tuple[Step, ...]:
    you = Step("You", "Original", True)
    noise = "Words are replaced" if subject.is_text else "Noise is added"
    seen = {"summary": "Blurred counts", "synthetic": "Made-up texts"}.get(subject.form, "Changed version")
    readers = Step("Readers", seen, False)
    collector = sentence(scenario.collector)
    if model == "local":
        return you, Step(noise, "On your device", False), Step(collector, "Changed version", False), readers
    return you, Step(collector, "Original", True), Step(noise, "Before release", False), readers


def label(
    subject: Subject, scenario: Scenario, model: Model, setting: Setting, releases: int
) -> dict[str, str]:
    if subject.is_text:
        unit = "All the texts of one person." if subject.unit == "person" else "One text."
        if subject.curve:
            unit += (
                f" The words are disguised, {'and so is' if subject.any_length else 'but not'} their number."
            )
        exposed = " ".join(map(_closed, subject.exposed)) or "That your text is there."
    else:
        hides_presence = setting == "opt-out"
        unit = (
            "One person: whether they took part." if hides_presence else "One person: what their data says."
        )
        if subject.unit == "text":
            unit = "One text: whether it was in the collection."
        exposed = "" if hides_presence else "That you took part. "
        exposed += "Facts about the group as a whole, which may also apply to you."
        exposed = " ".join([exposed, *map(_closed, subject.exposed)])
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
