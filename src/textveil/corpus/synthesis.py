"""Writes synthetic texts from a summary alone, so it costs no privacy however often it runs."""

import hashlib
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from textveil.core.receipt import Output, Receipt, file_sha256, receipt_path
from textveil.corpus.encoder import load_encoder
from textveil.corpus.findings import warn_of
from textveil.corpus.model_writer import CAUTION, Writer, rewrite
from textveil.corpus.phrase_writer import PhraseWriter
from textveil.corpus.profiles import Profiles
from textveil.errors import TextveilError, require_extra
from textveil.plumbing.arrays import Floats, Ints, blocks
from textveil.plumbing.atomic import atomic_path, refuse_overwrite
from textveil.plumbing.checks import check_count
from textveil.plumbing.progress import progress
from textveil.tables import format_of, write_table
from textveil.text.summary import Summary

MAX_ROWS = 5_000_000
_USUAL_ROWS, _USUAL_ROWS_OF_A_MODEL = 10_000, 500
_SYNTHETIC = (
    "These texts are SYNTHETIC. They were made up from a summary alone, and no row stands for a person or "
    "a real text. What they say may be false."
)


class Synthetic(NamedTuple):
    """`table` has the column text and, if the summary has labels, their column."""

    table: pl.DataFrame
    receipt: Receipt


def synthesize(
    summary: Summary | str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    rows: int | None = None,
    writer: str | None = None,
    model: str | None = None,
    device: str | None = None,
    seed: int | None = None,
) -> Synthetic:
    """Made-up texts, in the proportions of the summary's groups. An `output` gets them too.

    `writer` is a Hugging Face model or folder, which runs on `device`, or an OpenAI-compatible URL, which is
    asked for `model`. A `seed` repeats the default writer's texts, and does not touch the guarantee.
    """
    inputs = []
    if not isinstance(summary, Summary):
        inputs = [Path(summary), receipt_path(Path(summary))]
        summary = Summary.load(summary)
    profiles = Profiles(summary)
    if rows is None:
        rows = int(np.clip(summary.people.estimate, 1, _USUAL_ROWS_OF_A_MODEL if writer else _USUAL_ROWS))
    check_count("rows", rows, 1, MAX_ROWS)
    if seed is not None:
        check_count("seed", seed, 0, 2**63)
    if output is None:
        return _write(profiles, rows, seed, writer, model, device)

    target = Path(output)
    format = format_of(target)
    if format == "txt" and summary.label is not None:
        raise TextveilError("Plain text has no room for the labels. Write .csv or .jsonl instead.")
    for path in (target, receipt_path(target)):
        refuse_overwrite(path, inputs)
    with atomic_path(receipt_path(target)) as beside, atomic_path(target) as scratch:
        table, receipt = _write(profiles, rows, seed, writer, model, device)
        with write_table(scratch, format) as out:
            for block in blocks(rows, 50_000):
                out.write(table[block])
        receipt = replace(receipt, output=replace(receipt.output, sha256=file_sha256(scratch)))
        beside.write_text(receipt.to_json(), encoding="utf-8")
        receipt_path(target).unlink(missing_ok=True)
    return Synthetic(table, receipt)


def _write(
    profiles: Profiles, rows: int, seed: int | None, name: str | None, model: str | None, device: str | None
) -> Synthetic:
    summary, random = profiles.summary, np.random.default_rng(seed)
    writer = _writer(name, model, device)
    warn_of(summary)
    counts = _apportion(rows, np.array([max(group.people.estimate, 0) + 1e-9 for group in summary.groups]))
    encoder = load_encoder(summary.encoder)
    with progress("Writing", rows) as report:
        if writer:
            texts = rewrite(writer, PhraseWriter(profiles, encoder, random, CAUTION), encoder, counts, report)
        else:
            texts = PhraseWriter(profiles, encoder, random).write(counts, report)

    table = pl.DataFrame({"text": [text for own in texts for text in own]})
    if summary.label is not None:
        names = pl.Series([group.name for group in summary.groups]).gather(
            np.repeat(np.arange(len(counts)), counts)
        )
        table = table.with_columns(
            names.alias("label" if summary.label.casefold() == "text" else summary.label)
        )
    table = table[random.permutation(rows)]
    made = summary.receipt
    settings = {
        "synthetic": True,
        "columns": ["text"],
        "writer": writer.name if writer else "phrases",
        "summary": made.output.sha256,
    }
    return Synthetic(
        table,
        replace(
            made,
            settings=made.settings | settings,
            output=Output(
                sha256=hashlib.sha256(table.write_csv().encode()).hexdigest(),
                rows=rows,
                copies=1,
                seeded=False,
            ),
            guarantee=replace(made.guarantee, notes=[_SYNTHETIC, *made.guarantee.notes]),
        ),
    )


def _writer(name: str | None, model: str | None, device: str | None) -> Writer | None:
    require_extra("corpus", "Synthetic text")
    if name and name.lower().startswith(("http://", "https://")):
        from textveil.corpus.server_writer import ServerWriter

        return ServerWriter(name, model)
    if model is not None:
        raise TextveilError("--model goes with a --writer that is a URL. Give a local model as the --writer.")
    if name is None:
        return None
    require_extra("neural", "A local model as the writer")
    from textveil.corpus.local_writer import LocalWriter

    return LocalWriter(name, device)


def _apportion(total: int, weights: Floats) -> Ints:
    reached: Ints = np.round(np.append(0, weights.cumsum()) / weights.sum() * total).astype(np.int64)
    return np.diff(reached)
