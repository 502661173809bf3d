import json

import numpy as np
import polars as pl
import pytest
from study.helpers import Visitor

from textveil import TextveilError, study
from textveil.study.analysis.numbers import decimal_mark, parse_numbers

pytestmark = pytest.mark.filterwarnings("ignore::textveil.TextveilWarning")

HEADER = "participant,scenario,people,epsilon,response\n"


@pytest.fixture(scope="module")
def trials():
    return study.simulate(participants=24, seed=3)


@pytest.fixture(scope="module")
def clean(trials):
    return study.analyse(trials, resamples=100)


def test_from_simulation_to_report_and_advice(cli, tmp_path):
    trials, report, results = (tmp_path / name for name in ("trials.csv", "report.html", "results.json"))
    thresholds = ("--threshold", "1", "--threshold", "medical=2", "--threshold", "medical:1000=4")
    assert (
        cli(
            "study", "simulate", "-o", trials, "--participants", 60, "--sd", 0, "--seed", 1, *thresholds
        ).status
        == 0
    )
    results.write_text(cli("study", "analyse", trials, "--json", "--report", report).out, encoding="utf-8")
    document = json.loads(results.read_text(encoding="utf-8"))
    assert (document["format"], document["synthetic"], document["participants"]) == (1, True, 60)
    found = {(row["scenario"], row["people"]): row["epsilon"] for row in document["thresholds"]}
    assert len(found) == 18
    # The standard errors are under 0.1, so a false alarm is rarer than 1 in 5,000.
    cells = [("medical", 1000), ("medical", 10**5), ("messages", 1000)]
    assert [found[cell] for cell in cells] == pytest.approx([4, 2, 1], abs=0.4)
    page = report.read_text(encoding="utf-8")
    assert page.count("<figure>") == 9
    assert "These participants are synthetic" in page
    advice = cli("advise", "--study", results, "--scenario", "medical", "--people", 100_000, "--json")
    assert json.loads(advice.out)["epsilon"] == found["medical", 10**5]


def test_a_negative_threshold_is_shown_as_zero():
    trials = study.simulate(participants=40, population=study.Population(thresholds=-1.5), seed=0)
    pooled = study.analyse(trials, resamples=100)["thresholds"][0]
    assert (pooled["epsilon"], pooled["low"], pooled["status"]) == (0, 0, "below_range")
    assert pooled["crossing"] < -0.5


def test_personal_thresholds_and_their_correlation():
    switches = {"a": 0, "b": 1.5, "c": 2.5, "d": 9}
    scores = {"a": 7.0, "b": 5.0, "c": 5.5, "d": 2.0}
    rows = [
        (person, "x", people, epsilon, "dont_share" if epsilon > switch * people else "share", scores[person])
        for person, switch in switches.items()
        for people in (1, 2)
        for epsilon in (1, 2, 4, 8)
    ]
    document = study.analyse(pl.DataFrame(rows, schema=[*HEADER.strip().split(","), "iuipc"], orient="row"))
    assert [row["epsilon"] for row in document["participant_thresholds"]] == [0, 0, 1.5, 3, 3, 6, 8, 8]
    assert (document["always_share"], document["never_share"], document["synthetic"]) == (1, 1, False)
    assert document["correlations"]["iuipc"]["r"] == pytest.approx(
        np.corrcoef([0, 2.25, 4.5, 8], list(scores.values()))[0, 1]
    )


@pytest.mark.parametrize("response", ["share", "dont_share"])
def test_a_unanimous_study_still_gives_a_report(cli, tmp_path, trials, response):
    trials.with_columns(response=pl.lit(response), scenario=pl.lit("<b>$x$")).write_csv(
        tmp_path / "trials.csv"
    )
    result = cli(
        "study", "analyse", tmp_path / "trials.csv", "--resamples", 100, "--report", tmp_path / "r.html"
    )
    assert ("≥ 10.00" if response == "share" else "0.00 (0.00 to 0.00)") in result.out
    assert "<b>" not in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_too_fast_participants_are_flagged_and_can_be_left_out(trials):
    rushed = pl.when(participant="synthetic-0002").then(90).otherwise("rt_ms")
    trials = trials.with_columns(rt_ms=rushed)
    kept, dropped = (study.analyse(trials, resamples=0, exclude_flagged=flag) for flag in (False, True))
    assert [(row["participant"], row["too_fast"]) for row in kept["quality"]["flagged"]] == [
        ("synthetic-0002", 225)
    ]
    assert (kept["participants"], dropped["participants"], dropped["trials"]) == (24, 23, 23 * 225)


