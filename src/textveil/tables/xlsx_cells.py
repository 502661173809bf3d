"""What a spreadsheet's cell holds, and how its number format shows it."""

import re
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from openpyxl.styles.numbers import is_datetime
from openpyxl.utils.datetime import to_excel

from textveil.tables.cells import Cell, number_cell

MAX_ROWS = 1_048_576
EMPTY = Cell("null", None, "null")
DATE_FORMATS = {
    "date": "yyyy-mm-dd",
    "datetime": "yyyy-mm-dd hh:mm:ss",
    "time": "hh:mm:ss",
    "duration": "[h]:mm:ss",
}
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_CODES = re.compile(
    r"\[(?:\$[^\]]{0,3}(?:-[\w-]{1,12})?|Red|Black|Blue|Green|h+|m+|s+)\]|General|AM/PM|E[+-]", re.IGNORECASE
)
_MAX_UNIT_LETTERS = 3


def read_cell(value: Any, number_format: str | None) -> Cell:
    if value is None or value == "":
        return EMPTY
    if isinstance(value, str):
        return Cell("string", _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value))
    if isinstance(value, bool):
        text = str(value).lower()
        return Cell("boolean", text, text)
    format = _without_text(number_format or "General")
    if isinstance(value, date | time | timedelta):
        return _moment(value, format, is_datetime(number_format) == "date")
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if format and isinstance(value, int) and value >= 0 and (shown := _padded(value, format)) != str(value):
        return Cell("string", shown, None, float(value), format)
    cell = number_cell(repr(value))
    return Cell(cell.kind, cell.text, cell.json, cell.number, format)


def _moment(value: date | time | timedelta, format: str | None, shown_as_date: bool) -> Cell:
    if isinstance(value, datetime) and shown_as_date and value.time() == time():
        value = value.date()
    serial = float(to_excel(value))
    if isinstance(value, timedelta):
        minutes, seconds = divmod(abs(value.total_seconds()), 60)
        text = f"{'-' * (serial < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
        return Cell("string", text.removesuffix(".000"), None, serial, format or DATE_FORMATS["duration"])
    kind = "datetime" if isinstance(value, datetime) else "date" if isinstance(value, date) else "time"
    return Cell(kind, str(value), None, serial, format or DATE_FORMATS[kind])


def _padded(value: int, format: str) -> str:
    """A number under a pattern of zeros, such as a postcode's 00000 or 00000-0000."""
    pattern = re.sub(r'["\\]', "", format)
    if "00" not in pattern or not re.fullmatch(r"[0 ()-]+", pattern):
        return str(value)
    slots = pattern.count("0")
    digits = str(value).zfill(slots)
    extra = len(digits) - slots
    return pattern.replace("0", "{}").format(digits[: extra + 1], *digits[extra + 1 :])


@lru_cache(maxsize=1024)
def _without_text(format: str) -> str | None:
    """The format, unless it spells out more than a unit: words in a format would escape screening."""
    rest = _CODES.sub("", format)
    literals = "".join(re.findall(r'"[^"]*"|\\.', rest))
    codes = re.sub(r'"[^"]*"|\\.|[ymdhsYMDHS0]', "", rest)
    letters = set(filter(str.isalnum, literals + codes))
    return None if format in ("General", "@") or len(letters) > _MAX_UNIT_LETTERS else format
