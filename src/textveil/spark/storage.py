"""Files wherever Spark can reach them: a path, or the URL of a Hadoop file system."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql

_URL = re.compile(r"[A-Za-z][\w+.-]+:/")


class Place:
    """A file or a folder. A name that is no URL is on the driver's own file system."""

    def __init__(self, session: SparkSession, name: str | Path) -> None:
        self._session, self.shown = session, str(name)
        java: Any = session._jvm
        url = str(name) if _URL.match(str(name)) else f"file:{Path(name).resolve()}"
        path = java.org.apache.hadoop.fs.Path(url)
        self._system = path.getFileSystem(session._jsparkSession.sessionState().newHadoopConf())
        self._path = self._system.makeQualified(path)
        self.url: str = self._path.toString()
        self.name: str = self._path.getName()
        self.is_local = self.url.startswith("file:")
        if self.is_local:
            # The usual one writes a hidden checksum beside each file.
            self._system = self._system.getRawFileSystem()

    @property
    def pattern(self) -> str:
        """Spark's readers take a name for a glob."""
        return re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", self.url)

    def inside(self, name: str) -> "Place":
        return Place(self._session, f"{self.url}/{name}")

    def beside(self, name: str) -> "Place":
        return Place(self._session, f"{self.url.rpartition('/')[0]}/{name}")

    def holds(self, other: "Place") -> bool:
        return f"{other.url}/".startswith(f"{self.url}/")

    def exists(self) -> bool:
        return bool(self._system.exists(self._path))

    def make_folder(self) -> bool:
        return bool(self._system.mkdirs(self._path))

    def move_to(self, target: "Place") -> bool:
        return bool(self._system.rename(self._path, target._path))

    def remove(self) -> None:
        self._system.delete(self._path, True)

    def write(self, content: bytes) -> None:
        stream = self._system.create(self._path, True)
        try:
            stream.write(content)
        finally:
            stream.close()

    def data_files(self) -> list[str]:
        """At any depth. Like Spark, it leaves out names that start with a dot or an underscore."""
        reader = self._session.read.format("binaryFile").option("recursiveFileLookup", True)
        return files_of(reader.load(self.pattern))

    def contents(self) -> DataFrame:
        """A row for each file: its `path`, its `content` unless executors can open it, and partitions."""
        files = self._session.read.format("binaryFile").load(self.pattern).drop("modificationTime", "length")
        return files.withColumn("content", sql.lit(None).cast("binary")) if self.is_local else files


def files_of(frame: DataFrame) -> list[str]:
    return sorted(re.sub("^file:/+", "file:/", unquote(url)) for url in frame.inputFiles())


def each_file(batches: Iterable[Any]) -> Iterator[tuple[str, Path, Any]]:
    """On an executor, for `Place.contents`: each file's name, a path that opens it, and its partitions."""
    for batch in batches:
        for row in range(len(batch)):
            url = batch["path"][row].as_py()
            with _opened(url, batch["content"][row].as_buffer()) as path:
                yield url.removeprefix("file:"), path, batch.drop_columns(["path", "content"])[row : row + 1]


@contextmanager
def _opened(url: str, content: Any) -> Iterator[Path]:
    if content is None:
        yield Path(url.removeprefix("file:"))
        return
    with tempfile.NamedTemporaryFile(prefix="textveil-") as scratch:
        scratch.write(content)
        scratch.flush()
        yield Path(scratch.name)
