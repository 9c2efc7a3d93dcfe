"""One attempt at one episode's audio, from the request to the row."""

import asyncio
import time
from dataclasses import replace
from pathlib import Path

import structlog

from bnsumd.config import Source
from bnsumd.daemon.polling import poll_state
from bnsumd.sources.feed.download import download, download_transcript
from bnsumd.sources.feed.schedule import next_download
from bnsumd.sources.http import FetchError, Web
from bnsumd.store import episodes, recordings, sources
from bnsumd.store.database import transaction
from bnsumd.store.home import Home
from bnsumd.store.recordings import Recording
from bnsumd.store.space import is_disk_full

log = structlog.get_logger()


async def fetch_audio(web: Web, home: Home, source: Source, recording: Recording) -> None:
    with home.open() as db:
        episode = episodes.of_recording(db, recording.id)  # read now: a signed address may have been renewed
        local = poll_state(sources.get(db, recording.source_id)).local
    path = home.downloads / f"{recording.id}.audio"
    try:
        if episode is None:
            raise FetchError("the episode has left its feed", permanent=True)
        fetched = await download(web, source, episode.url, path, local=local)
        if episode.transcript_url:
            await download_transcript(
                web, source, episode.transcript_url, path.with_suffix(".vtt"), local=local
            )
    except FetchError as error:
        await asyncio.to_thread(_failed, home, source, recording, error)
    except Exception as error:
        await asyncio.to_thread(_broke_off, home, source, recording, error)
    else:
        await asyncio.to_thread(_stored, home, source, recording, path, fetched.sha256)


def _broke_off(home: Home, source: Source, recording: Recording, error: Exception) -> None:
    if is_disk_full(error):  # no fault of the episode's, so it is never given up for this
        _failed(
            home,
            source,
            replace(recording, attempts=min(recording.attempts, 3)),
            FetchError("the disk is full"),
        )
    else:
        log.error("a download broke off", source=source.name, exc_info=error)
        _failed(
            home,
            source,
            recording,
            FetchError(f"it could not be saved ({type(error).__name__}); see the log"),
        )


def _failed(home: Home, source: Source, recording: Recording, error: FetchError) -> None:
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
        copy = recordings.select(
            db,
            "digest = ? AND +source_id = ? AND id != ? AND +state IN ('stored', 'analysed')",
            *(digest, recording.source_id, recording.id),
        )
        kept = str(path.relative_to(home.root))
        if copy:
            recordings.advance(
                db, recording.id, "skipped", path=kept, error="the same audio as an earlier episode"
            )
        else:
            recordings.advance(db, recording.id, "stored", path=kept, digest=digest)
    log.info("passed over a copy" if copy else "downloaded", source=source.name, title=recording.title)
