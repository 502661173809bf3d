"""Which row is the header. It is published in the clear, so a row is believed only on evidence."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from textveil.errors import TextveilError
from textveil.plumbing.limits import MAX_COLUMNS, too_wide
from textveil.tables.table import Options, find_named, fold

SAMPLE_ROWS = 100
_MAX_TITLE_ROWS = 30
_MAX_NAME_WORDS = 5
_MAX_NAME_LENGTH = 80

_QUANTITY = re.compile(r"[-+(#$€£]?\s?\.?\d[\d\s.,:/()+\-TZeE]*(?:%|[$€£]|[AP]M)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_CONTACT = re.compile(r"\S@\S+\.\w|://|www\.|\d(?:[ ().-]{0,2}\d){6}")
_SENTENCE_END = re.compile(r"\s\S*(?:[!?。！？]|\w{4}\.)$|[。！]")
_MISSING = frozenset({"", "na", "n/a", "nan", "null", "none", "-", "?", ".", "#n/a", "unknown", "missing"})
_COLUMN_WORDS = frozenset(
    """abstract address age answer answers author body category city class comment comments complaint
    content country created customer date description doc docid document documents email feedback first free
    gender hypothesis id idx index input item key label language last message messages name note notes
    number output paragraph participant passage patient person phone post postcode premise product prompt
    qid queries query question rating remarks response responses review reviews score sentence sentences
    sentiment source speaker status subject summary target text texts ticket time timestamp title topic
    transcript tweet tweets type user username utterance value word words zip
    beschreibung bewertung commentaire comentario kommentar nom nombre tekst testo texte texto""".split()  # noqa: SIM905
)


class Row(NamedTuple):
    """A row that is not blank, with its first and last line. In a sheet both are the row's number."""

    line: int
    last_line: int
    cells: list[str]

    @property
    def extent(self) -> int:
        return max((index + 1 for index, cell in enumerate(self.cells) if cell.strip()), default=0)


def locate(rows: Sequence[Row], expect: Sequence[str], header_row: int | None) -> int:
    """The index of the likeliest header: the first row, unless the rows above a better one are a title."""
    if header_row is not None:
        return next((index for index, row in enumerate(rows) if row.line >= header_row), 0)
    for index, row in enumerate(rows[1:_MAX_TITLE_ROWS], 1):
        above = [title for title in rows[:index] if not _is_comment(title, expect)]
        below = rows[index + 1 :]
        narrower = all(_filled(title) < _filled(row) and _filled(title) <= 2 for title in above)
        apart = row.line > rows[index - 1].last_line + 1
        if any(_filled(title) > 1 and doubt(title, rows[index:], expect) is None for title in above):
            # Something above could be the header itself, such as "Author,Finance".
            if not (narrower and apart):
                break
        elif not (narrower or (has_expected(row, expect) and (apart or all(_filled(t) == 1 for t in above)))):
            continue
        if any(has_expected(title, expect) for title in rows[:index]):
            tabular = narrower and _heads_quantities(row, below) and row.extent > 1
            convincing = tabular and has_expected(row, expect)
        else:
            convincing = has_expected(row, expect) or not above or _looks_tabular(row, below)
        if convincing and doubt(row, below, expect) is None:
            return index
    return 0


def has_expected(row: Row, expect: Sequence[str]) -> bool:
    return not set(map(fold, expect)).isdisjoint(fold(cell) for cell in row.cells if cell.strip())


def doubt(row: Row, below: Sequence[Row], expect: Sequence[str]) -> str | None:
    """Why the row may be data, or None."""
    expected = set(map(fold, expect))
    below = [other for other in below if other.cells != row.cells]
    named = has_expected(row, expect)
    typed = _heads_quantities(row, below)
    believed = typed
    for index, cell in enumerate(row.cells):
        if not (cell := cell.strip()):
            continue
        asked_for = fold(cell) in expected
        if not asked_for and (what := _kind_of_data(cell)) and not (named and _YEAR.fullmatch(cell)):
            return f"column {index + 1} holds {what}"
        familiar = asked_for or _is_column_word(cell)
        if _shape(cell) not in map(_shape, _values(below, index)):
            believed = believed or familiar
        elif not typed and not (asked_for and len(row.cells) == 1):
            return f"column {index + 1} holds a value like those below it"
        elif asked_for:
            believed = True
    if _filled(row) == 1 and not named and fold("".join(row.cells)) not in _COLUMN_WORDS:
        # A lone column is privatised whatever its name, so no later check would catch this row.
        return "it is neither the column asked for nor a usual column name"
    return None if believed else "nothing sets it apart from the rows below"


