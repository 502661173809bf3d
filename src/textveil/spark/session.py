"""The Spark session of one command."""

import logging
import os
import secrets
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from textveil.errors import TextveilError

# Each gives way to the user's spark-defaults.conf.
_DEFAULTS = {
    "spark.app.name": "textveil",
    "spark.ui.enabled": "false",
    "spark.log.level": "OFF",
    # Every core has a task of its own.
    "spark.executorEnv.POLARS_MAX_THREADS": "1",
    "spark.executorEnv.TOKENIZERS_PARALLELISM": "false",
    "spark.sql.parquet.compression.codec": "zstd",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
}
_ONE_MACHINE = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


@contextmanager
def open_session(master: str | None) -> Iterator[SparkSession]:
    """The session that is running, or else one that ends with the block. Its jobs end in either case."""
    running = SparkSession.getActiveSession()
    if running and master not in (None, running.sparkContext.master):
        raise TextveilError(f"A Spark session on {running.sparkContext.master} is running. Stop it first.")
    with nullcontext(running) if running else _own_session(master) as session:
        context, tag = session.sparkContext, f"textveil-{secrets.token_hex(4)}"
        context.addJobTag(tag)
        try:
            yield session
        finally:
            with suppress(Py4JError):
                context.cancelJobsWithTag(tag)
                context.removeJobTag(tag)


@contextmanager
def _own_session(master: str | None) -> Iterator[SparkSession]:
    on_interrupt, disabled = signal.getsignal(signal.SIGINT), logging.root.manager.disable
    # pyspark and Py4J log the errors that they also raise, messages and all.
    logging.disable()
    try:
        with _start(master) as session:
            if signal.getsignal(signal.SIGINT) is not on_interrupt:
                # pyspark's handler calls Java in the middle of another call, and so hides the interrupt.
                signal.signal(signal.SIGINT, on_interrupt)
            yield session
    finally:
        logging.disable(disabled)


def _start(master: str | None) -> SparkSession:
    if not os.environ.get("JAVA_HOME") and not shutil.which("java"):
        raise TextveilError("Spark needs Java. Install version 17, or name its folder in JAVA_HOME.")
    try:
        # Starts Java, which reads the user's configuration.
        SparkContext._ensure_initialized(conf=SparkConf().setMaster(master) if master else None)
        conf = SparkConf()
        local = (master or conf.get("spark.master") or "local").startswith("local")
        for name, value in (_DEFAULTS | (_ONE_MACHINE if local else {})).items():
            conf.setIfMissing(name, value)
        if conf.get("spark.app.name") == "pyspark-shell":
            conf.setAppName(_DEFAULTS["spark.app.name"])
        if not sys.stderr.isatty():
            conf.set("spark.ui.showConsoleProgress", "false")
        context = SparkContext(master, conf=conf)
    except (PySparkException, Py4JError):
        raise TextveilError(
            "Spark did not start. Check --master, and that this Spark runs on your version of Java."
        ) from None
    if local and "PYSPARK_PYTHON" not in os.environ:
        # The "python3" on PATH need not be the one that has textveil.
        context.pythonExec = sys.executable
    return SparkSession(context)
