"""Follows the feed sources: polls and downloads run side by side, on an event loop in a thread."""

import asyncio
import threading
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

from bnsumd import log
from bnsumd.config import Source
from bnsumd.config.secrets import publishable, scrub
from bnsumd.daemon.context import Context, explain, tidy
from bnsumd.sources.feed.download import download, download_sidecars
from bnsumd.sources.feed.episodes import DAY, FEW, NO_AUDIO, Episode, Feed, PollState, sift, unwanted
from bnsumd.sources.feed.poll import LONGEST_RETRY_AFTER, Polled, next_download, next_poll, poll
from bnsumd.sources.http import FetchError, Web
from bnsumd.store import codec, episodes, recordings, sources
from bnsumd.store.database import Database, transaction
from bnsumd.store.home import Home, has_room, is_disk_full
from bnsumd.store.recordings import Recording
from bnsumd.store.sources import SourceRecord

DOWNLOADS_AT_ONCE = 6
DOWNLOADS_PER_SOURCE = 2  # so that one hanging server cannot take every place
LATE_SECONDS = 60  # after a poll, for transcripts and chapters that were not there at first
STALL_SECONDS = 300
NO_ROOM = "downloads wait for room: free some disk, or raise max_gb under [storage]"
MOST_SKIPPED = 20  # that one poll lists


def poll_state(record: SourceRecord) -> PollState:
    return codec.load(PollState, record.poll_state or "{}")


async def poll_feed(web: Web, home: Home, source: Source, record: SourceRecord) -> None:
    try:
        state = PollState() if _clock_was_ahead(record) else poll_state(record)
        polled = await poll(web, source, state, time.time())
        if polled.feed and polled.feed.has_only_articles:
            await asyncio.to_thread(_refuse_if_never_heard, home, record)
    except FetchError as error:
        await asyncio.to_thread(_poll_failed, home, source, record, str(error), error.retry_after)
    except Exception as error:
        # Our own fault, but the listener must still learn that this source is missing.
        log.exception("a poll broke off", source=source.name)
        cause = f"the feed could not be read ({type(error).__name__}); see the log"
        await asyncio.to_thread(_poll_failed, home, source, record, cause, None)
    else:
        await asyncio.to_thread(_succeeded, home, source, record, polled)
        with suppress(TimeoutError):
            async with asyncio.timeout(LATE_SECONDS):
                await _fetch_late_sidecars(web, home, source, record.id, polled.state.local)


async def _fetch_late_sidecars(web: Web, home: Home, source: Source, source_id: int, local: bool) -> None:
    """A transcript is often made after its episode is out, and may be named in the feed before it exists."""
    for recording, episode in await asyncio.to_thread(_waiting, home, source_id):
        if await download_sidecars(web, source, episode, home.root / (recording.path or ""), local=local):
            await asyncio.to_thread(_analyse_again, home, recording)


def _waiting(home: Home, source_id: int) -> list[tuple[Recording, Episode]]:
    with home.open() as db:
        return [
            (recording, episode)
            for recording in recordings.awaiting_edition(db, source_id)
            if (episode := episodes.of_recording(db, recording.id))
        ]


def _analyse_again(home: Home, recording: Recording) -> None:
    with home.open() as db:
        recordings.analyse_again(db, recording.id)


def _clock_was_ahead(record: SourceRecord) -> bool:
    """If it was, the last poll took the day's news for old, and passed it over."""
    return (record.succeeded_at or 0) > time.time() + DAY


def _refuse_if_never_heard(home: Home, record: SourceRecord) -> None:
    """A feed of articles fails. One that has had audio may only have none among its latest items."""
    with home.open() as db:
        if not episodes.seen(db, record.id):
            raise FetchError(NO_AUDIO)


def _poll_failed(
    home: Home, source: Source, record: SourceRecord, error: str, retry_after: float | None
) -> None:
    now = time.time()
    # The extra polls before an edition must not turn a short outage into a long back-off.
    failures = record.failures + (not record.failures or record.due_at <= now)
    delay = next_poll(source, failures, retry_after)
    with home.open() as db, transaction(db):
        sources.failed(db, record.id, error, now)
        barred_until = now + min(retry_after, delay) if retry_after else 0
        sources.update(db, record.id, failures=failures, due_at=now + delay, barred_until=barred_until)
    log.warning("poll failed", source=source.name, cause=error, failures=failures)


