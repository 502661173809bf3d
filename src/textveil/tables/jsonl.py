"""Reading JSON Lines."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from textveil.errors import TextveilError
from textveil.plumbing.limits import MAX_DEPTH, MAX_KEYS, TOO_DEEP, check_depth
from textveil.tables.cells import Cell, Literal, number_cell, to_json
from textveil.tables.decoding import TextSource
from textveil.tables.staging import StagedTable
from textveil.tables.table import Options, fold

_BLANK_LINE = "Whether a text is missing, if its row is a blank line and not {}: such a line is left out."
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


class _DuplicateKey(Exception):
    pass


class JsonLinesTable(StagedTable):
    def __init__(self, stream: IO[bytes], name: str, options: Options, scratch: IO[bytes]) -> None:
        super().__init__(name, "jsonl", scratch)
        self._decoder = json.JSONDecoder(
            object_pairs_hook=_object, parse_int=Literal, parse_float=Literal, parse_constant=Literal
        )
        source = TextSource(stream, name, options.encoding, self.notices)
        self.rule = [
            "Each line of the file that is not blank is a row, with the keys that its JSON gives it.",
            source.rule,
        ]
        self._keys, self._count, self._expect = Counter[str](), 0, options.expect
        self._lost_rows = _BLANK_LINE
        self._stage(self._rows(source))
        if not self.columns:
            raise TextveilError(f"{name} is empty: it has no JSON object with a key.")

    def find(self, name: str) -> str:
        """Any row can bring a key, and one must not take the place of all the others'."""
        alike = [key for key in self.columns if fold(key) == fold(name)]
        if len(alike) > 1 and not set(alike) <= set(self._expect):
            keys = " and ".join(f'"{key}"' for key in alike)
            raise TextveilError(f"{self.name} has the keys {keys}. Give them one spelling, or name each.")
        return super().find(name)

    def text_column(self) -> str:
        name = super().text_column()
        if len(self.columns) == 2 and 2 * self._keys[name] < self._count:
            raise TextveilError(f'Few rows of {self.name} have the key "{name}". Choose a key with --column.')
        return name

    def _rows(self, source: TextSource) -> Iterator[dict[str, Cell]]:
        lines = (line for block in source.blocks() for line in block.splitlines())
        for number, line in enumerate(lines, 1):
            # Files joined with cat keep their byte-order marks.
            if text := line.decode().removeprefix("\ufeff").strip():
                row = self._cells(self._parse(text, number))
                self._keys.update(row.keys())
                self._count += 1
                if len(self._keys) > MAX_KEYS:
                    raise self._fault(number, f"goes past the limit of {MAX_KEYS:,} different keys.")
                yield row

    def _cells(self, record: dict[str, Any]) -> dict[str, Cell]:
        return {key: json_cell(value) for key, value in record.items()}

    def _parse(self, line: str, number: int) -> dict[str, Any]:
        try:
            record = self._decoder.decode(line)
            if line.count("[") + line.count("{") > MAX_DEPTH:
                check_depth(record)
            if _SURROGATE.search(line):
                to_json(record).encode()
            if isinstance(record, dict):
                return record
            fault = 'is not a JSON object. Each line must look like {"text": "..."}.'
        except _DuplicateKey:
            fault = "has a duplicate key. Rename or remove one of the two."
        except UnicodeEncodeError:
            fault = "holds half of a character (a lone \\ud800 to \\udfff), which UTF-8 cannot store."
        except RecursionError:
            fault = f"{TOO_DEEP}."
        except json.JSONDecodeError as error:
            fault = f"is not valid JSON at character {error.pos + 1}. Each line must hold one whole object."
        raise self._fault(number, fault)

    def _fault(self, number: int, what: str) -> TextveilError:
        return TextveilError(f"Line {number} of {self.name} {what}")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) != len(pairs):
        raise _DuplicateKey
    return record


def json_cell(value: Any) -> Cell:
    if type(value) is str:
        return Cell("string", value)
    if type(value) is Literal:
        return number_cell(str(value))
    if value is None:
        return Cell("null", None, "null")
    text = to_json(value)
    return Cell("boolean" if isinstance(value, bool) else "nested", text, text)
