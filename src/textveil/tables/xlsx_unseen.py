"""What a sheet does not show: hidden rows and columns, and formulas that have no saved value."""

from dataclasses import dataclass, field
from typing import IO
from xml.etree.ElementTree import Element

from openpyxl.xml.constants import SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

_COLUMN, _ROW, _FORMULA, _VALUE, _INLINE = (
    f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("col", "row", "f", "v", "is")
)


@dataclass
class Unseen:
    """Rows and columns count from 1."""

    columns: list[range] = field(default_factory=list)
    rows: set[int] = field(default_factory=set)
    unsaved_formula: str | None = None
    """Where the first one is."""


def find_unseen(sheet_xml: IO[bytes]) -> Unseen:
    """openpyxl's streaming reader reports none of these."""
    unseen, number = Unseen(), 0
    for _, element in iterparse(sheet_xml):
        if element.tag == _COLUMN and _is_hidden(element, "width"):
            unseen.columns.append(range(int(element.get("min")), int(element.get("max")) + 1))
        elif element.tag == _ROW:
            number = int(float(element.get("r", number + 1)))
            if _is_hidden(element, "ht"):
                unseen.rows.add(number)
            for cell in filter(_is_unsaved, element):
                unseen.unsaved_formula = f"cell {cell.get('r')}" if cell.get("r") else f"row {number}"
                return unseen
            element.clear()
    return unseen


def _is_hidden(element: Element, size: str) -> bool:
    return element.get("hidden") in ("1", "true") or not float(element.get(size, 1))


def _is_unsaved(cell: Element) -> bool:
    if cell.find(_FORMULA) is None or cell.find(_INLINE) is not None:
        return False
    value = cell.findtext(_VALUE)
    # A formula that gave "" has saved an empty string.
    return value is None or (not value and cell.get("t") != "str")
