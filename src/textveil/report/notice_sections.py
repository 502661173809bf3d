"""What a notice says, section by section. The terminal and the HTML page lay out the same sections."""

from dataclasses import dataclass

from textveil.explanation.belief import TABLE_EPSILONS, TABLE_PRIORS, Belief, belief_for, posterior_bound
from textveil.explanation.expectations import Expectation
from textveil.explanation.explanation import DELTAS, FALSE_ALARMS, Explanation
from textveil.explanation.measured import Attack, Measured
from textveil.explanation.odds import Odds
from textveil.explanation.phrases import count_of_100, number, one_out_of, out_of_100, percent
from textveil.explanation.reidentification import Leak
from textveil.explanation.tradeoff import Curve
from textveil.explanation.wording import Step, flow


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Samples:
    odds: Odds


@dataclass(frozen=True)
class Flow:
    steps: tuple[Step, ...]


@dataclass(frozen=True)
class Answers:
    expectations: tuple[Expectation, ...]


@dataclass(frozen=True)
class Facts:
    rows: dict[str, str]


Block = str | Odds | Samples | Table | Flow | Answers | Facts | Curve


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block]


_LABEL = {
    "unit": "Unit of privacy",
    "parameters": "Parameters",
    "trust_model": "Trust model",
    "exposed": "Not protected",
}
_UNITS = {"word": "Per word", "text": "Per text", "person": "Per person"}


def main_sections(told: Explanation) -> list[Section]:
    """What a data subject can read in a minute or two."""
    sections = [Section("How it works", [told.process, Flow(flow(told.subject, told.scenario, told.model))])]
    if told.odds:
        sections.append(_odds(told, told.odds))
    if told.measured:
        sections.append(_measured(told.measured))
    label = Facts({_LABEL[key]: value for key, value in told.label.items()})
    return [
        *sections,
        Section("What can still happen", [Answers(told.expectations)]),
        Section("Privacy label", [label, *told.subject.notes]),
    ]


def detail_sections(told: Explanation, *, tables: bool = True) -> list[Section]:
    """The other ways to read the same guarantee. Without `tables`, only their conclusions."""
    curve = told.subject.curve
    if not (curve and told.odds and told.belief and told.leak):
        return []
    belief = Section("How far a belief about you can move", [_belief(told, told.belief)])
    leak = Section("The chance of being picked out", [*_leak(told, told.leak)])
    if not tables:
        return [belief, leak]
    examples = [] if told.subject.is_text else [Section("Example reports", [Samples(told.odds)])]
    return [
        *examples,
        Section(belief.title, [*belief.blocks, _belief_table(curve)]),
        Section(leak.title, [*leak.blocks, _leak_table(told.leak)]),
        _tradeoff(curve, told.subject.basis),
    ]


def _odds(told: Explanation, odds: Odds) -> Section:
    subject = told.subject
    basis = (
        f"These figures describe {subject.basis}, and someone who starts at even odds and knows all the "
        "other data."
    )
    if subject.worst_case and subject.worst_case != subject.curve:
        error = subject.worst_case.error()
        basis += (
            f" For another method with the same ε, the worst case is {count_of_100(error)} and "
            f"{out_of_100(1 - error)}."
        )
    blocks: list[Block] = [f"{told.scenario.situation} {told.scenario.consequence}", odds]
    if not subject.is_text:
        return Section("What it means for you", [*blocks, basis])
    rows = [
        [
            _UNITS[level.unit],
            number(level.curve.pure_epsilon or 0),
            count_of_100(level.curve.error()),
            count_of_100(1 - level.curve.error()),
        ]
        if level.curve
        else [_UNITS[level.unit], "not stated", "", ""]
        for level in subject.levels
    ]
    blocks += [
        f"{basis} They are per {subject.unit}. A real reader may learn much less. Only a test can tell.",
        Table(
            "Releases out of 100 that point at you, if the secret lies in a word, a text, or all your texts",
            ["Unit", "ε", "If you left it out", "If you wrote it"],
            rows,
        ),
    ]
    return Section("What it means for you", blocks)


def _measured(measured: Measured) -> Section:
    blocks: list[Block] = [
        "A test shows what these attacks achieved. It is no promise: a better attack may do more."
        if measured.attacks
        else "The audit measured no attack, so it shows nothing about safety."
    ]
    if measured.verdict:
        blocks.append(f"The audit's verdict: {measured.verdict}")
    if measured.attacks:
        header = ["Attack", "Measured success", "Blind guess", "Formal limit"]
        blocks.append(
            Table("Measured attacks, beside the guarantee", header, list(map(_attack, measured.attacks)))
        )
    if any(attack.name == "membership" for attack in measured.attacks):
        blocks.append("The membership score is an AUC: 50% is a coin toss, and 100% is always right.")
    if beaten := [attack.name for attack in measured.attacks if attack.beats_bound]:
        blocks.append(
            f"Above the formal limit: {', '.join(beaten)}. Either the attack uses something that is not "
            "protected, or the guarantee does not describe the audited release."
        )
    blocks += [
        f"Not tested, so not known to be safe: {name} ({reason.removesuffix('.')})."
        for name, reason in measured.skipped.items()
    ]
    return Section("What attacks achieved in a test", blocks)


