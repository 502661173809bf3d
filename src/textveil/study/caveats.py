"""Faults in a study's wording, which must be told wherever its answers go."""

import re
from collections.abc import Sequence

from textveil.study.design import Design
from textveil.study.materials import Materials

_NO = re.compile(r"\b(no|not)\b", re.IGNORECASE)


def wording_caveats(design: Design, materials: Materials) -> list[str]:
    return [*stand_in_caveat(design.stand_ins()), *_yes_or_no_caveat(materials)]


def stand_in_caveat(scales: Sequence[str]) -> list[str]:
    return [f"The wording of {' and '.join(scales)} is a stand-in, not the validated one."] if scales else []


def _yes_or_no_caveat(materials: Materials) -> list[str]:
    """A study keeps the pages that it began with, and an earlier textveil gave this question No and Yes."""
    for page in materials.pages:
        for asked in page.questions if page.role == "explanation" else ():
            if asked.id == "willing" and asked.options == ["No", "Yes"] and _NO.search(asked.text):
                return [
                    f"This study asks “{asked.text}” with the options No and Yes. Some who chose No may have "
                    "meant that they would, so willingness in the may-lie setting may be too low. "
                    "A new study names the two acts instead."
                ]
    return []
