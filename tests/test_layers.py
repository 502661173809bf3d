"""Imports point down the table of docs/development.md, never up."""

import re
from pathlib import Path

import textveil

ABOVE_FOUNDATIONS = [
    {"mechanisms", "allocation"},
    {"release"},
    {"auditing", "verification", "retrieval", "explanation", "study", "playground", "comparison"},
    {"report"},
    {"cli", "web", "spark", "sklearn", "__init__", "__main__"},
]


def height(name):
    return next((level for level, names in enumerate(ABOVE_FOUNDATIONS, 1) if name in names), 0)


def test_no_import_points_up():
    root = Path(textveil.__file__).parent
    upward = [
        (str(path.relative_to(root)), imported)
        for path in root.rglob("*.py")
        for imported in re.findall(
            r"^\s*from textveil(?:\.| import )(\w+)", path.read_text("utf-8"), re.MULTILINE
        )
        if height(imported) > height(path.relative_to(root).parts[0].removesuffix(".py"))
    ]
    assert upward == []
