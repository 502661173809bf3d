"""What a notice says to the public: no names of attacks, no flags, and no symbol that it has not defined."""

from textveil.explanation.explanation import Explanation
from textveil.explanation.measured import Attack, Measured
from textveil.explanation.odds import Odds
from textveil.explanation.phrases import listed, sentence
from textveil.explanation.wording import flow
from textveil.plumbing.chances import percent
from textveil.report.notice_blocks import Answers, Block, Facts, Figures, Flow, Section
from textveil.report.terminal import Table

_LABEL = {
    "unit": "What is protected",
    "exposed": "Not protected",
    "trust_model": "Whom you trust",
    "parameters": "For specialists",
}
_SYMBOLS = {
    "ε": "ε (epsilon) limits how much the release can give away about you: the smaller, the better.",
    "μ": "μ (mu) limits how much the release can give away about you: the smaller, the better.",
    "ρ": "ρ (rho) limits how much the release can give away about you: the smaller, the better.",
    "δ": "δ (delta) is the chance that the limit does not hold.",
}
_TRIED = {
    **dict.fromkeys(("nearest", "bayes", "learned", "masked", "contextual"), "working out an original word"),
    "identifiers": "finding a name, number or address",
    "linkage": "matching a text to an original that one already has",
    "membership": "telling which of two known texts was included",
    "copies": "finding someone's own phrase, word for word",
    "rare_words": "finding a rare word that only one person used",
    "authorship": "telling who wrote a text",
    "attribute": "telling a private fact about the writer",
}


def opening(told: Explanation) -> list[str]:
    """What is not protected at all comes first, then one message, then one figure."""
    return list(filter(None, [told.unprotected, told.verdict, told.main_risk]))


def main_sections(told: Explanation) -> list[Section]:
    """What a data subject can read in a minute or two."""
    sections = [_odds(told, told.odds)] if told.odds else []
    sections += [
        Section("Keep in mind", [told.cautions]),
        Section("How it works", [told.process, Flow(flow(told.subject, told.scenario, told.model))]),
    ]
    if told.measured:
        sections.append(_measured(told, told.measured))
    label = told.label
    meanings = [meaning for symbol, meaning in _SYMBOLS.items() if symbol in label["parameters"]]
    label["parameters"] = " ".join([f"{label['parameters']}.", *meanings])
    return [
        *sections,
        Section("What can still happen", [Answers(told.expectations)]),
        Section("Privacy label", [Facts({name: label[key] for key, name in _LABEL.items()})]),
    ]


def _odds(told: Explanation, odds: Odds) -> Section:
    story = f"{told.scenario.situation} {told.scenario.consequence}"
    basis = "These figures are for someone who starts at even odds, and who knows everyone else's data."
    if told.subject.form != "counts":
        basis += " They are the worst that the guarantee allows. A real reader may learn much less."
    return Section("What it means for you", [story, odds, basis])


def _measured(told: Explanation, measured: Measured) -> Section:
    # Of several ways to the same end, the reader needs the best.
    ranked = sorted(measured.attacks, key=lambda attack: attack.success)
    best = {_tried(attack.name): attack for attack in ranked}
    blocks: list[Block] = ["No test gave a result, so the tests show nothing about safety."]
    if best:
        blind = "Without reading the words" if told.subject.is_text else "By guessing"
        rows = [[sentence(tried), *_rates(attack)] for tried, attack in reversed(best.items())]
        blocks = [
            "We tried to learn things from the release, as a snooper would. These results are no promise, "
            "since someone cleverer may do better.",
            Figures("How often each try worked", Table(["What we tried", "It worked", blind], rows)),
            *_findings(told, measured),
        ]
    if untested := [tried for tried in dict.fromkeys(map(_tried, measured.skipped)) if tried not in best]:
        blocks.append(f"Not tested, so not known to be safe: {listed(untested)}.")
    return Section("What a test found", blocks)


def _findings(told: Explanation, measured: Measured) -> list[str]:
    """Whatever in the table seems to be at odds with the opening."""
    found = []
    linkage = next((attack for attack in measured.attacks if attack.name == "linkage"), None)
    if told.subject.is_text and not told.subject.any_length and linkage and (linkage.baseline or 0) >= 0.1:
        found.append("A text can often be matched by its length alone, which is not protected.")
    if beaten := list(
        dict.fromkeys(_tried(attack.name) for attack in measured.attacks if attack.beats_bound)
    ):
        found.append(
            f"This worked more often than the guarantee allows: {listed(beaten)}. Either it uses something "
            "that is not protected, or the guarantee does not describe this release."
        )
    elif measured.alarming:
        found.append("The test found that this release can give some people away.")
    elif all(attack.at_baseline for attack in measured.attacks):
        found.append("No try did clearly better than the figure beside it.")
    if not measured.alarming and told.subject.strength in ("weak", "none"):
        found.append("The guarantee is too weak to keep any of these rates from being higher.")
    return found


def _tried(name: str) -> str:
    return _TRIED.get(name, "another way to learn about you")


def _rates(attack: Attack) -> list[str]:
    worked = percent(attack.success)
    if attack.high is not None and (most := percent(attack.high)) != worked:
        worked += f" (up to {most})"
    return [worked, "not known" if attack.baseline is None else percent(attack.baseline)]
