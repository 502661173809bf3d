"""The privacy notice, and the parts of it that a study or a playground shows."""

from markupsafe import Markup

from textveil.explanation.arms import ArmContent
from textveil.explanation.explanation import Explanation
from textveil.explanation.odds import Odds
from textveil.explanation.tradeoff import Curve
from textveil.plumbing.chances import out_of_100
from textveil.report.notice_blocks import Block, Samples
from textveil.report.notice_details import INTRODUCTION, detail_sections
from textveil.report.notice_sections import main_sections
from textveil.report.page import render


def render_notice(told: Explanation) -> str:
    return render(
        "notice.html",
        told=told,
        sections=main_sections(told),
        details=detail_sections(told),
        introduction=INTRODUCTION,
        show=_block,
    )


def icon_array(probability: float, label: str | None = None) -> Markup:
    """100 dots, filled in proportion. Like every fragment here, it is styled by notice.css."""
    return Markup(
        render("notice_icons.html", dots=_dots(probability), label=label or out_of_100(probability))
    )


def render_odds(odds: Odds, *, icons: bool = True) -> Markup:
    return Markup(render("notice_odds.html", odds=odds, icons=icons, icon_array=icon_array))


def render_samples(odds: Odds) -> Markup:
    return Markup(render("notice_samples.html", odds=odds))


def render_arm(content: ArmContent) -> Markup:
    """What a study's participant reads. It holds neither the arm's name nor the answers."""
    parts = [Markup("<p>{}</p>").format(paragraph) for paragraph in content.paragraphs]
    if content.odds and content.arm == "sample-reports":
        parts.append(render_samples(content.odds))
    elif content.odds:
        parts.append(render_odds(content.odds, icons=content.arm == "odds-visual"))
    return Markup("\n").join(parts)


def _block(block: Block) -> Markup:
    match block:
        case str():
            return Markup("<p>{}</p>").format(block)
        case Odds():
            return render_odds(block)
        case Samples(odds):
            return render_samples(odds)
        case Curve():
            return _plot(block)
    return Markup(render("notice_block.html", kind=type(block).__name__, item=block))


def _plot(curve: Curve) -> Markup:
    """Drawn as plain SVG, since loading Matplotlib would take longer than all the rest of `explain`."""
    # Points crowd towards 0, where a weak guarantee's curve falls steeply.
    alphas = sorted({(step / 40) ** 3 for step in range(41)} | {curve.error()})
    points = " ".join(f"{100 * alpha:.2f},{100 * curve.power(alpha):.2f}" for alpha in alphas)
    return Markup(render("notice_curve.html", points=points, equal=out_of_100(curve.error())))


def _dots(probability: float) -> list[str]:
    # A part-filled dot keeps a risk from looking like nothing, or like a certainty.
    filled = round(100 * probability)
    if filled == 0:
        return ["little"] + ["off"] * 99
    if filled == 100:
        return ["on"] * 99 + ["most"]
    return ["on"] * filled + ["off"] * (100 - filled)