def _succeeded(home: Home, source: Source, record: SourceRecord, polled: Polled) -> None:
    now = time.time()
    state = codec.dump(PollState, polled.state)
    # Together, or a crash could leave validators that hide episodes which were never stored.
    with home.open() as db, transaction(db):
        if _clock_was_ahead(record):
            episodes.forget_passed(db, record.id, now - DAY)
        # By a clock that is behind, every episode would seem to be from the future and be dated too early.
        today = polled.server_time if polled.server_time and polled.server_time > now + DAY else now
        taken = _absorb(db, source, record, polled.feed, now, today) if polled.feed else 0
        sources.succeeded(
            db, record.id, now, poll_state=state, due_at=now + next_poll(source, 0), barred_until=0
        )
    if taken or record.failures:
        log.info("polled", source=source.name, new=taken)


def _absorb(db: Database, source: Source, record: SourceRecord, feed: Feed, now: float, today: float) -> int:
    seen = episodes.seen(db, record.id)
    same_address = poll_state(record).source_key == source.key
    sifted = sift(source, feed, seen, today, record.succeeded_at if same_address else None)
    for episode_id, episode in sifted.changed.items():
        episodes.update(db, episode_id, episode)
    passed = [episode for episode, _ in sifted.passed]
    # The owner can see what the filters leave out, but is spared the archive.
    filtered = [(episode, reason) for episode in passed if (reason := unwanted(source, episode, today))]
    for episode, reason in reversed(filtered[: MOST_SKIPPED if seen else FEW]):
        if seen or episode in feed.episodes[:FEW]:
            recordings.advance(
                db, _announce(db, source, record.id, episode, now, today), "skipped", error=reason
            )
    for episode in passed:
        episodes.add(db, record.id, episode)
    for episode in sifted.take:
        recording_id = _announce(db, source, record.id, episode, now, today, sifted.arrivals.get(episode))
        episodes.add(db, record.id, episode, recording_id)
    episodes.forget_departed(db, seen | sifted.changed, feed)
    warning = NO_AUDIO if feed.has_only_articles else None
    empty_since = None if feed.items else min(record.empty_since or now, now)
    sources.update(db, record.id, rolling=sifted.rolling, warning=warning, empty_since=empty_since)
    return len(sifted.take)


def _announce(
    db: Database,
    source: Source,
    source_id: int,
    episode: Episode,
    now: float,
    today: float,
    arrival: float | None = None,
) -> int:
    return recordings.add(
        db,
        source_id,
        "announced",
        title=scrub(episode.title, source),
        link=publishable(episode.link or "", source) or publishable(episode.url, source, audio=True),
        aired_at=min(episode.date or today, today),
        now=now,
        fresh_at=arrival,
    )


async def fetch_audio(web: Web, home: Home, source: Source, recording: Recording) -> None:
    with home.open() as db:
        episode = episodes.of_recording(db, recording.id)  # read now: a signed address may have been renewed
        local = poll_state(sources.get(db, recording.source_id)).local
    path = home.downloads / f"{recording.id}.audio"
    try:
        if episode is None:
            raise FetchError("the episode has left its feed", permanent=True)
        url, *other_urls = (episode.url, *episode.other_urls)[min(recording.offer, len(episode.other_urls)) :]
        episode = replace(episode, url=url, other_urls=tuple(other_urls))
        digest = await download(web, source, episode, path, local=local)
        await download_sidecars(web, source, episode, path, local=local)
    except FetchError as error:
        await asyncio.to_thread(_download_failed, home, source, recording, error)
    except Exception as error:
        await asyncio.to_thread(_broke_off, home, source, recording, error)
    else:
        await asyncio.to_thread(_stored, home, source, recording, path, digest)


