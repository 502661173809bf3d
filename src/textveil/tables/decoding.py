"""A text file of any encoding as blocks of whole UTF-8 lines."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

import numpy as np
import polars as pl

from textveil.errors import TextveilError
from textveil.plumbing.limits import MAX_ROW_BYTES, too_long
from textveil.tables.table import BATCH_BYTES

UNENDED_LAST_LINE = "Whether the last text is empty, if no line break follows it: it then leaves no row."
# Python's csv module on Windows often ends its rows with \r\r\n.
_LINE = re.compile(r"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)")
_UTF8_LETTER = re.compile(rb"[\xc2-\xc5\xd0\xd1][\x80-\xbf]|[\xe2-\xef\xf0][\x80-\xbf]{2}")
_GUESSABLE = ["utf_16", "utf_32", "cp1252"]
_SIGNATURES = {
    b"PK\x03\x04": "an xlsx workbook or a zip archive",
    b"\x1f\x8b": "compressed with gzip",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file",
    b"PAR1\x15": "a Parquet file",
    b"%PDF-": "a PDF file",
}


class TextSource:
    def __init__(self, stream: IO[bytes], name: str, encoding: str | None, notices: list[str]) -> None:
        self._stream = stream
        self._name = name
        self._notices = notices
        self._encoding = encoding and _known(encoding)
        self._size = stream.seek(0, io.SEEK_END) if stream.seekable() else None
        self._position = 0

    def fraction_read(self) -> float | None:
        return None if self._size is None else min(1.0, self._position / self._size) if self._size else 1.0

    def blocks(self) -> Iterator[bytes]:
        """From the start, without a byte-order mark. Every block ends with a line break."""
        rest = b""
        for index, chunk in enumerate(self._chunks()):
            if index == 0:
                chunk = chunk.removeprefix(codecs.BOM_UTF8)
                if b"\0" in chunk[:4]:
                    raise self._undecodable(1)
            # The last two bytes may be the start of a line break.
            cut = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -2) + 1
            if cut:
                yield b"".join((rest, memoryview(chunk)[:cut]))
                rest = b""
            rest += chunk[cut:]
            if len(rest) > MAX_ROW_BYTES:
                raise too_long(f"{self._name} has a line")
        if rest:
            yield rest + b"\n"

    def _chunks(self) -> Iterator[bytes]:
        if self._stream.seekable():
            self._stream.seek(0)
        self._position = 0
        decoder = None
        line = 1
        while chunk := self._stream.read(BATCH_BYTES):
            if not self._position and not self._encoding:
                self._refuse_binary(chunk)
            self._position += len(chunk)
            # ASCII reads the same in UTF-8 and Windows-1252, so the choice waits for the first other byte.
            if not self._encoding and not chunk.isascii():
                self._encoding = self._guess(chunk, line)
            if self._encoding:
                decoder = decoder or codecs.getincrementaldecoder(self._encoding)()
                chunk = self._recode(decoder, chunk, line)
            line += int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            yield chunk
        if decoder:
            yield self._recode(decoder, b"", line)

    def _recode(self, decoder: codecs.IncrementalDecoder, chunk: bytes, line: int) -> bytes:
        held = decoder.getstate()[0]
        if self._encoding == "utf-8" and not held and _is_whole_utf8(chunk):
            return chunk
        try:
            text = decoder.decode(chunk, final=not chunk)
            if self._encoding != "utf-8":
                return text.encode()
        except UnicodeError as error:
            raise self._undecodable(line + chunk.count(b"\n", 0, getattr(error, "start", 0))) from None
        whole = held + chunk
        return whole[: len(whole) - len(decoder.getstate()[0])]

    def _guess(self, chunk: bytes, line: int) -> str:
        try:
            codecs.utf_8_decode(chunk, "strict", len(chunk) < BATCH_BYTES)
            return "utf-8"
        except UnicodeDecodeError as error:
            line += chunk.count(b"\n", 0, error.start)
        # UTF-8 with one damaged byte is also valid Windows-1252, in which every accent would be garbled.
        if _UTF8_LETTER.search(chunk) and not chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise self._undecodable(line)
        from charset_normalizer import from_bytes

        match = from_bytes(chunk, cp_isolation=_GUESSABLE, preemptive_behaviour=False).best()
        if match is None:
            raise self._undecodable(line)
        if not match.bom:
            self._notices.append(
                f"{self._name} is not UTF-8 and was read as Windows-1252. If that is wrong, give --encoding."
            )
        return match.encoding

    def _refuse_binary(self, start: bytes) -> None:
        for signature, what in _SIGNATURES.items():
            if start.startswith(signature):
                raise TextveilError(f"{self._name} is not a text file: it is {what}.")

    def _undecodable(self, line: int) -> TextveilError:
        return TextveilError(
            f"Line {line} of {self._name} is not valid {(self._encoding or 'utf-8').upper()} text. Save the "
            "file as UTF-8, or name its encoding with --encoding (such as cp1252, cp1251 or utf-16-le)."
        )


def split_lines(block: bytes) -> list[str]:
    """With their line breaks. Unlike str.splitlines, this leaves form feeds and U+2028 inside a line."""
    return _LINE.findall(block.decode())


def _is_whole_utf8(chunk: bytes) -> bool:
    """Several times faster than decoding it."""
    try:
        return chunk.isascii() or not pl.Series([chunk]).cast(pl.String).has_nulls()
    except pl.exceptions.PolarsError:
        return False


def _known(encoding: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
        return codecs.lookup(encoding).name
    except LookupError:
        raise TextveilError(f"There is no encoding {encoding!r}. Try utf-8, cp1252 or utf-16.") from None
