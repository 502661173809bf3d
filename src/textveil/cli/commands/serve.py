import click

from textveil.errors import require_extra
from textveil.progress import announce


@click.command(short_help="Open a playground that shows what ε hides.")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@click.option("--allow-host", multiple=True, metavar="NAME", help="A host name to answer to, behind a proxy.")
@click.option("--vectors", metavar="MODEL_OR_FILE", help="A model, or a GloVe, word2vec or fastText file.")
@click.option("--language", default="en", metavar="CODE", show_default=True, help="The texts' language.")
def command(host: str, port: int, allow_host: tuple[str, ...], vectors: str | None, language: str) -> None:
    """Serve a page where you paste a text, move an ε slider, and see what an attacker can recover.

    Pasted text is never logged or stored.
    """
    require_extra("web", "The playground")
    from textveil.lexicon.lexicon import Lexicon
    from textveil.web.playground.app import serve
    from textveil.web.serving import is_loopback

    def on_ready(url: str) -> None:
        click.echo(f"Playground: {url}/")
        if not is_loopback(host):
            announce("Warning: Other machines can reach this address, and text travels to it unencrypted.")
        announce("Press Ctrl+C to stop.")

    serve(Lexicon.load(vectors, language=language), host=host, port=port, names=allow_host, on_ready=on_ready)
