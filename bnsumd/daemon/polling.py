"""One poll of one feed, from the request to the rows."""

import asyncio
import time

import structlog

from bnsumd.config import Source
from bnsumd.secrets import publishable
from bnsumd.sources.feed.episode import Episode, Feed, PollState
from bnsumd.sources.feed.poll import Polled, poll
from bnsumd.sources.feed.schedule import next_poll
from bnsumd.sources.feed.sift import sift
from bnsumd.sources.http import FetchError, Web
from bnsumd.store import codec, episodes, recordings, sources
from bnsumd.store.database import Database, transaction
from bnsumd.store.home import Home
from bnsumd.store.sources import SourceRecord

log = structlog.get_logger()


def poll_state(record: SourceRecord) -> PollState:
    return codec.load(PollState, record.poll_state or "{}")


async def poll_feed(web: Web, home: Home, source: Source, record: SourceRecord) -> None:
    try:
        polled = await poll(web, source, poll_state(record), time.time())
    except FetchError as error:
        await asyncio.to_thread(_failed, home, source, record, str(error), error.retry_after)
    except Exception as error:
        # Our own fault, but the listener must still learn that this source is missing.
        log.exception("a poll broke off", source=source.name)
        cause = f"the feed could not be read ({type(error).__name__}); see the log"
        await asyncio.to_thread(_failed, home, source, record, cause, None)
    else:
        await asyncio.to_thread(_succeeded, home, source, record, polled)


def _failed(home: Home, source: Source, record: SourceRecord, error: str, retry_after: float | None) -> None:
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
        taken = _absorb(db, source, record, polled.feed, now) if polled.feed else 0
        sources.succeeded(
            db, record.id, now, poll_state=state, due_at=now + next_poll(source, 0), barred_until=0
        )
    if taken or record.failures:
        log.info("polled", source=source.name, new=taken)


def _absorb(db: Database, source: Source, record: SourceRecord, feed: Feed, now: float) -> int:
    seen = episodes.seen(db, record.id)
    same_address = poll_state(record).source_key == source.key
    sifted = sift(source, feed, seen, now, record.succeeded_at if same_address else None)
    for episode_id, episode in sifted.changed.items():
        episodes.update(db, episode_id, episode)
    for episode, _reason in sifted.passed:
        episodes.add(db, record.id, episode)
    for episode in sifted.take:
        episodes.add(db, record.id, episode, _announce(db, source, record.id, episode, now))
    episodes.forget_departed(db, seen | sifted.changed, feed)
    sources.update(db, record.id, rolling=sifted.rolling)
    return len(sifted.take)


def _announce(db: Database, source: Source, source_id: int, episode: Episode, now: float) -> int:
    return recordings.add(
        db,
        source_id,
        "announced",
        title=episode.title,
        link=publishable(episode.link or "", source) or publishable(episode.url, source, audio=True),
        aired_at=min(episode.published or now, now),
        now=now,
    )
