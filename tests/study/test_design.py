import json
import subprocess
import sys
from collections import Counter

import pytest
from study.helpers import Visitor, edit, plain_answer

from textveil import TextveilError, study
from textveil.study.design import read_design
from textveil.study.tasks.acceptance import omega

pytestmark = pytest.mark.filterwarnings("ignore:The wording of")


def test_the_package_is_reachable_after_a_bare_import():
    code = "import sys, textveil; print(textveil.study.analyse.__name__, 'fastapi' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["analyse", "False"]


@pytest.mark.parametrize(
    ("epsilon", "people", "shown"),
    [
        (10, 1_000, "1.04"),
        (5, 1_000, "7.78"),
        (1, 1_000, "582"),
        (2, 10_000, "1,560"),
        (0.01, 10**7, "995,000,000"),
        (1e4, 2, "1"),
    ],
)
def test_omega_is_rounded_down_to_three_figures(epsilon, people, shown):
    assert omega(epsilon, people) == shown


def test_the_default_design_is_the_published_one(design, start):
    client = start(design)
    first, second = Visitor(client), Visitor(client)
    first.finish()
    second.finish()
    trials = study.export(design)
    assert trials.group_by("participant", "people", "epsilon").len()["len"].to_list() == [5] * 90
    assert sorted(trials.group_by("participant", "scenario").len().select("scenario", "len").rows()) == [
        ("medical", 225),
        ("messages", 225),
    ]
    assert trials["omega"][:225].to_list() != trials["omega"][225:].to_list()
    assert [len(page["questions"]) for page in first.pages[:3]] == [10, 6, 6]
    assert [len(page["questions"][0]["options"]) for page in first.pages[:2]] == [7, 5]
    assert sum(page.get("note") == "Practice." for page in first.pages) == 4
    sent = json.dumps([client.get("/api/study").json(), first.session().json()], ensure_ascii=False).lower()
    assert not any(word in sent for word in ("differential", "epsilon", "ε"))


def test_the_options(short_design, start):
    edit(
        short_design,
        ("all_scenarios = false", "all_scenarios = true"),
        ("attention_checks = 0", "attention_checks = 2"),
        ('incentive = ""', 'incentive = "You get £5."'),
        ("short_form = false", "short_form = true"),
    )
    client = start(short_design)
    careful, careless = Visitor(client), Visitor(client)
    careful.finish()
    careless.finish(lambda page: "share" if page.get("kind") == "trial" else plain_answer(page))
    people = study.export(short_design, table="participants")
    assert sorted(people["condition"]) == ["medical+messages", "messages+medical"]
    assert people["failed_checks"].to_list() == [0, 2]
    assert set(Counter(study.export(short_design).select("participant", "scenario").rows()).values()) == {9}
    assert all("£5" in page["note"] for page in careful.pages if "cases, your" in page["text"])
    assert len(careful.pages[0]["questions"]) == 8


def test_scales_are_scored_as_means_with_reversed_items(short_design, start):
    edit(short_design, ('{ subscale = "control", text', '{ reverse = true, subscale = "control", text'))
    points = {f"iuipc_{number}": given - 1 for number, given in enumerate([1, 4, 4, 2, 2, 2, 7, 7, 6, 4], 1)}
    Visitor(start(short_design)).finish(
        lambda page: points if "privacy" in page["title"] else plain_answer(page)
    )
    person = study.export(short_design, table="participants").row(0, named=True)
    scores = ("iuipc", "iuipc_control", "iuipc_awareness", "iuipc_collection", "web_use_skill")
    assert [person[name] for name in scores] == [4.5, 5, 2, 6, 1]
    assert (person["iuipc_1"], person["age"], person["gender"]) == (1, 30, "Woman")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 2", "Upgrade textveil"),
        ("repeats = 5", "repeat = 5", "acceptance.repeat is not a known key"),
        ("repeats = 5", "repeats = 500", "at most 5,000 trials"),
        ("repeats = 5", "repeats = “5”", "not valid TOML"),
        ("[0.01, 0.1,", "[0.1, 0.1,", "epsilons: holds the same value twice"),
        ("[0.01, 0.1,", "[nan, 0.1,", "epsilons.1"),
        ("[1_000, 10_000,", "[1, 10_000,", "people.1"),
        ("of {omega} cases", "of some cases", "must hold {omega}"),
        ('completion_url = ""', 'completion_url = "javascript:alert(1)"', "must start with https://"),
        ('id = "age"', 'id = "participant"', "'participant' is taken"),
        ('id = "age"', 'id = "iuipc_3"', "'iuipc_3' is taken"),
        ('id = "age"', 'id = "=age"', "lower-case letters"),
    ],
)
def test_a_faulty_file_gets_a_message_that_names_the_cause(design, old, new, message):
    with pytest.raises(TextveilError, match=message):
        read_design(edit(design, (old, new)))


def test_a_file_saved_by_notepad_is_the_same_design(design):
    clean = read_design(design)
    design.write_bytes(b"\xef\xbb\xbf" + design.read_bytes().replace(b"\n", b"\r\n"))
    assert read_design(design) == clean


def test_init_never_replaces_a_file(design, cli):
    design.write_text("mine")
    result = cli("study", "init", design)
    assert (result.status, design.read_text()) == (2, "mine")
