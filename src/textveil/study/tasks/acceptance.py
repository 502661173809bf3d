"""The share-or-not trials of Weiss, Kreuter and Habernal (2024)."""

from itertools import cycle, islice

from textveil.explanation.reidentification import local_leak
from textveil.plumbing import chances
from textveil.study.design import Acceptance, Vignette
from textveil.study.materials import Block, Condition, Materials, Page


def omega(epsilon: float, people: int) -> str:
    return chances.omega(local_leak(epsilon, people))


def acceptance_materials(design: Acceptance) -> Materials:
    materials = Materials()
    names = list(design.scenarios)
    blocks = {name: _scenario_blocks(materials, design, name) for name in names}
    for start, first in enumerate(names):
        # Rotating the order puts each scenario in each position equally often.
        order = names[start:] + names[:start] if design.all_scenarios else [first]
        introduction, practice, trials = blocks[first]
        later = [block for name in order[1:] for block in (blocks[name][0], blocks[name][2])]
        materials.conditions["+".join(order)] = Condition(blocks=[introduction, *practice, trials, *later])
    return materials


def _scenario_blocks(materials: Materials, design: Acceptance, name: str) -> tuple[Block, list[Block], Block]:
    vignette = design.scenarios[name]
    text = "\n\n".join(part.strip() for part in (vignette.text, design.incentive, design.instructions))
    introduction = materials.add(Page(role="instructions", title=vignette.title, text=text))

    cells = [(epsilon, people) for people in design.people for epsilon in design.epsilons]
    by_risk = sorted(cells, key=lambda cell: local_leak(*cell))
    # Practice spans the risks evenly, so that it anchors nobody to one end.
    count = design.practice_trials
    spread = [by_risk[int((step + 0.5) * len(cells) / count)] for step in range(count)]
    practice = []
    if count:
        rehearsal = materials.add(
            *(_trial(design, vignette, name, *cell, role="practice") for cell in spread)
        )
        ready = Page(
            role="instructions", title="That was the practice", text="Your answers count from here on."
        )
        practice = [Block(pages=rehearsal.pages, shuffled=True), materials.add(ready)]

    stimuli = materials.add(*(_trial(design, vignette, name, *cell, role="trial") for cell in cells))
    answers = cycle([("dont_share", design.dont_share), ("share", design.share)])
    checks = materials.add(
        *(_check(vignette, *answer) for answer in islice(answers, design.attention_checks))
    )
    return introduction, practice, Block(pages=stimuli.pages * design.repeats + checks.pages, shuffled=True)


def _trial(design: Acceptance, vignette: Vignette, name: str, epsilon: float, people: int, role: str) -> Page:
    shown = omega(epsilon, people)
    return Page(
        role=role,
        facts={
            "scenario": name,
            "people": people,
            "epsilon": epsilon,
            "omega": float(shown.replace(",", "")),
        },
        kind="trial",
        title=vignette.question,
        note=" ".join(filter(None, ["Practice." if role == "practice" else "", design.incentive])),
        text=design.statement.replace("{omega}", shown).replace("{people}", f"{people:,}"),
    )


def _check(vignette: Vignette, response: str, label: str) -> Page:
    text = f"To show that you are reading, choose “{label}” this time."
    return Page(role="check", facts={"expected": response}, kind="trial", title=vignette.question, text=text)