def test_the_database_and_its_export_give_the_same_results(short_design, start, tmp_path):
    client = start(short_design)
    with pytest.raises(TextveilError, match="Nobody has answered"):
        study.analyse(short_design)
    quitter = Visitor(client)
    quitter.send(quitter.answers()[:-2])
    with pytest.raises(TextveilError, match="--include-unfinished"):
        study.analyse(short_design)
    for number in range(4):
        Visitor(client, prolific_pid=f"pid{number}").finish()
    prolific, trials, people = (tmp_path / f"{name}.csv" for name in ("prolific", "trials", "people"))
    prolific.write_text(
        "Submission id,Participant id,Status,Age,Sex,Country of residence\n"
        "s0,pid0,APPROVED,20,Female,Canada\ns1,pid1,APPROVED,40,Male,Canada\n"
        "s2,pid2,APPROVED,DATA_EXPIRED,DATA_EXPIRED,Austria\ns9,pid9,RETURNED,99,Male,Peru\n"
    )
    study.export(short_design, trials)
    study.export(short_design, people, table="participants")
    direct = study.analyse(short_design.with_suffix(".sqlite"), demographics=prolific)
    exported = study.analyse(trials, demographics=[people, prolific])
    assert direct["participants"] == 4
    assert direct["thresholds"] == exported["thresholds"]
    assert direct["thresholds"][0]["epsilon"] == 1.5
    assert direct["demographics"] == exported["demographics"]
    assert direct["demographics"]["numbers"]["Age"] == {
        "mean": 30,
        "median": 30,
        "sd": pytest.approx(200**0.5),
        "count": 2,
    }
    assert direct["demographics"]["choices"]["Country of residence"]["answers"][0] == {
        "answer": "Canada",
        "count": 2,
    }
    assert (
        direct["notes"] == exported["notes"] and "iuipc and web_use_skill is a stand-in" in direct["notes"][1]
    )
    assert "pid0" not in json.dumps(direct) + trials.read_text()
    assert study.analyse(short_design, include_unfinished=True)["participants"] == 5
    with pytest.raises(TextveilError, match="participants table first"):
        study.analyse(trials, demographics=prolific)


def test_a_file_from_a_german_spreadsheet_gives_the_same_thresholds(trials, clean, tmp_path):
    saved = trials.with_columns(
        pl.col("people", "rt_ms").map_elements(lambda count: f"{count:,}".replace(",", "."), pl.String),
        pl.col("response").replace({"share": "Share ", "dont_share": "Don’t share"}),
    ).rename({"epsilon": "Epsilon", "rt_ms": "RT ms"})
    saved.write_csv(
        tmp_path / "trials.csv", separator=";", decimal_comma=True, include_bom=True, line_terminator="\r\n"
    )
    assert study.analyse(tmp_path / "trials.csv", resamples=100) == clean


def test_a_folder_of_psychopy_files_gives_the_same_thresholds(trials, clean, tmp_path):
    for (person,), own in trials.partition_by("participant", as_dict=True).items():
        keys = pl.col("response").replace({"share": "right", "dont_share": "left"}).alias("choice.keys")
        rows = own.select(
            "scenario", keys, (pl.col("rt_ms") / 1000).alias("choice.rt"), n="people", eps="epsilon"
        )
        pl.concat([pl.DataFrame({"choice.keys": ["space"]}), rows], how="diagonal").write_csv(
            tmp_path / f"{person}.csv"
        )
    columns = {"people": "n", "epsilon": "eps", "response": "choice.keys", "rt_ms": "choice.rt"}
    found = study.analyse(
        tmp_path, layout=study.Layout(columns=columns, share="right", dont_share="left"), resamples=100
    )
    assert (found["thresholds"], found["median_rt_ms"]) == (clean["thresholds"], clean["median_rt_ms"])


