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


@pytest.fixture
def cli(capfd):
    """Run a command line in this process: cli("privatize", path, ...) gives status, out and err."""

    def call(*arguments):
        capfd.readouterr()
        status = run([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return call
