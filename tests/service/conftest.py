import pytest
from fastapi.testclient import TestClient
from small import tiny_lexicon

from textveil.playground.trial import Bench
from textveil.release.offer import Offer
from textveil.web.server import create_app


@pytest.fixture(scope="session")
def offer():
    return Offer(tiny_lexicon(60), mechanisms=["crowd", "TEM", "cmp"])


@pytest.fixture(scope="session")
def make_app(offer):
    bench = Bench(offer)
    return lambda token=None: create_app(offer, bench, token=token)


@pytest.fixture(scope="module")
def client(make_app):
    with TestClient(make_app(), base_url="http://localhost") as client:
        yield client
