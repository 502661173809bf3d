"""What was released keeps working, and what it stored opens whole. Never edit the stored files."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from released.record import COMMANDS
from released.surface import key_paths, surface

from textveil import Receipt

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.txt"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request, tmp_path, monkeypatch):
    """Moves into a copy of one release's files, and reads its JSON documents by name."""
    monkeypatch.chdir(shutil.copytree(request.param, tmp_path / "stored"))
    return lambda name: json.loads(Path(f"{name}.json").read_text("utf-8"))


def answer(cli, command):
    done = cli(*command.split(), "--json")
    assert done.status == 0, done.err
    return json.loads(done.out)


def test_every_name_argument_flag_and_route_is_still_there(stored):
    released = Path("surface.txt").read_text("utf-8").splitlines()
    assert sorted(set(released) - set(surface())) == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_json_key_is_still_there(stored, cli, name):
    assert sorted(set(key_paths(stored(name))) - set(key_paths(answer(cli, COMMANDS[name])))) == []


def test_a_receipt_opens_whole(stored):
    assert Receipt.load("private.csv.receipt.json").to_dict() == stored("private.csv.receipt")


def test_a_ledger_keeps_its_totals(stored, cli):
    before, now = stored("ledger"), answer(cli, COMMANDS["ledger"])
    assert (now["by"], now["runs"]) == (before["by"], before["runs"])
    # Spellings that come to count as one person add up.
    assert now["totals"]["Straße"] in (before["totals"]["Straße"], 2 * before["totals"]["Straße"])


def test_a_study_database_keeps_every_answer(stored, cli):
    assert cli("study", "export", "study.toml", "-o", "again.csv").status == 0
    before = pl.read_csv("trials.csv", infer_schema=False)
    assert pl.read_csv("again.csv", infer_schema=False).select(before.columns).equals(before)


@pytest.mark.parametrize(
    "command",
    [
        "audit reviews.csv private.csv --only nearest --no-neural --threat threat.toml",
        "explain --epsilon 1 --scenario scenario.toml",
        "advise --study study-analyse.json --people 1000",
    ],
)
def test_stored_settings_and_results_are_still_taken(stored, cli, command):
    assert answer(cli, command)
