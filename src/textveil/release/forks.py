"""Polars' threads do not survive a fork, and a forked process would wait for them for ever."""

import os
import threading
from functools import cache

import polars as pl

from textveil.errors import TextveilError

_PATIENCE_SECONDS = 15


def refuse_broken_fork() -> None:
    if not _polars_answers(os.getpid()):
        raise TextveilError(
            "Polars does not answer, as happens in a process that was forked after Polars or textveil had "
            'run. Start worker processes with the "spawn" method.'
        )


@cache
def _polars_answers(process: int) -> bool:
    probe = threading.Thread(target=lambda: pl.Series(["a", "b"]).str.contains("[^a]"), daemon=True)
    probe.start()
    probe.join(_PATIENCE_SECONDS)
    return not probe.is_alive()
