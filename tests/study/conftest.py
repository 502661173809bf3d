from contextlib import ExitStack, closing

import pytest
from fastapi.testclient import TestClient
from study.helpers import SHORT, edit

from textveil import study
from textveil.report.notice import render_arm
from textveil.study.running import RunningStudy
from textveil.web.study.app import create_app


@pytest.fixture
def design(tmp_path):
    return study.init(tmp_path / "study.toml")


@pytest.fixture
def short_design(design):
    return edit(design, *SHORT)


@pytest.fixture
def start():
    """Start a study in this process. The client's `researcher` holds the researcher's headers."""
    with ExitStack() as stack:

        def start(study_file):
            running = stack.enter_context(closing(RunningStudy(study_file, render_arm)))
            client = stack.enter_context(TestClient(create_app(running)))
            client.researcher = {"Authorization": f"Bearer {running.researcher_token}"}
            return client

        yield start
