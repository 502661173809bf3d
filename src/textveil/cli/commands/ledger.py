from pathlib import Path

import click

from textveil.cli.output import json_option, print_json
from textveil.cli.settings import FILE


@click.command(short_help="Show how much ε a ledger's people have spent.")
@click.argument("path", metavar="FILE", type=FILE)
@click.argument("names", metavar="[NAME]...", nargs=-1)
@json_option
def command(path: Path, names: tuple[str, ...], as_json: bool) -> None:
    """Show what `privatize --ledger FILE` has charged, and the total of each person or id that you name."""
    from textveil.release.ledger import ledger, shown

    found = ledger(path, names)
    if as_json:
        print_json(found)
        return
    click.echo(f"Runs: {found['runs']:,}")
    click.echo(f"{'Rows' if found['by'] == 'id' else 'People'}: {found['holders']:,}")
    for label, total in [("Highest total", found["highest"]), *found["totals"].items()]:
        click.echo(f"{label}: {shown(total)}")