def refusals(document):
    return round(sum(rate["dont_share"] * rate["trials"] for rate in document["thresholds"][0]["rates"]))


def test_a_real_pavlovia_export(shared_data, cli):
    path = shared_data / "pavlovia_export" / "participant.csv"
    mapping = (
        "--column response=Partz_no_partm.keys --column rt_ms=Partz_no_partm.rt --share z --dont-share m "
        "--column epsilon=security_1_7.keys --column scenario=group --set people=1000"
    )
    document = json.loads(cli("study", "analyse", path, "--json", *mapping.split()).out)
    raw = pl.read_csv(path, infer_schema=False)
    assert (document["trials"], refusals(document)) == (96, (raw["Partz_no_partm.keys"] == "m").sum())
    assert document["median_rt_ms"] == pytest.approx(1000 * raw["Partz_no_partm.rt"].cast(float).median())


def test_a_real_jspsych_export(shared_data):
    columns = {
        "participant": "participant_id",
        "scenario": "match_type",
        "epsilon": "block",
        "response": "key_press",
        "rt_ms": "rt",
    }
    layout = study.Layout(
        columns=columns, constants={"people": 1000}, where={"phase": "test"}, share="76", dont_share="65"
    )
    document = study.analyse(shared_data / "jspsych_export" / "participant.csv", layout=layout)
    assert (document["trials"], refusals(document)) == (500, 250)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,x,1000,1,share\na,x,1000,2,perhaps", 'data row 2: response must be "share" or "dont_share"'),
        ("a,x,1000,1,share\na,x,1000,-2,share", "data row 2: epsilon must be"),
        ("a,x,1000,1,share\na,x,1000,,share", "data row 2: epsilon must be"),
        ("a,x,1000,1,share\na,x,1000,inf,share", "data row 2: epsilon must be"),
        ("a,x,10.000,1,share", "data row 1: people must be a whole number"),
        ("a,x,1000,1,share\n,x,1000,2,share", "data row 2: participant must be filled in"),
        ("a,x,1000,1,share\nb,x,1000,1,dont_share", "same ε"),
        ("a,x,1000,1,share\na,\x1b[32mx,1000,2,share", "data row 2: scenario must be .* no control"),
        ("a,x,1000,1,", "No row has both"),
        ("", "No row has both"),
        pytest.param(
            "\n".join(f"a,x,1000,{level},share" for level in range(501)), "The limit is 500", id="levels"
        ),
    ],
)
def test_faulty_trials_get_a_message_that_names_the_cause(tmp_path, rows, message):
    (tmp_path / "trials.csv").write_text(HEADER + rows)
    with pytest.raises(TextveilError, match=message):
        study.analyse(tmp_path / "trials.csv")


