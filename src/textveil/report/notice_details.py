"""The other ways to read a notice's guarantee. Each says which question it answers."""

from textveil.explanation.belief import TABLE_EPSILONS, TABLE_PRIORS, Belief, belief_for, posterior_bound
from textveil.explanation.explanation import DELTAS, FALSE_ALARMS, Explanation
from textveil.explanation.phrases import inside, number
from textveil.explanation.reidentification import Leak
from textveil.explanation.scenario import NO_COST
from textveil.explanation.subject import Subject
from textveil.explanation.tradeoff import Curve
from textveil.plumbing.chances import chance, count_of_100, omega, out_of_100, percent
from textveil.report.notice_blocks import Block, Figures, Samples, Section
from textveil.report.terminal import Table

INTRODUCTION = (
    "The figure at the top is for a guess between two equally likely answers. The same guarantee gives other "
    "figures for other questions."
)
_UNITS = {"word": "One word", "text": "One text", "person": "All your texts"}


def detail_sections(told: Explanation, *, tables: bool = True) -> list[Section]:
    """Without `tables`, only the answers in words."""
    subject, curve = told.subject, told.subject.curve
    if not (curve and told.odds and told.belief and told.leak):
        return []
    sections = [Section("How far could one release move a suspicion?", _belief(told, told.belief))]
    if told.people:
        candidates = "texts" if subject.is_text else "people"
        sections.append(
            Section(f"Could someone pick the right one of many {candidates}?", _leak(told, told.leak))
        )
    if subject.is_text:
        sections.append(
            Section("What if the secret is one word, or runs through all my texts?", [_levels(subject)])
        )
    if not tables:
        return sections
    if subject.form == "counts":
        sections.append(Section("What might a report look like?", [Samples(told.odds)]))
    return [*sections, Section("For specialists", _for_specialists(told, curve, told.leak))]


def _belief(told: Explanation, belief: Belief) -> list[Block]:
    words = told.scenario
    most = "near certainty" if 0.9999 < belief.bound < 1 else f"at most {percent(belief.bound, 3)}"
    text = (
        f"Suppose that, without your real data, {words.observer} would put the chance that {words.secret} at "
        f"{percent(belief.prior, 3)}. With it, that can rise to {most}{', on average' * belief.on_average}."
    )
    if words.cost not in ("", NO_COST):
        stake, before, after = (
            _money(p * words.stake, words.currency) for p in (1, belief.prior, belief.bound)
        )
        text += (
            f" If {words.cost[:1].lower()}{words.cost[1:]} were that chance times {stake}, it could go from "
            f"{before} to at most {after}."
        )
    return [
        text,
        "This kind of guarantee limits only the average: a rare release could move a suspicion further."
        if belief.on_average
        else "This is the limit for the unluckiest release, whatever the observer knew before. "
        "The figure at the top is an average over all possible releases.",
    ]


def _money(amount: float, currency: str) -> str:
    return f"{currency}{amount:,.2f}".removesuffix(".00") if amount < 1000 else f"{currency}{amount:,.0f}"


def _leak(told: Explanation, leak: Leak) -> list[Block]:
    candidates = "possible texts" if told.subject.is_text else "people"
    limits = "This assumes that all are equally likely beforehand. The more there are, the lower the chance."
    if told.subject.is_text:
        limits += " It is about what your text says, and is not the chance of finding out who wrote it."
    if leak.ratio < 1:
        limits += (
            f" It also assumes that one person moves the result by {percent(leak.ratio)} of the most "
            f"that anyone could. Without that, the chance can reach {percent(leak.maximum_risk)}."
        )
    return [
        f"Among {leak.people:,} {candidates}, a blind guess picks the right one "
        f"{percent(1 / leak.people)} of the time. With the release, that can reach {percent(leak.risk)}, "
        f"which is {chance(leak.risk)}.",
        limits,
    ]


def _levels(subject: Subject) -> Figures:
    rows = [
        [_UNITS[level.unit], out_of_100(1 - level.curve.error()) if level.curve else "no limit is stated"]
        for level in subject.levels
    ]
    return Figures("How often a guess could be right", Table(["The secret lies in", "Right guesses"], rows))


def _for_specialists(told: Explanation, curve: Curve, leak: Leak) -> list[Block]:
    subject = told.subject
    basis = f"The figure at the top and this curve describe {subject.basis}."
    if subject.worst_case and subject.worst_case != curve:
        most = count_of_100(1 - subject.worst_case.error())
        basis += (
            f" With another method and the same guarantee, a guess could be right {most} times out of 100."
        )
    epsilons = [(delta, curve.epsilon_at(delta)) for delta in (*DELTAS, 0.0)]
    return [
        "Differential privacy has two numbers, ε (epsilon) and δ (delta). One person's data makes no result "
        "more than e^ε times as likely, where e is about 2.72, except with probability δ.",
        f"{basis} Someone who accepts more false alarms can detect more.",
        curve,
        Figures(
            "The most that any test can detect",
            Table(
                ["False alarms", "Detected"],
                [[percent(a), percent(inside(curve.power(a)), 3)] for a in FALSE_ALARMS],
            ),
        ),
        Figures(
            "The same guarantee as an ε-δ curve",
            Table(["δ", "ε"], [[f"{d:g}", "none holds" if e is None else number(e)] for d, e in epsilons]),
        ),
        "A belief can grow by e^(2ε), since your data can make a result likelier if the secret is true, "
        "and also less likely if it is false. Picking a candidate compares just two inputs, "
        "so its limit rests on e^ε.",
        _belief_table(curve),
        _leak_table(leak),
    ]


def _belief_table(curve: Curve) -> Figures:
    header = ["Without you", "Here", *(f"ε = {epsilon:g}" for epsilon in TABLE_EPSILONS)]
    beliefs = (
        (prior, belief_for(curve, prior).bound, *(posterior_bound(prior, e) for e in TABLE_EPSILONS))
        for prior in TABLE_PRIORS
        if 0 < prior < 1
    )
    rows = [[percent(belief, 3) for belief in row] for row in beliefs]
    return Figures("The most that a belief can reach, here and at other values of ε", Table(header, rows))


def _leak_table(leak: Leak) -> Figures:
    among = f"among {leak.people:,}"
    rows = {
        f"Risk: picking the right one {among}": leak.risk,
        **({"Maximum risk: the same, at full sensitivity": leak.maximum_risk} if leak.ratio < 1 else {}),
        f"Local leak: picking right where a blind guess {among} fails": leak.local_leak,
        "Global risk: picking the right one of two, at worst": leak.global_risk,
        "Global leak: the same, where a blind guess fails": leak.global_leak,
    }
    return Figures(
        "Risks (after Lee and Clifton) and leaks (after Mehner and others)",
        Table(
            ["Measure", "Chance", "As a frequency"],
            [[name, percent(p, 3), _cases(p)] for name, p in rows.items()],
        ),
    )


def _cases(risk: float) -> str:
    """As the participants of a study read it. Above a half, a count of 100 is easier than "1 out of 1.3"."""
    return f"{out_of_100(risk)} cases" if risk > 0.5 or risk < 1e-15 else f"1 out of {omega(risk)} cases"
