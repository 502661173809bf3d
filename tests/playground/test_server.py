import gc
import json
import logging
import signal
import subprocess
import sys

import httpx
import pytest

from textveil.release.run import Run
from textveil.web.serving import LOOPBACK, is_loopback, listen

SECRET = "xylophagous"
FAULTY = [
    ({"text": SECRET}, 422),
    ({"text": [SECRET], "epsilon": 1}, 422),
    ({"text": "a", "epsilon": SECRET}, 422),
    ({"text": "a", "epsilon": 1, "allocate": SECRET}, 422),
    ({"text": f"{SECRET} \ud800", "epsilon": 1}, 400),
    ({"text": SECRET, "epsilon": 1e9}, 400),
    ({"text": f"{SECRET} " * 200, "epsilon": 1}, 400),
    ({"text": f"{SECRET} " * 5000, "epsilon": 1}, 413),
]


def post(client, body):
    return client.post(
        "/playground/trial", content=json.dumps(body), headers={"Content-Type": "application/json"}
    )


@pytest.mark.parametrize(("body", "status"), FAULTY)
def test_a_refusal_never_echoes_the_text(client, body, status):
    reply = post(client, body)
    assert reply.status_code == status
    assert SECRET not in reply.text


@pytest.mark.parametrize("text", ["😀" * 2000, "!" * 2000, "a", "a\x00b\r\nשלום"])
def test_unusual_texts_within_the_limit(client, text):
    reply = post(client, {"text": text, "epsilon": 32, "allocate": "protect"})
    assert (reply.status_code, reply.headers["cache-control"]) == (200, "no-store")


def test_no_key_outlives_its_request(client):
    assert post(client, {"text": SECRET, "epsilon": 1}).json()["epsilon_per_text"] == 1
    gc.collect()
    assert not [found for found in gc.get_objects() if type(found) is Run and found.lexicon.words[0] == "."]


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *((host, 200) for host in ("LOCALHOST", "127.0.0.1:8000", "[::1]:80", "[::1]", "demo.example:443")),
        *((host, 421) for host in ("other.example", "localhost.example", "127.0.0.1.example:8000", "")),
    ],
)
def test_only_known_host_names_are_answered(client, host, status):
    assert client.get("/", headers={"Host": host}).status_code == status


def test_loopback_is_told_from_the_rest():
    assert [is_loopback(host) for host in ("localhost", "::1", "0.0.0.0", "demo.example")] == [1, 1, 0, 0]


@pytest.fixture
def vectors(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTVEIL_CACHE", str(tmp_path / "cache"))
    words = ["the", "cat", "dog", "sat", "ran", "someone", "something", "."]
    path = tmp_path / "vectors.txt"
    path.write_text("".join(f"{word} {place} {place % 3}\n" for place, word in enumerate(words)))
    return path


def test_the_command_neither_prints_nor_stores_a_text(vectors, tmp_path):
    command = [sys.executable, "-m", "textveil", "serve", "--port", "0", "--vectors", vectors]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            assert server.stdout.readline() == f"Service: {url}v1/privatize\n"
            stored = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert SECRET in post(client, {"text": f"{SECRET} " * 12, "epsilon": 1}).text
                assert [post(client, body).status_code for body, _ in FAULTY] == [code for _, code in FAULTY]
        finally:
            server.send_signal(signal.SIGINT)
        out, err = server.communicate(timeout=60)
    assert (server.returncode, out) == (0, "")
    assert err.endswith("Press Ctrl+C to stop.\n")
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")} == stored


def test_serving_leaves_the_programs_log_handlers_open(cli, vectors):
    handler, closed = logging.Handler(), []
    handler.close = lambda: closed.append(True)
    with listen(LOOPBACK, 0) as taken:
        assert "in use" in cli("serve", "--vectors", vectors, "--port", taken.getsockname()[1]).err
    assert not closed


def test_a_port_in_use_is_named(cli, vectors):
    with listen(LOOPBACK, 0) as taken:
        result = cli("serve", "--vectors", vectors, "--port", taken.getsockname()[1])
    assert result.status == 2
    assert "in use" in result.err