@pytest.mark.parametrize(
    ("cells", "whole", "numbers"),
    [
        (["1,000", "10 000", "1e5", "1'000'000", "1000.0"], True, [1e3, 1e4, 1e5, 1e6, 1e3]),
        (["1.000", "1.000.000"], True, [1e3, 1e6]),
        (["1.000", "5"], True, [None, 5]),
        (["0,5", "1,234", "1.234,5", "1.234"], False, [0.5, 1.234, 1234.5, 1234]),
        (["1,234", "7", "1.234"], False, [None, 7, 1.234]),
        (["1,234", "0.5", "1,234.5", "1.234"], False, [1234, 0.5, 1234.5, 1.234]),
    ],
)
def test_numbers_are_read_as_typed_and_never_guessed(cells, whole, numbers):
    assert parse_numbers(pl.Series(cells), decimal_mark([pl.Series(cells)]), whole=whole).to_list() == numbers


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--precision 0", "precision"),
        ("--precision 0.2 --threshold 40", "cannot measure a threshold of 40"),
        ("--precision 0.2 --threshold dental=1", "names no cell"),
        ("--precision 0.2 --threshold 7 --slope 9 --sd 0.1", "cannot measure a threshold of 7"),
        ("--precision 0.2 --slope 0", "slope"),
        ("-o never.csv --participants 1e9", "from 1 to 22,222"),
        ("", "Give -o FILE"),
    ],
)
def test_simulate_refuses_what_it_cannot_do(cli, options, message):
    result = cli("study", "simulate", *options.split())
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_folder_of_jspsych_json_gives_the_same_thresholds(trials, clean, tmp_path, wrapped):
    for (person,), own in trials.partition_by("participant", as_dict=True).items():
        rows = [{"response": {"Q0": "\ud83d"}, "rt": None}, *own.rename({"rt_ms": "rt"}).to_dicts()]
        (tmp_path / f"{person}.json").write_text(json.dumps({"trials": rows} if wrapped else rows))
    layout = study.Layout(columns={"epsilon": "epsilon", "rt_ms": "rt"})
    assert study.analyse(tmp_path, layout=layout, resamples=100) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"{}\n{}", "--format jsonl"),
        (b"[1]", "an object for each"),
        (b"[]", "an object"),
        (b'["\xe9"]', "UTF-8"),
    ],
)
def test_json_that_holds_no_trials_is_refused(tmp_path, content, message):
    (tmp_path / "data.json").write_bytes(content)
    with pytest.raises(TextveilError, match=message):
        study.analyse(tmp_path / "data.json")


@pytest.mark.parametrize(("height", "mean"), [("1,75", 1127), ("1.75", 1.127), ("175", None)])
def test_a_demographic_like_1_054_is_read_by_the_files_decimal_mark_or_not_at_all(tmp_path, height, mean):
    trials, people = tmp_path / "trials.csv", tmp_path / "people.csv"
    trials.write_text(HEADER + "a,x,1000,1,share\nb,x,1000,2,dont_share")
    people.write_text(f"participant;Time taken;Height;Illness\na;1.054;{height};None\nb;1.200;{height};None")
    document = study.analyse(trials, demographics=people, resamples=0)
    found = document["demographics"]
    assert found["numbers"].get("Time taken", {}).get("mean") == mean
    assert any("Time taken" in note for note in document["notes"]) == (mean is None)
    assert found["choices"] == {
        "Illness": {"answers": [{"answer": "None", "count": 2}], "others": 0, "count": 2}
    }


def test_an_interval_that_reaches_the_largest_epsilon_has_no_upper_end(cli, tmp_path):
    # Three people in five accept every ε, so most resamples put the threshold beyond the largest.
    rows = [
        f"{person},x,1000,{level},{'dont_share' if person < 2 and level > 1 else 'share'}"
        for person in range(5)
        for level in (1, 2, 3)
    ]
    trials = tmp_path / "trials.csv"
    trials.write_text(HEADER + "\n".join(rows))
    pooled = study.analyse(trials, resamples=200)["thresholds"][0]
    assert 1.5 <= pooled["low"] < 3 and pooled["high"] is None
    printed = cli("study", "analyse", trials, "--resamples", 200, "--report", tmp_path / "report.html").out
    assert f"({pooled['low']:.2f} or more)" in printed


def test_a_threshold_between_two_tested_values_is_reported_as_bracketed(cli, tmp_path):
    rows = [
        f"{person},x,1000,{level},{'dont_share' if level == 8 or (level, person) == (2, 0) else 'share'}"
        for person in range(25)
        for level in (0.5, 1, 2, 8)
    ]
    trials, report = tmp_path / "trials.csv", tmp_path / "report.html"
    trials.write_text(HEADER + "\n".join(rows))
    document = study.analyse(trials, resamples=200)
    pooled = document["thresholds"][0]
    assert [pooled[key] for key in ("status", "bracket", "low", "high")] == ["bracketed", [2, 8], 2, 8]
    assert pooled["epsilon"] == pytest.approx(2 + 6 * 0.46 / 0.96)
    assert "test values between 2 and 8" in document["notes"][0]
    printed = cli("study", "analyse", trials, "--resamples", 0, "--report", report).out
    assert "between 2 and 8, bracketed" in printed
    assert "between 2 and 8, bracketed" in report.read_text(encoding="utf-8")