def _broke_off(home: Home, source: Source, recording: Recording, error: Exception) -> None:
    if is_disk_full(error):  # no fault of the episode's, so it is never given up for this
        recording, cause = replace(recording, attempts=min(recording.attempts, 3)), "the disk is full"
    else:
        log.error("a download broke off", source=source.name, exc_info=error)
        cause = f"it could not be saved ({type(error).__name__}); see the log"
    _download_failed(home, source, recording, FetchError(cause))


def _download_failed(home: Home, source: Source, recording: Recording, error: FetchError) -> None:
    log.warning("download failed", source=source.name, title=recording.title, cause=error)
    attempts = recording.attempts + 1
    delay = next_download(attempts, error)
    with home.open() as db:
        if delay is None:
            recordings.advance(db, recording.id, "failed", error=str(error))
        else:
            recordings.update(
                db, recording.id, attempts=attempts, due_at=time.time() + delay, error=str(error)
            )


def _stored(home: Home, source: Source, recording: Recording, path: Path, digest: str) -> None:
    with home.open() as db, transaction(db):
        copy = recordings.has_copy(db, recording, digest)
        kept = str(path.relative_to(home.root))
        if not copy:
            recordings.advance(db, recording.id, "stored", path=kept, digest=digest)
        else:
            same = "the same audio as an earlier episode"
            recordings.advance(db, recording.id, "skipped", path=kept, digest=digest, error=same)
            episodes.withdraw_stand_ins(db, recording.id)
    log.info("passed over a copy" if copy else "downloaded", source=source.name, title=recording.title)


class Fetcher:
    """Runs polls and downloads on an event loop of its own. Other threads call its public methods."""

    def __init__(self, context: Context, on_audio: Callable[[], None]) -> None:
        self._no_room = False
        self._fault: str | None = None  # of the last poll or download
        self._own_fault: str | None = None  # of the last look for work
        self._context = context
        self._on_audio = on_audio
        self._loop = asyncio.new_event_loop()
        self._web = Web()
        self._polls: dict[int, asyncio.Task[None]] = {}  # by source
        self._downloads: dict[Recording, asyncio.Task[None]] = {}
        self._hurried: set[int] = set()  # recordings to try now, whatever their back-off
        self._resting: dict[object, float] = {}  # work whose outcome could not be stored, and since when
        self._looked = time.monotonic()
        threading.Thread(target=self._loop.run_forever, name="feeds", daemon=True).start()

    def look(self, *, everything: bool = False) -> None:
        """Starts what is due or, before an edition, all that no server has asked us to put off."""
        self._loop.call_soon_threadsafe(self._look, everything)

    def busy(self) -> bool:
        """Starts the downloads that are due. On the loop, so never between a poll and those it leads to."""

        async def ask() -> bool:
            if not self._no_room:
                with self._noting_faults():
                    self._start_downloads()
            return bool(self._polls or self._downloads)

        return asyncio.run_coroutine_threadsafe(ask(), self._loop).result()

    @property
    def trouble(self) -> str | None:
        return self._own_fault or self._fault or (NO_ROOM if self._no_room else None)

    @property
    def stuck(self) -> bool:
        return time.monotonic() - self._looked > STALL_SECONDS

    def _look(self, everything: bool) -> None:
        with self._noting_faults():
            self._start_polls(everything)
            self._start_downloads()
        self._looked = time.monotonic()

    @contextmanager
    def _noting_faults(self) -> Iterator[None]:
        """The event loop would only print them."""
        try:
            yield
        except Exception as error:
            self._own_fault = explain("fetching", error, self._own_fault)
        else:
            self._own_fault = None

    def _start_polls(self, everything: bool) -> None:
        with self._context.home.open() as db:
            records = sources.feeds_to_poll(db, time.time(), everything=everything)
            if everything:
                self._hurried = {recording.id for recording in recordings.to_download(db)}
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
            due = [
                each
                for each in recordings.to_download(db)
                # A longer wait than any back-off means that the clock was set back.
                if (not now < each.due_at <= now + LONGEST_RETRY_AFTER or each.id in self._hurried)
                and each.source_id not in self._polls  # a poll under way may bring a renewed address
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
            with self._noting_faults():
                self._start_downloads()
