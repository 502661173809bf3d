"""The playground's routes. Those under /playground/ are internal to the page, and may change."""

from collections.abc import Callable, Collection
from importlib.resources import files

from fastapi import APIRouter, FastAPI, HTTPException, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import BaseModel

from textveil.lexicon.lexicon import Lexicon
from textveil.playground.game import Game, Games
from textveil.playground.trial import Allocation, Bench
from textveil.report.playground import render_game, render_playground, render_trial
from textveil.web.serving import guarded_app, run_app

# Room for the longest text, even if JSON escapes every character.
MAX_BODY_BYTES = 32 * 1024


class _Trial(BaseModel):
    text: str
    epsilon: float
    allocate: Allocation = "even"


class _Look(BaseModel):
    token: str
    epsilon: float


class _Guess(BaseModel):
    token: str
    choice: int


def serve(
    lexicon: Lexicon, *, host: str, port: int, names: Collection[str], on_ready: Callable[[str], None]
) -> None:
    """Serve until interrupted. `names` are further host names that the server answers to."""
    bench = Bench(lexicon)
    bench.warm_up()
    run_app(create_app(bench, names=[host, *names]), host=host, port=port, on_ready=on_ready)


def create_app(bench: Bench, *, names: Collection[str] = ()) -> FastAPI:
    app = guarded_app(max_body_bytes=MAX_BODY_BYTES, host_names=names)
    page = render_playground(english=bench.lexicon.language == "en")

    @app.get("/")
    async def home() -> Response:
        return HTMLResponse(page)

    app.include_router(_page_routes(bench), prefix="/playground")
    app.include_router(_game_routes(Games(bench)), prefix="/playground/game")
    return app


def _page_routes(bench: Bench) -> APIRouter:
    scripts = {file.name: file.read_bytes() for file in (files(__package__) / "static").iterdir()}
    router = APIRouter()

    @router.get("/{name}")
    async def script(name: str) -> Response:
        if name not in scripts:
            raise HTTPException(404)
        return Response(scripts[name], media_type="text/javascript")

    @router.post("/trial")
    def trial(asked: _Trial) -> Response:
        made = bench.trial(asked.text, asked.epsilon, asked.allocate)
        return JSONResponse({"html": render_trial(made), "epsilon_per_text": made.epsilon_per_text})

    return router


def _game_routes(games: Games) -> APIRouter:
    router = APIRouter()

    def board(game: Game) -> Response:
        return JSONResponse({"html": render_game(game), "token": game.token, "over": game.over})

    @router.post("/start")
    def start() -> Response:
        return board(games.start())

    @router.post("/look")
    def look(move: _Look) -> Response:
        return board(games.look(move.token, move.epsilon))

    @router.post("/guess")
    def guess(move: _Guess) -> Response:
        return board(games.guess(move.token, move.choice))

    return router