def column_names(rows: Sequence[Row], index: int, options: Options, name: str, unit: str) -> dict[int, str]:
    """Check the header, and give each column's name by its position. Other positions must stay empty."""
    row, below, expect, header_row = rows[index], rows[index + 1 :], options.expect, options.header_row
    where = f"{unit.capitalize()} {header_row or row.line} of {name}"
    if len(row.cells) > MAX_COLUMNS:
        raise too_wide(name)
    if not row.extent or header_row not in (None, row.line):
        raise TextveilError(f"{where} holds no column names. Check --header-row.")
    if header_row is None and (reason := doubt(row, below, expect)):
        raise TextveilError(
            f"{where} may be data rather than a header: {reason}. A header is copied in the clear. If this "
            f"is the header, give --header-row {row.line}; if the header is lower, give its {unit} number; "
            "if there is none, add a row of column names."
        )
    for above in rows[:index] if options.keep_empty_rows and header_row is None else ():
        # Otherwise a text that looks like a header would remove the rows above it.
        if has_expected(above, expect) or fold("".join(above.cells)) in _COLUMN_WORDS:
            raise TextveilError(
                f"{where} may be the header, and so may {unit} {above.line}. Choose with --header-row."
            )
    names: dict[str, int] = {}
    for position, cell in enumerate(row.cells):
        # pandas and R leave their index column unnamed.
        kept = cell.strip() or (position == 0 and _values(below, 0))
        if kept and (first := names.setdefault(cell.strip(), position)) != position:
            raise TextveilError(
                f"{where} gives columns {first + 1} and {position + 1} the same name. Rename one of the "
                "duplicates."
            )
    return {position: column for column, position in names.items()}


def unquotable(row: Row, expect: Sequence[str]) -> set[str]:
    """The names that no message may quote: without an expected one, the row may still be someone's data."""
    if has_expected(row, expect):
        return set()
    return {name for cell in row.cells if (name := cell.strip()) and not _is_all_column_words(name)}


def find_column(columns: Sequence[str], name: str, expect: Sequence[str] = ()) -> str:
    """Table.find for a table that is read already. `expect` is what it was read with."""
    return find_named(columns, name, unquotable(Row(1, 1, list(columns)), expect))


def title_notice(row: Row, unit: str) -> str:
    return f"The header is {unit} {row.line}. What is above it was taken for a title and left out."


def unnamed_value(name: str, unit: str, line: int, position: int) -> TextveilError:
    return TextveilError(
        f"{unit.capitalize()} {line} of {name} has a value in column {position + 1}, which has no name in "
        "the header. Name the column or delete it. If the header is another row, give --header-row."
    )


def _kind_of_data(cell: str) -> str | None:
    if _QUANTITY.fullmatch(cell):
        return "a number or a date"
    if _CONTACT.search(cell, 0, _MAX_NAME_LENGTH):
        return "an e-mail address, a link or a long number"
    words = sum(any(map(str.isalpha, word)) for word in cell[:_MAX_NAME_LENGTH].split())
    if words > _MAX_NAME_WORDS or len(cell) > _MAX_NAME_LENGTH or (words > 2 and _SENTENCE_END.search(cell)):
        return "what looks like a sentence"
    return None


def _is_comment(row: Row, expect: Sequence[str]) -> bool:
    return "".join(row.cells).startswith("#") and not has_expected(row, expect)


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cell).casefold())


def _is_all_column_words(cell: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z][A-Za-z_ .-]*", cell)) and _COLUMN_WORDS.issuperset(_words(cell))


def _is_column_word(cell: str) -> bool:
    known = [word in _COLUMN_WORDS for word in _words(cell)]
    # "review_body" is a name, but "no comment" and "Comments?" are texts.
    if re.fullmatch(r"\w+(?:\.\w+)*", cell):
        return any(known)
    return bool(re.fullmatch(r"[\w -]+", cell)) and any(known) and all(known)


def _heads_quantities(row: Row, below: Sequence[Row]) -> bool:
    """Whether a word stands over a column of numbers or dates."""
    for index, cell in enumerate(row.cells):
        if fold(cell) not in _MISSING and not _QUANTITY.match(cell.strip()):
            values = [value for value in _values(below, index) if fold(value) not in _MISSING]
            if values and all(map(_QUANTITY.fullmatch, values)):
                return True
    return False


def _looks_tabular(row: Row, below: Sequence[Row]) -> bool:
    """Whether this is the top of a table, and not a text with a comma in it."""
    names = [cell for cell in row.cells if cell.strip()]
    return len(names) > 1 and (_heads_quantities(row, below) or all(map(_is_column_word, names)))


def _values(rows: Sequence[Row], index: int) -> list[str]:
    return [value for row in rows if index < len(row.cells) and (value := row.cells[index].strip())]


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell[: _MAX_NAME_LENGTH + 1].casefold())
