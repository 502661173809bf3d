"""Documents as a table of one column, with a document a row."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from textveil.errors import TextveilError
from textveil.plumbing.limits import MAX_ROW_BYTES, MEGABYTE, too_long
from textveil.plumbing.progress import progress
from textveil.tables.cells import Cell
from textveil.tables.documents import Document
from textveil.tables.formats import DOCUMENT_SUFFIXES
from textveil.tables.staging import StagedTable
from textveil.tables.table import Options, cannot_read

_SUFFIXES = (".txt", ".text", *DOCUMENT_SUFFIXES)
_SYSTEM_FILES = (".", "~$", "Thumbs.db", "desktop.ini", "__MACOSX")
_MAX_FILE_MB = 200
_SHOWN = 20


class DocumentTable(StagedTable):
    """Every document is read before the first batch, so that one message can name all that cannot be."""

    def __init__(self, source: Path | IO[bytes], name: str, options: Options, scratch: IO[bytes]) -> None:
        """`source` is a folder, or one open document."""
        super().__init__(name, "document", scratch)
        self.columns, self._encoding = ["text"], options.encoding
        self.rule = ["Each document is one row and one text. Its name and metadata were left out."]
        if isinstance(source, Path):
            self.exposed.append("The rows are in the alphabetical order of their files' names.")
            self.sources = self._files(source)
            self._stage(self._rows())
        else:
            self.sources = [Path(name)]
            self._stage(iter([self._row(source, name)]))

    def _files(self, folder: Path) -> list[Path]:
        def fail(error: OSError) -> None:
            raise cannot_read(error.filename, error) from None

        files, skipped = [], []
        for parent, folders, names in os.walk(folder, onerror=fail):
            skipped += [Path(parent, name) for name in folders + names if name.startswith(_SYSTEM_FILES)]
            folders[:] = [name for name in folders if not name.startswith(_SYSTEM_FILES)]
            links = [name for name in folders if Path(parent, name).is_symlink()]
            files += [Path(parent, name) for name in names + links if not name.startswith(_SYSTEM_FILES)]
        if skipped:
            self.notices.append(
                f"Hidden and system files were left out: {_some(sorted(map(str, skipped)), ', ')}."
            )
        if not any(file.suffix.lower() in _SUFFIXES for file in files):
            raise TextveilError(
                f"The folder {folder} holds no documents ({', '.join(_SUFFIXES)}). For a table, name its "
                "file. A folder of tables needs --engine spark."
            )
        return sorted(files, key=lambda file: file.parts)

    def _rows(self) -> Iterator[dict[str, Cell]]:
        faults = []
        with progress("Reading", len(self.sources)) as report:
            for done, file in enumerate(self.sources, 1):
                try:
                    if file.suffix.lower() not in _SUFFIXES or not file.is_file():
                        raise TextveilError(
                            f"{file} is not a document that is read ({', '.join(_SUFFIXES)})."
                        )
                    with file.open("rb") as stream:
                        yield self._row(stream, str(file))
                except OSError as error:
                    faults.append(f"Cannot read {file}: {error.strerror}.")
                except TextveilError as error:
                    faults.append(str(error))
                report(done)
        if (more := len(self.notices) - _SHOWN) > 0:
            self.notices[_SHOWN:] = [f"{more:,} more notes on files are not shown."]
        if faults:
            listed = _some(list(dict.fromkeys(faults)), "\n  ")
            raise TextveilError(
                f"{len(faults):,} of the {len(self.sources):,} files in {self.name} cannot be read. Mend or "
                f"move {'them' if len(faults) > 1 else 'it'}, and run again.\n  {listed}"
            )

    def _row(self, stream: IO[bytes], name: str) -> dict[str, Cell]:
        if stream.seekable():
            if stream.seek(0, os.SEEK_END) > _MAX_FILE_MB * MEGABYTE:
                raise TextveilError(f"{name} is larger than the limit of {_MAX_FILE_MB} MB for a document.")
            stream.seek(0)
        text = Document(stream, name, self._encoding, self.notices).text(Path(name).suffix.lower())
        if len(text) > MAX_ROW_BYTES:
            raise too_long(f"{name} has a text")
        return {"text": Cell("string", text)}


def _some(items: list[str], separator: str) -> str:
    return separator.join(items[:_SHOWN] + [f"and {len(items) - _SHOWN:,} more"] * (len(items) > _SHOWN))
