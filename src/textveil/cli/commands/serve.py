from pathlib import Path

import click

from textveil.cli.settings import FILE
from textveil.errors import require_extra
from textveil.plumbing.progress import announce


@click.command(short_help="Privatise over HTTP, and open a playground that shows what ε hides.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@click.option("--allow-host", multiple=True, metavar="NAME", help="A host name to answer to, behind a proxy.")
@click.option(
    "--token-file", type=FILE, metavar="FILE", help="Holds the bearer token.  [default: $TEXTVEIL_TOKEN]"
)
@click.option(
    "--mechanism",
    multiple=True,
    metavar="NAME",
    help="A mechanism that requests may choose. The first is their default.  [default: crowd]",
)
@click.option("--vectors", metavar="MODEL_OR_FILE", help="A model, or a GloVe, word2vec or fastText file.")
@click.option("--language", default="en", metavar="CODE", show_default=True, help="The texts' language.")
def command(
    host: str,
    port: int,
    allow_host: tuple[str, ...],
    token_file: Path | None,
    mechanism: tuple[str, ...],
    vectors: str | None,
    language: str,
) -> None:
    """Serve POST /v1/privatize, and a page where you move an ε slider and see what an attacker recovers.

    Text is never logged or stored. Off loopback, a token is required.
    """
    require_extra("web", "The server")
    from textveil.release.offer import Offer
    from textveil.web.access import server_token
    from textveil.web.server import serve
    from textveil.web.serving import is_loopback

    def on_ready(url: str) -> None:
        click.echo(f"Playground: {url}/")
        click.echo(f"Service: {url}/v1/privatize")
        if not is_loopback(host):
            announce("Warning: Text and the token travel to this address unencrypted. Put HTTPS in front.")
        announce("Press Ctrl+C to stop.")

    token = server_token(token_file, host)
    offer = Offer(vectors, language, mechanism)
    serve(offer, host=host, port=port, names=allow_host, token=token, on_ready=on_ready)
