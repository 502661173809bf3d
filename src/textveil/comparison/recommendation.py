"""The best setting within the user's limits, as a command that runs, or the reason why there is none."""

import math
from collections.abc import Sequence

from textveil.auditing.outcome import Summary, wilson
from textveil.comparison.commands import Commands
from textveil.comparison.grid import Setting
from textveil.comparison.sample import Source
from textveil.comparison.summary import Run
from textveil.explanation.reidentification import epsilon_for_leak
from textveil.plumbing.chances import percent


def recommend(
    settings: Sequence[Setting],
    runs: Sequence[Run],
    commands: Commands,
    risks: Sequence[str],
    max_risk: float | None,
    min_utility: float | None,
) -> Summary:
    """A risk must be within its limit by the top of its interval. Under a risk limit the most useful run
    wins, and otherwise the safest. A run with an ε of the user's grid goes before one without."""

    def merit(place: int) -> tuple[float, float]:
        utility, safety = runs[place]["utility"], -runs[place]["risk"]
        return (safety, utility) if max_risk is None else (utility, safety)

    fit = [
        place
        for place, run in enumerate(runs)
        if (max_risk is None or run["risk_high"] <= max_risk)
        and (min_utility is None or run["utility"] >= min_utility)
    ]
    found: Summary = {"max_risk": max_risk, "min_utility": min_utility}
    found |= {"run": None, "command": None, "guaranteed_command": None}
    if not fit:
        notes = _why_none(runs, risks, max_risk, min_utility)
        if list(risks) == ["leak"] and max_risk and not min_utility:
            found["guaranteed_command"] = _by_guarantee(commands, max_risk, notes)
        return found | {"notes": notes}
    largest = max((s.loss.epsilon for s in settings if s.loss and s.origin != "sweep"), default=0)
    bounded = [place for place in fit if (loss := settings[place].loss) and loss.epsilon <= largest]
    best, overall = max(bounded or fit, key=merit), max(fit, key=merit)
    notes = _cautions(settings[best], runs[best], risks, commands.source)
    if merit(overall) > merit(best):
        other, loss = runs[overall], settings[overall].loss
        figures = f"utility {other['utility']:.3f}, risk {percent(other['risk'])}"
        notes.append(
            f"{settings[overall]} measured better ({figures}), "
            + (f"but its true ε a word is {loss.epsilon:,.0f}." if loss else "but it has no pure guarantee.")
        )
    return found | {"run": best, "command": runs[best]["command"], "notes": notes}


def _cautions(setting: Setting, run: Run, risks: Sequence[str], source: Source) -> list[str]:
    notes = []
    if not setting.loss or not setting.bound:
        notes.append("This setting has no pure guarantee. Only the measured risk speaks for it.")
    elif setting.reads_text:
        notes.append("Its ε is a mean. The receipt will charge one changed word the whole text's total.")
    elif setting.bound > 1.01 * setting.loss.epsilon:
        notes.append(
            f"Its true ε a word is {setting.loss.epsilon:.4g}. The receipt will state the closed-form "
            f"bound, {setting.bound:.4g}."
        )
    others = [
        f"{name} {percent(attack['success'])}"
        for name, attack in run["attacks"].items()
        if name not in (*risks, "leak") and attack["success"] > max(run["risk_high"], attack["baseline"])
    ]
    if others:
        notes.append(f"Attacks outside the chosen risk succeed more often: {', '.join(others)}.")
    label = source.sides.get("label")
    if label is not None and label.name in source.dropped:
        notes.append("The label looks private. To release it all the same, turn its --drop into --pass.")
    elif label is not None and any(label.equals(source.sides[r]) for r in source.sides if r != "label"):
        notes.append("The label is also the attacked column, and the release copies it in the clear.")
    if source.dropped:
        # Of a table in memory, only the named columns were read.
        private = ", or that look private." if source.path else "."
        notes.append("The command drops the columns that were attacked" + private)
    return notes


def _why_none(
    runs: Sequence[Run], risks: Sequence[str], max_risk: float | None, utility: float | None
) -> list[str]:
    notes = []
    safe = [run for run in runs if max_risk is None or run["risk_high"] <= max_risk]
    if safe:
        within = " within that risk" * (max_risk is not None)
        highest = max(run["utility"] for run in safe)
        return [f"The highest utility{within} was {highest:.3f}, short of {utility:g}."]
    assert max_risk is not None
    safest = min(runs, key=lambda run: run["risk_high"])
    notes.append(
        f"The lowest risk was {percent(safest['risk'])}, "
        f"and it could be up to {percent(safest['risk_high'])}."
    )
    trials = min(safest["attacks"][name]["count"] for name in risks)
    guessing = min(max(run["attacks"][name]["baseline"] for name in risks) for run in runs)
    if max_risk < (least := wilson(0, trials)[1]):
        notes.append(
            f"This sample cannot show a risk of {max_risk:.2g}. Even an attack that failed in all its "
            f"{trials:,} trials could have a risk of {least:.2g}."
        )
    elif max_risk < guessing:
        notes.append(
            f"Guessing alone succeeds {percent(guessing)} of the time, so no setting can reach that risk."
        )
    else:
        notes.append("Try smaller --epsilons.")
    return notes


def _by_guarantee(commands: Commands, leak: float, notes: list[str]) -> str | None:
    """With a fixed length, a text's ε holds between any two texts, and so bounds the leak among n people."""
    people, columns = len(commands.source.texts[0]), len(commands.source.texts)
    budget = math.floor(epsilon_for_leak(leak, people) / columns * 1e4) / 1e4 if people > 1 else 0
    if not budget or not commands.usable:
        return None
    notes.append(
        f"A guarantee can bound what a sample cannot. Among {people:,} people with a row each, the command "
        "below keeps the texts' leak within the limit. It leaves one word of each text, which at a small ε "
        "says next to nothing, and the copied columns are not covered."
    )
    chosen = {"text_epsilon": f"{budget:.12g}", "allocate": "preserve", "length": 1}
    return commands.line(chosen | {"keep": None, "keep_stopwords": None}, "one-word")
