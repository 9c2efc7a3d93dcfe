"""Putting recordings back in the queue."""

import time

from bnsumd.store import episodes, recordings
from bnsumd.store.database import Database
from bnsumd.store.recordings import Recording


def failed(db: Database) -> list[Recording]:
    """Recent ones only: last month's news has no place in tomorrow's edition."""
    return recordings.select(
        db,
        "(state = 'failed' OR words = 'failed' OR state IN ('announced', 'stored') AND error IS NOT NULL)"
        f" AND added_at > ? AND {recordings.OF_ACTIVE_SOURCES}",
        time.time() - recordings.FAILURE_MATTERS_SECONDS,
    )


def of_source(db: Database, source_id: int) -> list[Recording]:
    return recordings.select(db, "source_id = ? AND path IS NOT NULL AND state != 'skipped'", source_id)


def queue(db: Database, recording: Recording) -> bool:
    """A failed episode is fetched afresh, in case the fault was in the download."""
    if recording.state == "live":
        return False
    fetch = recording.state in ("announced", "failed") and episodes.of_recording(db, recording.id)
    if fetch or recording.path:
        recordings.advance(db, recording.id, "announced" if fetch else "stored")
    return bool(fetch or recording.path)