def _attack(attack: Attack) -> list[str]:
    success = _rate(attack.success)
    if attack.low is not None and attack.high is not None and attack.low < attack.high:
        success += f" (up to {_rate(attack.high)})" if attack.success < 1 else ""
    return [
        attack.name.replace("_", " ") + (" (AUC)" if attack.name == "membership" else ""),
        success,
        "not given" if attack.baseline is None else _rate(attack.baseline),
        "no limit known" if attack.bound is None else percent(attack.bound),
    ]


def _rate(rate: float) -> str:
    if 0.01 <= rate <= 0.99:
        return f"{rate:.1%}"
    return "none seen" if rate == 0 else "every try" if rate == 1 else percent(rate)


def _belief(told: Explanation, belief: Belief) -> str:
    words = told.scenario
    before, after = (_money(chance * words.stake, words.currency) for chance in (belief.prior, belief.bound))
    text = (
        f"Suppose that, without your real data, {words.observer} would put the chance that {words.secret} at "
        f"{_belief_percent(belief.prior)}. With it, that can rise to {_up_to(belief.bound)}"
        f"{', on average' if belief.on_average else ''}. "
        f"{words.cost} could then go from {before} to at most {after}."
    )
    if belief.on_average:
        text += " This kind of guarantee limits only the average: a rare report could move a belief further."
    return text


def _up_to(bound: float) -> str:
    return "near certainty" if 0.9999 < bound < 1 else f"at most {_belief_percent(bound)}"


def _belief_percent(chance: float) -> str:
    return f"{chance:.0%}" if chance in (0, 1) else percent(chance)


def _money(amount: float, currency: str) -> str:
    return f"{currency}{amount:,.2f}".removesuffix(".00") if amount < 1000 else f"{currency}{amount:,.0f}"


def _belief_table(curve: Curve) -> Table:
    def cell(bound: float) -> str:
        return ">99.99" if 0.9999 < bound < 1 else "<0.01" if 0 < bound < 1e-4 else f"{100 * bound:.2f}"

    return Table(
        "The most that a belief can reach, in %, here and at other values of ε",
        ["Without you", "Here", *(f"ε = {epsilon:g}" for epsilon in TABLE_EPSILONS)],
        [
            [
                f"{100 * prior:g}",
                cell(belief_for(curve, prior).bound),
                *(cell(posterior_bound(prior, epsilon)) for epsilon in TABLE_EPSILONS),
            ]
            for prior in TABLE_PRIORS
        ],
    )


def _leak(told: Explanation, leak: Leak) -> list[str]:
    candidates = "possible texts" if told.subject.is_text else "people"
    assumed = "" if told.people else ", which is the worst case"
    limits = "This assumes that all of them are equally likely beforehand."
    if told.subject.is_text:
        limits += " It is about what your text says, and is not the chance of finding out who wrote it."
    if leak.ratio < 1:
        limits += (
            f" It also assumes a sensitivity ratio of {leak.ratio:.4g}. "
            f"Without that, the chance can reach {percent(leak.maximum_risk)}."
        )
    return [
        f"Among {leak.people:,} {candidates}{assumed}, a blind guess picks the right one "
        f"{percent(1 / leak.people)} of the time. With the release, that can reach {percent(leak.risk)}. "
        f"Where a blind guess would fail, the release can give you away in {one_out_of(leak.local_leak)}.",
        limits,
    ]


def _leak_table(leak: Leak) -> Table:
    among = f"{leak.people:,} candidates"
    rows = [
        ("Risk ρ", f"{among}, sensitivity ratio {leak.ratio:.4g}", leak.risk),
        ("Maximum risk", f"{among}, ratio 1", leak.maximum_risk),
        ("Global risk", "2 candidates, ratio 1", leak.global_risk),
        ("Local leak", "the gain of ρ over a blind guess", leak.local_leak),
        ("Global leak", "the same gain, for the global risk", leak.global_leak),
    ]
    return Table(
        "Risks (after Lee and Clifton) and leaks (after Mehner and others)",
        ["Measure", "For", "Chance", "As a frequency"],
        [[name, case, percent(chance), one_out_of(chance)] for name, case, chance in rows],
    )


def _tradeoff(curve: Curve, basis: str) -> Section:
    epsilons = [(delta, curve.epsilon_at(delta)) for delta in (*DELTAS, 0.0)]
    return Section(
        "For specialists: the trade-off curve",
        [
            f"An attacker who accepts more false alarms can detect more. The curve is that of {basis}.",
            curve,
            Table(
                "The most that any attack can detect",
                ["False alarms", "Detected"],
                [[percent(alpha), percent(curve.power(alpha))] for alpha in FALSE_ALARMS],
            ),
            Table(
                "The same guarantee as an ε-δ curve",
                ["δ", "ε"],
                [[f"{delta:g}", "none holds" if e is None else number(e)] for delta, e in epsilons],
            ),
        ],
    )
