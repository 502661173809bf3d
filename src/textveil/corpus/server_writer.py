"""A writer behind an OpenAI-compatible URL. It is sent only words, phrases and drafts from the summary."""

import json
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

from textveil.corpus.model_writer import Brief
from textveil.errors import TextveilError

KEY_VARIABLE = "TEXTVEIL_WRITER_KEY"
_TEXTS_A_REQUEST, _REQUESTS_AT_ONCE = 20, 4
_TIMEOUT_SECONDS, _TRIES, _FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 120.0, 5, 1.0, 60.0
_LONGEST_REPLY_BYTES = 2_000_000
_PASSING = (408, 409, 429, 500, 502, 503, 504)
_ADVICE = {
    400: "Check --model.",
    401: f"Put a valid key in {KEY_VARIABLE}.",
    403: f"Put a valid key in {KEY_VARIABLE}.",
    404: "Check the URL, which usually ends in /v1, and --model.",
    422: "Check --model.",
}
_PROMPT = """\
People wrote many short texts on one subject, in the language with the code "{language}".
Typical words: {words}
Typical phrases: {phrases}
Garbled drafts, put together from such words:
{drafts}

Write {count} different, natural texts that these people might have written, of about {length} words each.
Keep to their subject, voice and words. Use no names, addresses or account numbers.
Reply with one text on each line, and nothing else."""


class _PassingError(Exception):
    """A failure that may be gone at the next try, which the server may ask us to `wait` for."""

    def __init__(self, cause: str, wait: str = "") -> None:
        self.cause, self.wait = cause, float(wait) if wait.isdecimal() else 0


class ServerWriter:
    rounds = 1

    def __init__(self, url: str, model: str | None) -> None:
        try:
            given = httpx.URL(url)
        except httpx.InvalidURL:
            given = httpx.URL()
        if not given.host:
            raise TextveilError("--writer is not a valid URL. It should look like http://localhost:8000/v1")
        path = given.path.rstrip("/").removesuffix("/chat/completions") or "/v1" * (
            "/chat/" not in given.path
        )
        self._url, self._model = given.copy_with(path=f"{path}/chat/completions"), model
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (key.isascii() and key.isprintable()):
            raise TextveilError(f"{KEY_VARIABLE} holds characters that no key has.")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        # A URL can hold a password or name an internal machine, so receipts and messages leave it out.
        self.name = f"{model or 'a model'} on a server"

    def __call__(self, briefs: Sequence[Brief], report: Callable[[float], None]) -> list[list[str]]:
        parts = [
            (group, brief._replace(drafts=brief.drafts[start : start + _TEXTS_A_REQUEST]))
            for group, brief in enumerate(briefs)
            for start in range(0, len(brief.drafts), _TEXTS_A_REQUEST)
        ]
        texts: list[list[str]] = [[] for _ in briefs]
        with httpx.Client(headers=self._headers, timeout=_TIMEOUT_SECONDS) as client:
            pool = ThreadPoolExecutor(_REQUESTS_AT_ONCE)
            try:
                replies = pool.map(lambda part: self._ask(client, part[1]), parts)
                for done, ((group, _), lines) in enumerate(zip(parts, replies, strict=True), 1):
                    texts[group] += lines
                    report(done / len(parts))
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
        return texts

    def surprise(self, texts: Sequence[str]) -> list[float]:
        return [0.0] * len(texts)

    def _ask(self, client: httpx.Client, brief: Brief) -> list[str]:
        prompt = _PROMPT.format(
            language=brief.language,
            words=", ".join(brief.words),
            phrases="; ".join(brief.phrases),
            drafts="\n".join(brief.drafts),
            count=len(brief.drafts),
            length=brief.length,
        )
        body: dict[str, Any] = {"messages": [{"role": "user", "content": prompt}]}
        body |= {"model": self._model} if self._model else {}
        for tries in range(1, _TRIES + 1):
            try:
                return self._post(client, body)[: 2 * len(brief.drafts)]
            except _PassingError as failure:
                cause, pause = failure.cause, max(failure.wait, _FIRST_PAUSE_SECONDS * 2 ** (tries - 1))
            if tries < _TRIES and not client.is_closed:
                time.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
        raise TextveilError(f"The writer's server failed {_TRIES} times in a row. The last time, {cause}.")

    def _post(self, client: httpx.Client, body: dict[str, Any]) -> list[str]:
        content, deadline = b"", time.monotonic() + _TIMEOUT_SECONDS
        try:
            with client.stream("POST", self._url, json=body) as response:
                if (status := response.status_code) in _PASSING:
                    raise _PassingError(
                        f"it answered with status {status}", response.headers.get("retry-after", "")
                    )
                if status != 200:
                    advice = _ADVICE.get(status, "Check the URL.")
                    raise TextveilError(f"The writer's server answered with status {status}. {advice}")
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > _LONGEST_REPLY_BYTES or time.monotonic() > deadline:
                        raise _PassingError("its reply did not end")
        except httpx.TimeoutException:
            raise _PassingError(f"it was silent for {_TIMEOUT_SECONDS:g} seconds") from None
        except httpx.HTTPError as error:
            raise _PassingError(f"it could not be reached ({type(error).__name__})") from None
        try:
            reply = json.loads(content)["choices"][0]["message"]["content"] or ""
            # A reasoning model may put its thoughts first.
            lines = [line for line in reply.rpartition("</think>")[2].splitlines() if line.strip()]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise _PassingError("its reply was not a chat completion") from None
        if not lines:
            raise _PassingError("its reply was empty")
        return lines
