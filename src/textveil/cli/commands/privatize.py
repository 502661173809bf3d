import shutil
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textveil.cli import settings as flag_sets
from textveil.cli.commands.ledger import ledger_flags
from textveil.cli.output import json_option, print_json
from textveil.errors import TextveilError, require_extra
from textveil.plumbing.progress import announce

if TYPE_CHECKING:
    from textveil.core.receipt import Receipt
    from textveil.release.outcome import Outcome

_STANDARD = "-"
# Left as typed, since a Path would damage the URL of a folder for Spark.
_PLACE = click.Path()
_FILE_FLAGS = (
    "output",
    "column",
    "drop",
    "passed",
    "hide_column",
    "source_map",
    "id",
    "person",
    "format",
    "encoding",
    "delimiter",
    "quotes",
    "sheet",
    "header_row",
    "resume",
    "ledger",
    "cap",
    "cap_delta",
    "renamed_from",
    "engine",
    "master",
)


@click.command(short_help="Write a privatised copy of a file, with a receipt.")
@click.argument("source", metavar="[IN]", required=False, type=_PLACE)
@click.option(
    "-o", "--output", type=_PLACE, metavar="OUT", help="Where to write. Its suffix sets the format."
)
@click.option("--no-replace", is_flag=True, help="Stop if OUT exists.")
@click.option("--text", help="Privatise this one text and print it.")
@click.option("--column", multiple=True, metavar="NAME", help="A column to privatise.  [default: text]")
@flag_sets.budget_flags("even")
@flag_sets.mechanism_flags()
@flag_sets.lexicon_flags()
@click.option("--drop", multiple=True, metavar="COLUMN", help="Leave this column out.")
@click.option(
    "--pass", "passed", multiple=True, metavar="COLUMN", help="Copy this column although it looks private."
)
@click.option(
    "--hide-column",
    multiple=True,
    metavar="COLUMN",
    help="Mask each row's value of it in the text, and drop it.",
)
@click.option("--copies", type=int, metavar="N", help="Versions of each text. Each costs the budget again.")
@click.option("--id", metavar="COLUMN", help="A column that is unique for each row.")
@click.option("--person", metavar="COLUMN", help="Report the worst total over one person's rows.")
@click.option("--seed", metavar="S", help="Repeatable noise for experiments. It voids the guarantee.")
@click.option("--source-map", type=flag_sets.FILE, metavar="FILE", help="Privately list each row's document.")
@click.option("--resume", is_flag=True, help="Go on with the killed job that was writing OUT.")
@ledger_flags
@click.option("--engine", type=click.Choice(["local", "spark"]), help="spark reads folders. [default: local]")
@click.option("--master", metavar="URL", help="The Spark cluster.")
@flag_sets.reading_flags()
@json_option
def command(source: str | None, text: str | None, as_json: bool, **flags: Any) -> None:
    """Privatise the texts of IN into OUT, and write the receipt to OUT.receipt.json.

    IN is CSV, TSV, JSON Lines, Parquet, xlsx, plain text with a text a line, or - for standard input.
    It can also be a document (.md, .eml, .docx, .pdf), or a folder of those and .txt files.
    For a chat in JSON Lines, give --column 'messages[].content'.
    With --engine spark, IN and OUT are folders of Parquet or CSV files.
    """
    from textveil.report.receipt_summary import summarise

    if (source is None) == (text is None):
        raise TextveilError('Give either a file (or - for standard input) or --text "...".')
    output = flags["output"]
    if flags["master"] and flags["engine"] != "spark":
        raise TextveilError("--master goes with --engine spark.")
    if flags["no_replace"] and output not in (None, _STANDARD) and Path(output).exists():
        raise TextveilError(f"{output} exists already. Choose another name, or leave out --no-replace.")
    if text is not None:
        receipt = _print_text(text, flags, as_json)
    elif output not in (None, _STANDARD):
        receipt = _release(source, output, flags).receipt
        beside = f"{output.rstrip('/')}.receipt.json"
        announce(f"Wrote {receipt.output.rows:,} rows to {output}, and the receipt to {beside}.")
        if as_json:
            print_json(receipt.to_dict())
    elif source == _STANDARD or output == _STANDARD:
        receipt = _print_file(source, flags, as_json)
    else:
        raise TextveilError("Name the output with -o OUT, or use -o - to print it.")
    announce(summarise(receipt))


def _print_text(text: str, flags: dict[str, Any], as_json: bool) -> "Receipt":
    from textveil.release.texts import privatize

    if any(flags.get(name) for name in _FILE_FLAGS):
        raise TextveilError("--text prints its result. The options for files and columns do not apply to it.")
    private, receipt = privatize([text], seed=flags["seed"], **flag_sets.release_options(flags))
    if as_json:
        print_json({"texts": private} | receipt.to_dict())
    else:
        click.echo("\n".join(private))
    return receipt


def _print_file(source: str | None, flags: dict[str, Any], as_json: bool) -> "Receipt":
    """Goes through a scratch file, so that a run that fails halfway prints nothing."""
    from textveil.tables import input_format

    path = None if source in (None, _STANDARD) else Path(source or "")
    if (kind := input_format(path, flags["format"])) == "document":
        kind = "jsonl" if path and path.is_dir() else "txt"
    if as_json and kind != "txt":
        raise TextveilError("--json and the table cannot both go to standard output. Name a file with -o.")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder) / f"output.{kind}"
        receipt = _release(source, str(scratch), flags, printing=True).receipt
        if as_json:
            print_json({"texts": scratch.read_text(encoding="utf-8").splitlines()} | receipt.to_dict())
        else:
            with scratch.open("rb") as written:
                shutil.copyfileobj(written, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    return receipt


def _release(source: str | None, output: str, flags: dict[str, Any], printing: bool = False) -> "Outcome":
    from textveil.plumbing.atomic import refuse_overwrite
    from textveil.release.files import release_file
    from textveil.release.ledger import Spending
    from textveil.release.settings import Settings
    from textveil.release.source import Layout

    inputs = [Path(flags[name]) for name in ("keep", "vectors", "hide", "vocabulary") if flags.get(name)]
    for target in filter(None, [Path(output), flags["source_map"]]):
        refuse_overwrite(target, inputs)
    layout = Layout(
        columns=flags["column"],
        drop=flags["drop"],
        passed=flags["passed"],
        hide=flags["hide_column"],
        identity=flags["id"],
        person=flags["person"],
        reading=flag_sets.reading_options(flags),
    )
    release = (Settings(flag_sets.release_options(flags)), layout, flags["seed"])
    ledger = Spending.of(
        flags["ledger"], flags["cap"], cap_delta=flags["cap_delta"], renamed_from=flags["renamed_from"]
    )
    path = None if source == _STANDARD else source
    if flags["engine"] == "spark":
        if printing or path is None or flags["resume"] or flags["source_map"]:
            raise TextveilError(
                "--engine spark goes from one folder to another, without pipes, --resume or --source-map."
            )
        require_extra("spark", "--engine spark")
        from textveil.spark.folders import release_folder

        outcome = release_folder(path, output, *release, master=flags["master"], ledger=ledger)
    elif printing and flags["resume"]:
        raise TextveilError("--resume needs an output file. Name one with -o.")
    else:
        file = None if path is None else Path(path)
        outcome = release_file(
            file,
            Path(output),
            *release,
            resume=flags["resume"],
            resumable=not printing,
            ledger=ledger,
            source_map=flags["source_map"],
        )
    for notice in outcome.notices:
        announce(f"Note: {notice}")
    return outcome
