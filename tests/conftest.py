import base64
import os
import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from textveil.cli.main import run


def missing(reason):
    """Skip for want of something outside the project. In CI that is a failure."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(autouse=True)
def repeatable_keys(request, monkeypatch):
    """Every run still gets a different key, but a statistical test that fails will fail again."""
    source = SimpleNamespace(token_bytes=random.Random(request.node.nodeid).randbytes)
    monkeypatch.setattr("textveil.core.noise.secrets", source)


@pytest.fixture(autouse=True, scope="session")
def state_folder(tmp_path_factory):
    """Keeps the tests' jobs out of the developer's own."""
    os.environ["TEXTVEIL_STATE"] = str(folder := tmp_path_factory.mktemp("state"))
    return folder


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        missing("needs the public data sets in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        missing("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    """Debian's Firefox, through Mozilla's own driver. `firefox.pdf()` prints the page on A4."""
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if not executable:
        missing("needs firefox-esr on PATH")
    from marionette_driver.marionette import Marionette

    folder = tmp_path_factory.mktemp("firefox")

    class Firefox(Marionette):
        def pdf(self):
            paper = {"page": {"width": 21.0, "height": 29.7}, "shrinkToFit": False}
            return base64.b64decode(self.client.request("WebDriver:Print", paper).result["value"])

    driver = Firefox(
        bin=executable, headless=True, port=0, workspace=str(folder), gecko_log=str(folder / "log")
    )
    try:
        driver.start_session({"unhandledPromptBehavior": "ignore"})
        driver.timeout.implicit = 10
        yield driver
    finally:
        driver.cleanup()
        driver.instance = None  # Its profile must be collected before the interpreter shuts down.


@pytest.fixture
def cli(capfd):
    """Run a command line in this process: cli("privatize", path, ...) gives status, out and err."""

    def call(*arguments):
        capfd.readouterr()
        status = run([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
