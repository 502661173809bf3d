import pytest

from textveil.explanation.scenario import shipped_text


@pytest.fixture
def opened(browser, cli, tmp_path):
    page = browser.new_page(viewport={"width": 320, "height": 700})
    requests = []
    page.on("request", lambda request: requests.append(request.url))

    def show(*options):
        path = tmp_path / "notice.html"
        assert cli("explain", *options, "--report", path).status == 0
        page.goto(path.as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
        return page

    yield show
    page.close()


def test_notice_by_keyboard_at_phone_width_and_in_print(opened):
    page = opened("--epsilon", 2, "--people", 1000)
    for count in (18, 82):
        assert page.get_by_role("img", name=f"{count} out of 100", exact=True).locator(".on").count() == count
    assert not page.locator(".plot").is_visible()
    page.emulate_media(media="print")
    assert page.locator(".plot").evaluate("plot => plot.checkVisibility()")
    page.emulate_media(media="screen")
    for _ in range(12):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('details:not([open]) > summary')"):
            page.keyboard.press("Enter")
    assert page.locator("details[open]").count() == page.locator("details").count() == 4
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_words_from_files_stay_text(opened, receipt, audit, tmp_path):
    markup = "<b id=added>bold</b>"
    scenario = tmp_path / "own.toml"
    scenario.write_text(shipped_text("medical").replace("your insurer", markup))
    path = receipt(bounds=(12, 240, None), exposed=[markup])
    page = opened("--receipt", path, "--audit", audit, "--scenario", scenario)
    assert page.locator("#added").count() == 0
    assert markup in page.locator(".facts").inner_text()
    assert "very weak" in page.locator(".warning").inner_text()
    assert page.locator(".icon-array .little").count() == page.locator(".icon-array .most").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
