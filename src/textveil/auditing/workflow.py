"""`textveil.audit`: takes files or texts in whatever form, checks them, and hands them to the auditor."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from textveil.auditing import pairs as pairing
from textveil.auditing.auditor import Auditor, Plan, chosen_parts
from textveil.auditing.cautions import Caution
from textveil.auditing.evidence import Evidence
from textveil.auditing.identifiers import Annotation, Span, checked_spans
from textveil.auditing.knowledge import VectorSource
from textveil.auditing.measures import BERTSCORE_MODEL
from textveil.auditing.pairs import Pairs, Sheet
from textveil.auditing.result import Audit
from textveil.auditing.threat import load_threat
from textveil.core.receipt import Receipt, receipt_path
from textveil.errors import TextveilError, TextveilWarning, has_extra
from textveil.plumbing.arrays import Ints
from textveil.plumbing.checks import check_count
from textveil.plumbing.models import SENTENCE_MODEL, choose_device
from textveil.release.texts import Release, as_column
from textveil.tables import find_column
from textveil.text.wordnet import find_wordnet

File = str | PathLike[str]
Texts = Iterable[str | None]


def audit(
    original: File | Texts,
    private: File | Texts | Release | None = None,
    *,
    receipt: Receipt | File | bool | None = None,
    column: str | None = None,
    private_column: str | None = None,
    id: str | None = None,
    by_order: bool = False,
    only: str | Iterable[str] | None = None,
    author: str | Iterable[Any] | None = None,
    attribute: str | Iterable[Any] | None = None,
    spans: File | Sequence[Sequence[Annotation] | None] | None = None,
    candidates: File | Texts | None = None,
    threat: File = "public",
    every_word: bool = False,
    neural: bool = True,
    sample: int = 200,
    model: str = SENTENCE_MODEL,
    bertscore_model: str = BERTSCORE_MODEL,
    language_model: str | None = None,
    device: str | None = None,
    wordnet: File | None = None,
    vectors: VectorSource = None,
    language: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> Audit:
    """Measure and attack privatised texts: two files, one file with both columns, or two lists of texts.

    A string is a path. A receipt beside a private file is used unless `receipt` is False. `author`,
    `attribute` and `spans` name a column of the original file, or give one value for each text.

        found = textveil.audit(texts, textveil.privatize(texts, epsilon=12), only="bayes,linkage")
        found.attacks["bayes"]["success"]
    """
    parts, threat_model = chosen_parts(only), load_threat(threat)
    check_count("sample", sample, 1, 10**9)
    neural = neural and has_extra("neural")
    if wordnet is not None:
        find_wordnet(wordnet)
    if neural and device is not None:
        choose_device(device)
    # A text that was passed in place of a path must not be quoted in the error.
    if any(isinstance(side, str) and not os.path.lexists(side) for side in (original, private)):
        raise TextveilError(
            "A string is taken as a path, and there is no such file. Put a single text in a list."
        )
    if isinstance(private, Release):
        private, receipt = private.texts, private.receipt if receipt in (None, True) else receipt
        private = [private] if isinstance(private, str) else private
    given = Receipt.load(receipt) if isinstance(receipt, str | PathLike) else receipt or None
    known = given if isinstance(given, Receipt) else None

    if isinstance(original, str | PathLike) and isinstance(private, str | PathLike | None):
        reading = {
            "format": format,
            "encoding": encoding,
            "delimiter": delimiter,
            "sheet": sheet,
            "header_row": header_row,
        }
        source, output = Path(original), Path(private or original)
        if known is None and receipt is not False and private and receipt_path(output).exists():
            known = Receipt.load(receipt_path(output))
        pairs = _from_files(source, output, known, column, private_column, id, by_order, reading)
    elif isinstance(original, str | PathLike) or isinstance(private, str | PathLike | None):
        raise TextveilError("Give two paths, or two lists of texts. Put a single text in a list.")
    else:
        pairs = pairing.from_memory(original, private, known)
    for notice in pairs.notices:
        warnings.warn(notice, TextveilWarning, stacklevel=2)

    rows = np.flatnonzero(pl.Series(pairs.originals).str.contains(r"[^\s\p{C}]").to_numpy())
    if not len(rows):
        raise TextveilError("All the original texts are empty.")
    copies = len(pairs.privates) // len(pairs.originals)
    privates = [pairs.privates[row * copies + copy] for row in rows for copy in range(copies)]
    originals = [pairs.originals[row] for row in rows]
    evidence = Evidence(originals, privates, pairs.receipt, vectors=vectors, language=language)
    evidence.check_word_counts()

    authors, attributes = _labels(author, "author", pairs), _labels(attribute, "attribute", pairs)
    copied = pairs.copied
    plan = Plan(
        parts=parts,
        rows=rows + 1,
        authors=None if authors is None else authors.gather(rows).to_list(),
        attributes=None if attributes is None else attributes.gather(rows).to_list(),
        spans=None if spans is None else _spans(spans, pairs, rows),
        log=[] if candidates is None else _log(candidates, column),
        copied=pl.DataFrame(
            [c.gather(rows) for c in copied if attributes is None or c.name != attributes.name]
        ),
        cautions=_cautions(pairs, [labels.name for labels in (authors, attributes) if labels is not None]),
        threat=threat_model,
        every_word=every_word,
        neural=neural,
        sample=sample,
        model=model,
        bertscore_model=bertscore_model,
        language_model=language_model,
        wordnet=wordnet,
        device=device,
    )
    found = Auditor(evidence, plan).run()
    for name in pairs.unaudited:
        found.skipped[f'column "{name}"'] = "an audit reads one column, so run it again with --column"
    if empty := len(pairs.originals) - len(rows):
        found.notes.append(f"Rows with an empty original were left out: {empty:,}.")
    return found


def _from_files(
    source: Path,
    output: Path,
    receipt: Receipt | None,
    column: str | None,
    private_column: str | None,
    id: str | None,
    by_order: bool,
    reading: dict[str, Any],
) -> Pairs:
    if id and by_order:
        raise TextveilError("Give --id or --by-order, not both.")
    if receipt:
        pairing.check_receipt(receipt, output)
    privatised = [str(name) for name in receipt.settings.get("columns", [])] if receipt else []
    before = Sheet.read(source, column, reading, privatised if len(privatised) == 1 else ())
    if output == source:
        return replace(pairing.from_one_file(before, private_column), receipt=receipt)
    # Our own output is plain. Another tool's is likely to be saved as its input was.
    alike = receipt is None and output.suffix == source.suffix
    after = Sheet.read(output, private_column, reading if alike else {}, [before.column])
    return pairing.from_two_files(before, after, receipt, id, by_order)


def _cautions(pairs: Pairs, labels: list[str]) -> list[Caution]:
    clear = 'Column "{}" of the private file holds the originals. The figures apply only once it is removed.'
    copied = 'Column "{}" is copied into the release, where anyone can read it without an attack.'
    return [
        *(Caution("exposed", clear.format(name)) for name in pairs.in_the_clear),
        *(Caution("at baseline", copied.format(name)) for name in pairs.copied.columns if name in labels),
    ]


def _labels(given: str | Iterable[Any] | None, name: str, pairs: Pairs) -> pl.Series | None:
    if given is None:
        return None
    if isinstance(given, str):
        return _column(given, pairs)
    # These are how Python, NumPy and pandas print a missing value.
    labels = [
        None if str(label) in ("None", "nan", "<NA>", "NaT") and not isinstance(label, str) else str(label)
        for label in given
    ]
    _check_length(name, len(labels), pairs)
    return pl.Series(labels, dtype=pl.String)


def _column(name: str, pairs: Pairs) -> pl.Series:
    if not pairs.columns.width:
        raise TextveilError(f'Texts in memory have no column "{name}". Give one value for each text.')
    # A lone column may have no header, and its name would then be a private text.
    if pairs.columns.width == 1:
        raise TextveilError(f'There is no column "{name}" beside the original texts.')
    # The text column was found by its name, so these are names.
    return pairs.columns[find_column(pairs.columns.columns, name, expect=pairs.columns.columns)]


def _spans(given: File | Sequence[Sequence[Annotation] | None], pairs: Pairs, rows: Ints) -> list[Span]:
    if isinstance(given, str) and (given in pairs.columns.columns or not Path(given).is_file()):
        given = pairing.parsed_spans(_column(given, pairs))
    elif isinstance(given, str | PathLike):
        given = pairing.spans_from_file(Path(given), pairs)
    _check_length("spans", len(given), pairs)
    places = {row: place for place, row in enumerate(rows.tolist())}
    spans = checked_spans(pairs.originals, given)
    return [replace(span, row=places[span.row]) for span in spans if span.row in places]


def _log(given: File | Texts, column: str | None) -> list[str]:
    if isinstance(given, str | PathLike):
        given = Sheet.read(Path(given), None, {}, [column] if column else []).texts
    texts: list[str] = as_column(given).drop_nulls().to_list()
    if not any(text.strip() for text in texts):
        raise TextveilError("There is no text among the candidates.")
    return texts


def _check_length(name: str, count: int, pairs: Pairs) -> None:
    if count != len(pairs.originals):
        raise TextveilError(f"There are {len(pairs.originals):,} originals, but {name} has {count:,} rows.")
