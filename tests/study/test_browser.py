import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from study.helpers import edit, serving, shown_omega

from textveil import study


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 360, "height": 700}, has_touch=True) as context:
        page = context.new_page()
        page.problems = []
        page.on("pageerror", lambda error: page.problems.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        assert page.problems == []


@pytest.fixture
def prolific(design):
    """A stand-in for the completion page, which notes how many trials were stored when it was called."""
    stored = []

    class Completion(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/complete?cc=CODE":
                stored.append(study.export(design).height)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Completion) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.url, server.stored = f"http://127.0.0.1:{server.server_port}/complete?cc=CODE", stored
        edit(design, ('completion_url = ""', f'completion_url = "{server.url}"'))
        yield server
        server.shutdown()


def fill_form(page, text="41"):
    page.wait_for_selector("form")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for question in page.query_selector_all("fieldset"):
        if radio := question.query_selector("label:nth-child(2) input"):
            radio.evaluate("radio => radio.click()")
        else:
            question.query_selector("input, textarea").fill(text)
    page.get_by_role("button", name="Continue").press("Enter")


def statement(page):
    return page.wait_for_function("() => document.querySelector('.statement')?.textContent").json_value()


def answer_trials(page, count, touch=False):
    given = []
    for _ in range(count):
        omega = shown_omega(statement(page))
        response = "share" if omega > 500 else "dont_share"
        if touch:
            page.tap(f"button[value={response}]")
        else:
            page.keyboard.press("ArrowRight" if response == "share" else "ArrowLeft")
        given.append((omega, response))
    return given


def reach_the_trials(page, url):
    page.goto(url)
    page.get_by_role("button", name="I agree").click()
    for _ in range(4):
        fill_form(page)
    answer_trials(page, 4)
    fill_form(page)


def test_one_whole_participant_with_a_reload_in_the_middle(design, prolific, page):
    origins = set()
    page.on("request", lambda request: origins.add(request.url.split("/")[2]))
    with serving(edit(design, ("gap_ms = 250", "gap_ms = 0"))) as server:
        reach_the_trials(page, f"{server.url}?PROLIFIC_PID=person1&STUDY_ID=study1&SESSION_ID=visit1")
        given = answer_trials(page, 110)
        before = statement(page), page.get_attribute("#progress", "value")
        page.reload()
        assert (statement(page), page.get_attribute("#progress", "value")) == before
        page.wait_for_timeout(400)
        given += answer_trials(page, 5, touch=True) + answer_trials(page, 109)
        assert origins == {f"127.0.0.1:{server.port}"}
        given += answer_trials(page, 1)
        page.wait_for_url(prolific.url)

        page.goto(server.researcher)
        expect(page.locator("#summary")).to_contain_text("1 finished, 0 in progress")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download responses").click()
        assert len(download.value.path().read_text().splitlines()) == 226
    trials = study.export(design)
    assert prolific.stored == [225]
    assert trials.select("omega", "response").rows() == given
    assert trials["rt_ms"][110] >= 400
    person = study.export(design, table="participants")
    assert person.select("prolific_pid", "study_id", "session_id", "age", "iuipc").rows() == [
        ("person1", "study1", "visit1", 41, 2)
    ]


def test_trials_go_on_while_the_server_is_down(short_design, prolific, page):
    with serving(short_design) as server:
        reach_the_trials(page, server.url)
        given = answer_trials(page, 2)
    given += answer_trials(page, 3)
    expect(page.locator("#status")).to_contain_text("No connection")
    waiting = statement(page)
    page.goto("about:blank")
    with serving(short_design, server.port):
        page.goto(server.url)
        assert statement(page) == waiting
        page.context.set_offline(True)
        given += answer_trials(page, 4)
        expect(page.get_by_role("heading")).to_have_text("Saving your answers…")
        assert prolific.stored == []
        page.context.set_offline(False)
        page.wait_for_url(prolific.url)
    assert prolific.stored == [9]
    assert study.export(short_design).select("omega", "response").rows() == given


def test_declining_holding_a_key_and_withdrawing(short_design, page):
    with serving(edit(short_design, ('title = "A study', 'title = "<img src=x> A study'))) as server:
        page.goto(server.url)
        expect(page.get_by_role("heading")).to_contain_text("<img src=x>")
        page.get_by_role("button", name="I do not agree").click()
        expect(page.locator("main")).to_contain_text("Nothing was stored")
        assert study.export(short_design, table="participants").is_empty()

        reach_the_trials(page, server.url)
        for _ in range(3):
            statement(page)
            page.keyboard.down("ArrowLeft")
        assert page.get_attribute("#progress", "value") == "10"

        link = page.input_value("#personal-link")
        page.evaluate("localStorage.clear()")
        page.goto("about:blank")
        page.goto(link)
        page.get_by_role("button", name="Withdraw").click()
        expect(page.get_by_role("heading")).to_have_text("You have withdrawn")
        assert study.export(short_design, table="participants").is_empty()
        assert page.evaluate("localStorage.length") == 0


@pytest.mark.parametrize(("task", "forms", "rows"), [("explanation", 5, 1), ("judgement", 6, 4)])
def test_the_other_tasks(tmp_path, page, task, forms, rows):
    design = study.init(tmp_path / "study.toml", task=task)
    with serving(edit(design, ("each = 10", "each = 2")) if task == "judgement" else design) as server:
        page.goto(server.url)
        page.get_by_role("button", name="I agree").click()
        for _ in range(forms):
            fill_form(page)
        expect(page.get_by_role("heading")).to_have_text("Thank you")
    assert study.export(design)["finished"].to_list() == [True] * rows


def test_consenting_in_two_tabs_enrols_one_person_and_locks_nobody_out(short_design, page):
    with serving(short_design) as server:
        tabs = [page, page.context.new_page()]
        for tab in tabs:
            tab.goto(f"{server.url}?PROLIFIC_PID=person1")
            tab.get_by_role("button", name="I agree").wait_for()
        for tab in tabs:
            tab.get_by_role("button", name="I agree").click()
            tab.wait_for_selector("form")
        assert tabs[0].input_value("#personal-link") == tabs[1].input_value("#personal-link")
    assert study.export(short_design, table="participants").height == 1
