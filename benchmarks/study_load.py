"""Many participants at once, on loopback, with the server killed and restarted midway.

python benchmarks/study_load.py [--participants 300] [--seconds-a-trial 0.25]

Each participant does as the browser does: answers at their own pace, keeps what is not yet acknowledged,
and sends it again until it is. The exit status is 1 if an answer was lost, doubled or changed.
"""

import argparse
import asyncio
import json
import random
import secrets
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

from textveil import study

DEADLINE_SECONDS = 600


class Server:
    def __init__(self, design: Path) -> None:
        self.design, self.port = design, 0

    async def start(self) -> None:
        command = ["-m", "textveil", "study", "serve", str(self.design), "--port", str(self.port)]
        pipes = {"stdout": asyncio.subprocess.PIPE, "stderr": asyncio.subprocess.DEVNULL}
        self.process = await asyncio.create_subprocess_exec(sys.executable, *command, **pipes)
        self.port = int((await self.process.stdout.readline()).rsplit(b":", 1)[1].strip(b"/\r\n"))

    async def kill(self) -> None:
        if self.process.returncode is None:
            self.process.kill()
        await self.process.wait()

    def stored(self) -> Counter:
        query = "SELECT token, step, value, rt_ms FROM answers JOIN participants ON id = participant"
        # Not read-only, as SQLite must roll back the transaction that the kill cut short.
        with closing(sqlite3.connect(self.design.with_suffix(".sqlite"))) as database:
            return Counter(database.execute(query))


class Participant:
    def __init__(self, server: Server) -> None:
        self.server, self.token, self.connection = server, secrets.token_hex(16), None
        self.answers, self.acknowledged, self.steps = [], 0, 0
        self.waits, self.retries = [], 0

    async def call(self, route: str, body: dict | None = None) -> dict:
        """Bare HTTP, because a full client would take more of the processor than the server does."""
        payload = json.dumps(body).encode() if body else b""
        head = (
            f"{'POST' if body else 'GET'} /api/{route} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {self.token}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(payload)}\r\n\r\n"
        )
        while True:
            try:
                start = time.perf_counter()
                self.connection = self.connection or await asyncio.open_connection(
                    "127.0.0.1", self.server.port
                )
                reader, writer = self.connection
                writer.write(head.encode() + payload)
                reply = await reader.readuntil(b"\r\n\r\n")
                content = await reader.readexactly(int(reply.split(b"content-length: ")[1].split()[0]))
            except (OSError, asyncio.IncompleteReadError):
                self.hang_up()
                self.retries += 1
                await asyncio.sleep(random.uniform(0.25, 0.75))
                continue
            if reply.split()[1] != b"200":
                raise RuntimeError(content.decode())
            self.waits.append(time.perf_counter() - start)
            return json.loads(content)

    def hang_up(self) -> None:
        if self.connection:
            self.connection[1].close()
        self.connection = None

    async def take_part(self, pace: float) -> None:
        await self.call("join", {"token": self.token, "consent": True, "prolific_pid": self.token[:24]})
        session = await self.call("session")
        self.steps, sending = len(session["order"]), None
        for step, number in enumerate(session["order"]):
            await asyncio.sleep(pace * random.uniform(0.5, 1.5))
            page = session["pages"][number]
            value = {
                question["id"]: 0 if "options" in question else 30 for question in page.get("questions", [])
            }
            if page.get("kind") == "trial":
                value = random.choice(["share", "dont_share"])
            self.answers.append({"step": step, "value": value, "rt_ms": random.randrange(10**6)})
            if sending is None or sending.done():
                sending = asyncio.create_task(self.send())
        await sending
        self.hang_up()

    async def send(self) -> None:
        while waiting := self.answers[self.acknowledged :][:100]:
            self.acknowledged = (await self.call("answers", {"answers": waiting}))["stored"]


def acknowledged(people: list[Participant]) -> Counter:
    return Counter(
        (person.token, answer["step"], json.dumps(answer["value"]), answer["rt_ms"])
        for person in people
        for answer in person.answers[: person.acknowledged]
    )


async def run(design: Path, count: int, pace: float) -> bool:
    server = Server(design)
    await server.start()
    try:
        people = [Participant(server) for _ in range(count)]
        start = time.perf_counter()
        everyone = asyncio.gather(*(person.take_part(pace) for person in people))
        while not everyone.done() and sum(person.acknowledged for person in people) < count * 117:
            await asyncio.sleep(0.05)
        await server.kill()
        # Checked now, before any retry could repair a loss.
        before = acknowledged(people)
        lost_in_crash = (before - server.stored()).total()
        await server.start()
        await everyone
        seconds = time.perf_counter() - start
        sent, stored = acknowledged(people), server.stored()
    finally:
        await server.kill()
    waits = 1000 * np.concatenate([person.waits for person in people])
    lost, surplus = (sent - stored).total(), (stored - sent).total()
    print(
        f"{count} participants gave {sent.total():,} answers in {seconds:.0f} s, in {len(waits):,} requests"
    )
    print(f"Killed after {before.total():,} acknowledged answers, of which {lost_in_crash} were lost")
    print(f"Requests repeated: {sum(person.retries for person in people):,}")
    print(f"At the end: {stored.total():,} stored, {lost} lost, {surplus} doubled or changed")
    print(f"Wait for a reply: median {np.median(waits):.0f} ms, longest {waits.max():.0f} ms")
    return not (lost_in_crash or lost or surplus) and stored.total() == sum(person.steps for person in people)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--participants", type=int, default=300)
    parser.add_argument("--seconds-a-trial", type=float, default=0.25)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        benchmark = run(
            study.init(Path(folder) / "study.toml"), arguments.participants, arguments.seconds_a_trial
        )
        sys.exit(not asyncio.run(asyncio.wait_for(benchmark, DEADLINE_SECONDS)))
