"""How far a running study has come, for the researcher's page."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from textveil.study.materials import Materials, Page

# Someone who has been away this long no longer holds a place in their condition.
ABANDONED_SECONDS = 3_600

_COUNTS = ("finished", "active", "abandoned", "answers")


def tally(people: Iterable[tuple[str, int, int, str]], materials: Materials) -> dict[str, Any]:
    """Counts by condition, by each factor's levels, and in all.

    `people` are (condition, steps done, last seen, plan as JSON).
    """
    answers = [_task_answers(page) for page in materials.pages]
    since = time.time() - ABANDONED_SECONDS
    by_condition: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for condition, done, last_seen, stored_plan in people:
        plan = json.loads(stored_plan)
        state = "finished" if done == len(plan) else "active" if last_seen > since else "abandoned"
        by_condition[condition].update({state: 1, "answers": sum(answers[page] for page in plan[:done])})

    by_factor: defaultdict[str, defaultdict[Any, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for name, design in materials.conditions.items():
        for factor, level in design.factors.items():
            by_factor[factor][level].update(by_condition.get(name))
    return {
        "conditions": [{"condition": name, **_row(counts)} for name, counts in sorted(by_condition.items())],
        "factors": {
            factor: [{"level": level, **_row(counts)} for level, counts in levels.items()]
            for factor, levels in by_factor.items()
        },
        "total": _row(sum(by_condition.values(), Counter())),
    }


def _task_answers(page: Page) -> int:
    """Instructions, practice, checks, questionnaires and optional feedback do not count."""
    if page.role in ("explanation", "pick", "rate"):
        return sum(question.required for question in page.questions)
    return int(page.role == "trial")


def _row(counts: Counter[str]) -> dict[str, int]:
    return {name: counts[name] for name in _COUNTS}
