"""Explanations, reviews and advice as terminal text."""

import shutil
import textwrap

from textveil.explanation.advice import Advice
from textveil.explanation.explanation import Explanation
from textveil.explanation.odds import Odds
from textveil.explanation.review import CAVEAT, THEMES, Review
from textveil.report.notice_blocks import Answers, Block, Facts, Figures, Flow, Samples, Section
from textveil.report.notice_details import INTRODUCTION, detail_sections
from textveil.report.notice_sections import main_sections, opening
from textveil.report.terminal import grid, wrap


def notice_text(told: Explanation, *, details: bool = False) -> str:
    parts = [_wrap(f"The target is met up to {told.label['parameters']}.")] if told.solved else []
    parts += [_heading(told.scenario.title, "="), *map(_wrap, opening(told))]
    others = detail_sections(told, tables=details)
    for section in [
        *main_sections(told),
        *[Section("Other questions", [INTRODUCTION])] * bool(others),
        *others,
    ]:
        parts += [_heading(section.title), *map(_block, section.blocks)]
    return _joined([*parts, _wrap(told.scenario.contact)])


def review_text(review: Review) -> str:
    themes = [f'{name}: {THEMES[name][0]} ("{phrase}")' for name, phrase in review.themes.items()]
    claims = [f'"{claim.phrase}", in: {claim.sentence} {claim.advice}' for claim in review.overclaims]
    reading = review.reading
    level = f"US school grade {reading.grade:g} (Flesch-Kincaid), {reading.words:,} words."
    if reading.grade > 9:
        level += " That is hard for many readers: aim for grade 8, with shorter sentences and plainer words."
    if reading.minutes > 2:
        level += f" It takes about {reading.minutes:.0f} minutes to read, and people give it one or two."
    return _joined(
        [
            _wrap(CAVEAT),
            _heading("Themes that it uses"),
            _bullets(themes) or "None of the six.",
            _heading("Possible overclaims"),
            _bullets(claims) or "None found.",
            _heading("What it seems to leave out"),
            _bullets(list(review.omissions.values())) or "Nothing on our list.",
            _heading("Reading level"),
            _wrap(level),
        ]
    )


def advice_text(advice: Advice) -> str:
    return _joined(
        [
            _heading(f"Accepted ε, scenario: {advice.scenario}", "="),
            _wrap(" ".join(advice.answer)),
            _heading("Limits"),
            _bullets(advice.limits),
            _heading("If you release what a collection of texts says"),
            _wrap(advice.summary_advice),
            f"  {advice.summary_command}" if advice.summary_command else "",
            _heading("If you release each person's text"),
            _wrap(advice.text_advice),
            f"  {advice.text_command}",
        ]
    )


def _block(block: Block) -> str:
    match block:
        case str():
            return _wrap(block)
        case Odds():
            return _joined([f"{_wrap(str(choice))}\n{_dots(choice.probability)}" for choice in block.choices])
        case Samples(odds):
            rows = [f"{c.condition}: {'  '.join(sample.shows for sample in c.samples)}" for c in odds.choices]
            return _joined([_wrap(odds.sample_caption), _bullets(rows)])
        case Flow(steps):
            return _wrap(" → ".join(f"[{step.name}: {step.holds.lower()}]" for step in steps))
        case list():
            return _bullets(block)
        case Answers(expectations):
            return _bullets([f"{item.question} {block.word(item)} {item.reason}" for item in expectations])
        case Facts(facts):
            return "\n".join(_wrap(value, f"{name:19}") for name, value in facts.items())
        case Figures(caption, table):
            return f"{_wrap(f'{caption}:')}\n{textwrap.indent(grid(table), '  ')}"
    return ""


def _dots(probability: float) -> str:
    filled = round(100 * probability)
    dots = {0: "◔" + "○" * 99, 100: "●" * 99 + "◕"}.get(filled, "●" * filled + "○" * (100 - filled))
    return "\n".join(f"  {' '.join(dots[start : start + 25])}" for start in range(0, 100, 25))


def _wrap(text: str, lead: str = "") -> str:
    width = min(max(shutil.get_terminal_size().columns, 40), 100)
    return wrap(text, lead, width)


def _bullets(items: list[str]) -> str:
    return "\n".join(_wrap(item, "- ") for item in items)


def _heading(title: str, rule: str = "-") -> str:
    return f"{title}\n{rule * len(title)}"


def _joined(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts))
