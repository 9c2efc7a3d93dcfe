"""The page. Its addresses lie one level below the token and its links are relative, to suit any proxy."""

from pathlib import Path

from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from bnsumd.web.page import corrections, editions, outline, owner, playback, recordings, search, sources
from bnsumd.web.page.subscribe import subscribe

routes: list[BaseRoute] = [
    Route("/", editions.latest),
    Route("/edition-{id:int}", editions.edition),
    Route("/recordings", recordings.recordings),
    Route("/recording-{id:int}", outline.outline),
    Route("/audio-{id:int}", playback.audio),
    Route("/labels-{id:int}", corrections.labels),
    Route("/search", search.search),
    Route("/sources", sources.sources),
    Route("/levels", sources.levels),
    Route("/subscribe", subscribe),
    Route("/owner", owner.owner),
    Route("/lock", owner.lock, methods=["POST"]),
    Route("/mark-{id:int}", corrections.mark, methods=["POST"]),
    Route("/voice-{id:int}", corrections.voice, methods=["POST"]),
    Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
]
