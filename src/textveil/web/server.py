"""Puts the service and the playground behind one address, and one token."""

import gc
from collections.abc import Callable, Collection

from fastapi import FastAPI

from textveil.playground.trial import Bench
from textveil.release.offer import Offer
from textveil.web.playground import app as playground
from textveil.web.service import app as service
from textveil.web.serving import guarded_app, run_app


def serve(
    offer: Offer,
    *,
    host: str,
    port: int,
    names: Collection[str],
    token: str | None,
    on_ready: Callable[[str], None],
) -> None:
    """Serve until interrupted. `names` are further host names that the server answers to."""
    bench = Bench(offer.lexicon)
    bench.warm_up()
    offer.warm_up()
    app = create_app(offer, bench, names=[host, *names], token=token)
    # Otherwise each full collection walks all the libraries' objects while requests wait.
    gc.collect()
    gc.freeze()
    run_app(app, host=host, port=port, on_ready=on_ready)


def create_app(
    offer: Offer, bench: Bench, *, names: Collection[str] = (), token: str | None = None
) -> FastAPI:
    app = guarded_app(
        max_body_bytes=playground.MAX_BODY_BYTES,
        larger_bodies={service.ROUTE: service.MAX_BODY_BYTES},
        host_names=names,
        token=token,
    )
    service.add_routes(app, offer, locked=token is not None)
    app.include_router(playground.playground_routes(bench, locked=token is not None))
    return app
