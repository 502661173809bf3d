"""Imports point down the table of docs/architecture.md."""

import ast
import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "textveil"
TABLE = (ROOT / "docs" / "architecture.md").read_text("utf-8").split("## ")[1]
LAYERS = [re.findall(r"`(\w+)`", row) for row in TABLE.splitlines() if row.startswith("|") and "`" in row][1:]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}
# The public names in `textveil` come from the workflows, so only a front may import them from there.
DEPTH |= {"__init__": 0, "__main__": 0}


def imported_parts(code, package):
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            names = [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            names = [
                [*base, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names
            ]
        else:
            continue
        for top, part, *_ in ([*name, "__init__"] for name in names):
            if top == "textveil":
                yield part if (SOURCE / part).is_dir() or (SOURCE / f"{part}.py").exists() else "__init__"


@pytest.fixture(scope="module")
def imports():
    found = defaultdict(set)
    for path in SOURCE.rglob("*.py"):
        parts = path.relative_to(SOURCE).with_suffix("").parts
        found[parts[0]] |= set(imported_parts(path.read_text("utf-8"), ["textveil", *parts[:-1]])) - {
            parts[0]
        }
    return found


def test_every_kind_of_import_is_seen():
    code = "import textveil.cli.main\nfrom .. import web\ndef f():\n from textveil import errors, audit"
    assert set(imported_parts(code, ["textveil", "release"])) == {"cli", "web", "errors", "__init__"}


def test_the_table_names_every_package_and_nothing_else(imports):
    assert {path.parent.name for path in SOURCE.glob("*/__init__.py")} <= DEPTH.keys() <= imports.keys()


def test_no_import_points_up(imports):
    def depth(name):
        return DEPTH.get(name, len(LAYERS) - 1)

    assert [(own, other) for own in imports for other in imports[own] if depth(other) < depth(own)] == []


def test_no_imports_go_in_a_circle(imports):
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports)


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions count too."""
    paths = {
        ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts): path for path in SOURCE.rglob("*.py")
    }
    graph = {
        module: {
            name
            for node in ast.walk(ast.parse(path.read_text("utf-8")))
            if isinstance(node, ast.ImportFrom)
            for name in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
            if name in paths
        }
        for module, path in paths.items()
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(paths)


def test_the_core_imports_nothing_of_ours_but_errors(imports):
    assert imports["core"] == {"errors"}
