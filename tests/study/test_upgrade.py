"""Studies that commit 2a61659 began, each with one person finished and one half way. Never edit the files."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
from study.helpers import Visitor

from textveil import study

pytestmark = pytest.mark.filterwarnings("ignore::textveil.TextveilWarning")


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parent / "2a61659", tmp_path / "stored")


@pytest.mark.parametrize("task", ["explanation", "judgement"])
def test_old_columns_keep_their_places_and_values_and_the_study_goes_on(stored, start, task):
    design, before = stored / f"{task}.toml", pl.read_csv(stored / f"{task}.csv", infer_schema=False)
    client = start(design)
    study.export(design, stored / "now.csv")
    assert pl.read_csv(stored / "now.csv", infer_schema=False)[:, : before.width].equals(before)
    half = Visitor(client, prolific_pid="half", session_id="two")
    assert half.session().json()["stored"] == 3
    half.finish()
    assert study.export(design, table="participants")["finished"].to_list() == [True, True]


def test_a_begun_study_keeps_its_yes_or_no_question_and_is_warned_of_it(stored, start):
    design = stored / "explanation.toml"
    client = start(design)
    assert Visitor(client).pages[1]["questions"][0]["options"] == ["No", "Yes"]
    assert set(study.export(design).select("willing", "answer_willing").rows()) == {(0, "No")}
    (caveat,) = client.get("/api/researcher/progress", headers=client.researcher).json()["caveats"]
    assert "Would you answer NO?" in caveat
    assert caveat in study.analyse(design)["notes"]


def test_a_study_that_nobody_has_joined_gets_the_new_question(stored, start):
    with closing(sqlite3.connect(stored / "explanation.sqlite")) as database:
        database.executescript("DELETE FROM answers; DELETE FROM participants")
    pages = Visitor(start(stored / "explanation.toml")).pages
    assert pages[1]["questions"][0]["options"] == ["Answer YES instead", "Answer NO"]
