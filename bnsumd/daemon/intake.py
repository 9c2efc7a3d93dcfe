"""Runs polls and downloads side by side, on an event loop in a thread of its own."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine
from functools import partial
from math import inf
from typing import Any

from bnsumd.config import Source
from bnsumd.daemon.context import Context
from bnsumd.daemon.downloading import fetch_audio
from bnsumd.daemon.lane import explain
from bnsumd.daemon.polling import poll_feed
from bnsumd.daemon.tidying import tidy
from bnsumd.sources.http import Web
from bnsumd.store import recordings, sources
from bnsumd.store.recordings import OF_ACTIVE_SOURCES, Recording
from bnsumd.store.space import has_room

DOWNLOADS_AT_ONCE = 6
DOWNLOADS_PER_SOURCE = 2  # so that one hanging server cannot take every place
STALL_SECONDS = 300
NO_ROOM = "downloads wait for room: free some disk, or raise max_gb under [storage]"


class Intake:
    """Its public methods are for other threads."""

    def __init__(self, context: Context, on_audio: Callable[[], None]) -> None:
        self._no_room = False
        self._fault: str | None = None
        self._context = context
        self._on_audio = on_audio
        self._loop = asyncio.new_event_loop()
        self._web = Web()
        self._polls: dict[int, asyncio.Task[None]] = {}  # by source
        self._downloads: dict[Recording, asyncio.Task[None]] = {}
        self._hurried: set[int] = set()  # recordings to try now, whatever their back-off
        self._resting: dict[object, float] = {}  # work whose outcome could not be stored, and since when
        self._looked = time.monotonic()
        threading.Thread(target=self._loop.run_forever, name="intake", daemon=True).start()

    def look(self, *, everything: bool = False) -> None:
        """Starts what is due or, before an edition, all that no server has asked us to put off."""
        self._loop.call_soon_threadsafe(self._look, everything)

    def busy(self) -> bool:
        """Asked on the loop, so never between a look or a poll and the work that it leads to."""

        async def ask() -> bool:
            return bool(self._polls or self._downloads)

        return asyncio.run_coroutine_threadsafe(ask(), self._loop).result()

    @property
    def trouble(self) -> str | None:
        return self._fault or (NO_ROOM if self._no_room else None)

    @property
    def stuck(self) -> bool:
        return time.monotonic() - self._looked > STALL_SECONDS

    def _look(self, everything: bool) -> None:
        self._start_polls(everything)
        self._start_downloads()
        self._looked = time.monotonic()

    def _start_polls(self, everything: bool) -> None:
        # A last try in the future means that the clock was set back.
        due = "barred_until <= ?1" if everything else "due_at <= ?1"
        with self._context.home.open() as db:
            records = sources.select(
                db, f"active AND kind = 'feed' AND ({due} OR tried_at > ?1)", time.time()
            )
            if everything:
                self._hurried = {recording.id for recording in recordings.select(db, "state = 'announced'")}
        for record in records:
            source = self._context.sources.get(record.id)
            if (
                source
                and record.id not in self._polls
                and (everything or self._has_rested(record.id, source))
            ):
                self._start(self._polls, record.id, poll_feed(self._web, self._context.home, source, record))

    def _start_downloads(self) -> None:
        if len(self._downloads) >= DOWNLOADS_AT_ONCE:
            return
        context, now = self._context, time.time()
        with context.home.open() as db:
            announced = recordings.select(
                db, f"state = 'announced' AND {OF_ACTIVE_SOURCES} ORDER BY attempts, id"
            )
            due = [
                each
                for each in announced
                # A poll under way may bring a renewed address.
                if (each.due_at <= now or each.id in self._hurried) and each.source_id not in self._polls
            ]
            if due and not has_room(context.config, context.home):
                tidy(context)
                if not has_room(context.config, context.home):
                    self._no_room = True
                    return
        self._no_room = False
        for recording in due:
            source = context.sources.get(recording.source_id)
            if source and self._has_place(recording) and self._has_rested(recording, source):
                self._download(source, recording)

    def _has_rested(self, key: object, source: Source) -> bool:
        """A full disk records no back-off, and must not make us pester a server."""
        return time.monotonic() - self._resting.get(key, -inf) > source.poll_minutes * 60

    def _has_place(self, recording: Recording) -> bool:
        siblings = [other.id for other in self._downloads if other.source_id == recording.source_id]
        crowded = len(self._downloads) >= DOWNLOADS_AT_ONCE or len(siblings) >= DOWNLOADS_PER_SOURCE
        return not crowded and recording.id not in siblings

    def _download(self, source: Source, recording: Recording) -> None:
        self._hurried.discard(recording.id)
        self._start(self._downloads, recording, fetch_audio(self._web, self._context.home, source, recording))

    def _start(
        self, tasks: dict[Any, asyncio.Task[None]], key: object, work: Coroutine[Any, Any, None]
    ) -> None:
        tasks[key] = self._loop.create_task(work)
        tasks[key].add_done_callback(partial(self._finished, tasks, key))

    def _finished(self, tasks: dict[Any, asyncio.Task[None]], key: object, task: asyncio.Task[None]) -> None:
        del tasks[key]
        if error := task.exception():
            self._fault = explain("fetching", error, self._fault)
            self._resting[key] = time.monotonic()
        else:
            self._fault = None
            self._resting.pop(key, None)
            self._on_audio()
            self._start_downloads()
