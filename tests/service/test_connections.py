"""A real server on loopback, which may open only 128 files."""

import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection

import pytest

SERVER = """
import resource, sys
from fastapi import Response
from textveil.web import connections, serving

resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
connections.PATIENCE_SECONDS = float(sys.argv[1])
app = serving.guarded_app(max_body_bytes=1000, token="a-token-for-tests-only")
app.get("/health")(lambda: "ok")
app.get("/large")(lambda: Response(bytes(50_000_000)))
serving.run_app(app, port=0, on_ready=lambda url: print(url.rpartition(":")[2], flush=True))
"""
HEALTH = b"GET /health HTTP/1.1\r\nHost: localhost\r\n"
UPLOAD = b"POST /health HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer a-token-for-tests-only\r\n"


@contextmanager
def serving(patience):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SERVER, str(patience)], **pipes) as server:
        try:
            yield "127.0.0.1", int(server.stdout.readline())
        finally:
            server.kill()
        assert server.stderr.read() == ""


@pytest.fixture(scope="module")
def patient():
    with serving(600) as address:
        yield address


def ask(address, method, body=None, **headers):
    connection = HTTPConnection(*address, timeout=60)
    connection.request(method, "/health", body, headers)
    with connection.getresponse() as reply:
        return reply.status, reply.read()


def test_a_connection_that_stalls_is_dropped():
    openings = [b"", HEALTH, HEALTH + b"\r\n" + HEALTH, HEALTH.replace(b"health", b"large") + b"\r\n"]
    with serving(0.3) as address, ExitStack() as stack:
        callers = [stack.enter_context(socket.create_connection(address, 60)) for _ in openings]
        for caller, opening in zip(callers, openings, strict=True):
            caller.sendall(opening)
        answers = [caller.makefile("rb").read() for caller in callers[:3]]
        assert [answer.count(b"200 OK") for answer in answers] == [0, 0, 1]
        # The last has read nothing of its answer while several more timeouts pass.
        callers[3].recv(1)
        for _ in range(4):
            assert stack.enter_context(socket.create_connection(address, 60)).recv(1) == b""
        assert len(callers[3].makefile("rb").read()) < 40_000_000


@pytest.mark.parametrize("opening", [b"", HEALTH, UPLOAD + b"Content-Length: 9\r\n\r\n"])
def test_more_idle_connections_than_files_leave_the_server_answering(patient, opening):
    with ExitStack() as stack:
        for _ in range(400):
            stack.enter_context(socket.create_connection(patient, 60)).sendall(opening)
        assert ask(patient, "GET") == (200, b'"ok"')


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(("token", "status"), [("a-token-for-tests-only", 413), ("wrong", 401)])
def test_a_caller_who_sends_all_before_reading_gets_the_refusal(patient, chunked, token, status):
    body = iter([bytes(1_000_000)] * 20) if chunked else bytes(20_000_000)
    assert ask(patient, "POST", body, Authorization=f"Bearer {token}", Connection="close")[0] == status


def test_a_large_body_is_refused_before_it_is_sent(patient):
    with socket.create_connection(patient, 10) as caller:
        caller.sendall(UPLOAD + b"Content-Length: 999999999\r\nExpect: 100-continue\r\n\r\n")
        assert caller.recv(12) == b"HTTP/1.1 413"


def test_head_is_get_without_the_body(patient):
    assert ask(patient, "HEAD") == (200, b"")