def test_people_who_withdrew_or_were_not_accepted_on_prolific_count_in_no_result(trials, tmp_path):
    people = trials["participant"].unique().sort().to_list()
    marks = ["RETURNED,30", "Returned ,30", "APPROVED,CONSENT_REVOKED", "TIMED-OUT,30", "RETURNED,30"]
    rows = [f"{person},{mark}" for person, mark in zip(people, marks + ["APPROVED,30"] * 19, strict=True)]
    prolific = tmp_path / "prolific.csv"
    prolific.write_text("\n".join(["Participant id,Status,Age", f"{people[4]},APPROVED,30", *rows]))
    found = study.analyse(trials, demographics=prolific, resamples=100)
    stayed = study.analyse(trials.filter(pl.col("participant").is_in(people[4:])), resamples=100)
    assert (found["participants"], found["thresholds"]) == (20, stayed["thresholds"])
    assert "RETURNED or CONSENT_REVOKED: 3" in found["notes"][0]
    assert "SCREENED OUT: 1. To count someone" in found["notes"][1]


@pytest.fixture
def sessions(tmp_path):
    for person in "abc":
        rows = [f"{person},x,1000,{level},{'share' if level < 3 else 'dont_share'}," for level in range(1, 6)]
        (tmp_path / f"{person}.csv").write_text(HEADER.replace("\n", ",\n") + "\n".join(rows) + "\n")
    return tmp_path


@pytest.mark.parametrize(
    "content",
    [
        "",
        "\ufeff\r\n",
        HEADER,
        "consent.keys,consent.rt,participant,date,\nspace,1.2,d,2024-01-05,\n",
        "participant,scenario,people,epsilon\nd,x,1000,1\n",
        "participant,epsilon,response\nd,1,None\n",
        HEADER + "d,x,1000,1,share\nd,x,10",
    ],
)
def test_an_aborted_file_is_skipped_with_a_note(sessions, content):
    whole = study.analyse(sessions, resamples=0)
    (sessions / "aborted.csv").write_text(content, encoding="utf-8")
    found = study.analyse(sessions, resamples=0)
    assert found["thresholds"] == whole["thresholds"]
    assert [note for note in found["notes"] if note not in whole["notes"]] == [found["notes"][0]]
    assert "aborted.csv" in found["notes"][0]


def test_a_faulty_whole_session_still_stops_the_analysis(sessions):
    (sessions / "d.csv").write_text(HEADER + "d,x,1000,1,share\n")
    assert "fewer trials than the usual 5: 1" in study.analyse(sessions, resamples=0)["notes"][0]
    with pytest.raises(TextveilError, match="--column response=NAME"):
        study.analyse(sessions, layout=study.Layout(columns={"response": "choice.keys"}))
    for faulty in ("d,x,1000,1,perhaps\n", "d,x,1000,1,share\n" * 4 + "d,x,1000\n"):
        (sessions / "d.csv").write_text(HEADER + faulty)
        with pytest.raises(TextveilError, match=r"d\.csv"):
            study.analyse(sessions)


@pytest.mark.parametrize(
    ("content", "is_replaced"),
    [
        (HEADER + "a,x,1000,1,share\n", False),
        ("participant,synthetic\na,true\nb,false\n", False),
        ("participant,synthetic\na,true\nb,\n", False),
        ("Teilnehmer;Größe\na;1\n", False),
        ("participant,synthetic\na,true\n", True),
    ],
)
def test_simulated_trials_replace_only_simulated_trials(cli, tmp_path, content, is_replaced):
    target = tmp_path / "trials [1].csv"
    target.write_bytes(content.encode("cp1252"))
    result = cli("study", "simulate", "-o", target, "--participants", 2)
    assert (result.status == 0, target.read_bytes() != content.encode("cp1252")) == (is_replaced, is_replaced)
    assert is_replaced or "may hold real answers" in result.err
