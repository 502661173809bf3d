"""The formats' names and suffixes."""

from pathlib import Path

from textveil.errors import TextveilError

FORMATS = ("csv", "tsv", "jsonl", "parquet", "xlsx", "txt")
DOCUMENT_SUFFIXES = (".md", ".markdown", ".eml", ".docx", ".pdf")
_ALIASES = {"tab": "tsv", "ndjson": "jsonl", "pq": "parquet", "text": "txt"}
_ADVICE = {
    **dict.fromkeys(("xls", "xlsb", "xlsm", "ods", "numbers"), "Save the sheet as .xlsx or .csv."),
    **dict.fromkeys(("gz", "zip", "bz2", "xz", "zst"), "Compressed files are not read or written."),
    **dict.fromkeys(("doc", "odt", "rtf"), "Save the document as .docx."),
    **dict.fromkeys(("md", "eml", "docx", "pdf"), "Documents are written as text: use .jsonl, .csv or .txt."),
    "json": "JSON with one object on each line takes the suffix .jsonl.",
}


def format_of(path: Path) -> str:
    """The format that a file's suffix names."""
    suffix = path.suffix.lower().removeprefix(".")
    if (format := _ALIASES.get(suffix, suffix)) in FORMATS:
        return format
    advice = _ADVICE.get(suffix, f"Use one of {', '.join('.' + name for name in FORMATS)}.")
    raise TextveilError(f"Cannot tell a supported format from the name {path.name}. {advice}")


def named_format(name: str) -> str:
    typed = name.strip().lower().removeprefix(".")
    if (format := _ALIASES.get(typed, typed)) in FORMATS:
        return format
    raise TextveilError(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}.")
