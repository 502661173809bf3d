from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from textveil.cli import settings as flag_sets
from textveil.cli.output import json_option, print_json
from textveil.errors import TextveilError
from textveil.plumbing.progress import announce

if TYPE_CHECKING:
    from textveil.auditing.result import Audit

FILE = flag_sets.FILE
_INPUT_FLAGS = ("receipt", "spans", "candidates", "threat", "vectors")


@click.command(short_help="Measure and attack a privatised file, to see what it really hides.")
@click.argument("original", required=False, type=FILE)
@click.argument("private", required=False, type=FILE)
@click.option("--column", metavar="NAME", help="The column of original texts.  [default: text]")
@click.option("--private-column", metavar="NAME", help="The column of private texts.  [default: the same]")
@click.option("--id", metavar="COLUMN", help="Pair the rows by this column.  [default: by order]")
@click.option("--by-order", is_flag=True, help="Pair the rows by order although their ids differ.")
@click.option("--receipt", type=FILE, metavar="FILE", help="[default: PRIVATE.receipt.json, if it is there]")
@click.option("--no-receipt", is_flag=True, help="Audit without knowing the mechanism.")
@click.option("--only", metavar="NAME,...", help="Run only these measures and attacks, listed above.")
@click.option("--author", metavar="COLUMN", help="Try to tell this column of ORIGINAL, the author.")
@click.option("--attribute", metavar="COLUMN", help="Try to tell this column of ORIGINAL, a sensitive trait.")
@click.option(
    "--spans",
    is_flag=False,
    flag_value="spans",
    metavar="[COLUMN_OR_FILE]",
    help='Annotated identifiers, by default in column "spans".',
)
@click.option("--candidates", type=FILE, metavar="FILE", help="More texts for linkage, such as a query log.")
@click.option(
    "--threat",
    default="public",
    show_default=True,
    metavar="NAME_OR_FILE",
    help="public, partner, internal or yours.",
)
@click.option("--show-threat", is_flag=True, help="Print the threat model, as a file to edit, and stop.")
@click.option("--report", type=FILE, metavar="X.html", help="Write a report. It contains private text.")
@click.option("--per-text", type=FILE, metavar="FILE", help="Write each text's risk, measures and attacks.")
@click.option(
    "--per-word", type=FILE, metavar="FILE", help="Write every word's N_w and S_w. The words are private."
)
@click.option("--sample", type=int, metavar="N", help="Texts for the neural parts.  [default: 200]")
@click.option("--no-neural", is_flag=True, help="Skip the neural parts, as the base install does.")
@click.option("--model", metavar="MODEL", help="The sentence model.  [default: all-MiniLM-L6-v2]")
@click.option("--bertscore-model", metavar="MODEL", help="[default: distilbert-base-uncased]")
@click.option("--language-model", metavar="MODEL", help="The attacker's masked language model.")
@click.option("--device", metavar="cpu|cuda|mps", help="Where models run.  [default: a GPU, if there is one]")
@click.option("--wordnet", type=click.Path(path_type=Path), metavar="FOLDER", help="WordNet, for METEOR.")
@click.option("--vectors", metavar="MODEL_OR_FILE", help="The vectors that the release was made with.")
@click.option(
    "--language", metavar="CODE", help="The texts' language, if no receipt gives it.  [default: en]"
)
@flag_sets.reading_flags()
@json_option
def command(original: Path | None, private: Path | None, as_json: bool, **flags: Any) -> None:
    """Audit PRIVATE against ORIGINAL, or one file that holds both columns. Any tool may have made it.

    \b
    Measures: jaccard, bleu, rouge, rouge1, rouge2, meteor, cosine, bertscore, n_w, anonymity
    Attacks:  nearest, bayes, learned, masked, contextual, linkage, membership, authorship,
              attribute, identifiers, over_time
    """
    from textveil.auditing.threat import load_threat

    if flags.pop("show_threat"):
        click.echo(load_threat(flags["threat"]).to_toml(), nl=False)
        return
    if original is None:
        raise TextveilError("Name the original file and the private one: textveil audit ORIGINAL PRIVATE.")

    from textveil.auditing.workflow import audit
    from textveil.report.audit_summary import summarise

    targets = {name: path for name in ("report", "per_text", "per_word") if (path := flags.pop(name))}
    _check_targets(targets, [original, private, *(flags[name] for name in _INPUT_FLAGS)])
    if flags.pop("no_receipt"):
        if flags["receipt"]:
            raise TextveilError("Give --receipt or --no-receipt, not both.")
        flags["receipt"] = False
    flags |= {"neural": not flags.pop("no_neural"), "every_word": "per_word" in targets}
    found = audit(original, private, **{name: value for name, value in flags.items() if value is not None})
    if as_json:
        print_json(found.to_dict())
    else:
        click.echo(summarise(found))
    for name, path in targets.items():
        _write(found, name, path)


def _check_targets(targets: dict[str, Path], inputs: list[str | Path | None]) -> None:
    """Before the work, so that a mistyped name costs no time."""
    from textveil.core.receipt import receipt_path
    from textveil.plumbing.atomic import refuse_overwrite
    from textveil.tables import format_of

    files = [Path(name) for name in inputs if name]
    if len({path.resolve() for path in targets.values()}) < len(targets):
        raise TextveilError("--report, --per-text and --per-word each need a file of their own.")
    for name, path in targets.items():
        refuse_overwrite(path, [*files, *(receipt_path(file) for file in files if file.name)])
        if not path.parent.is_dir():
            raise TextveilError(f"Cannot write {path}: there is no folder {path.parent}.")
        if name != "report" and format_of(path) == "txt":
            raise TextveilError(f"{path} would hold several columns. Give it another suffix, such as .csv.")


def _write(found: "Audit", name: str, path: Path) -> None:
    from textveil.plumbing.atomic import atomic_path, write_text
    from textveil.tables import format_of, write_table

    if name == "report":
        from textveil.report.audit import audit_page

        write_text(path, audit_page(found))
        announce(f"Wrote {path}. It contains private text: share it only as you would the originals.")
    elif getattr(found, name).is_empty():
        announce(f"Did not write {path}, as n_w was skipped.")
    else:
        with atomic_path(path) as scratch, write_table(scratch, format_of(path)) as writer:
            writer.write(getattr(found, name))
        announce(f"Wrote {path}." + " It lists words of the originals." * (name == "per_word"))
