"""Queries about live takes."""

from bnsumd.span import RATE
from bnsumd.store import recordings
from bnsumd.store.database import Database


def hand_over(db: Database, source_id: int, but: int | None = None) -> None:
    """Gives the source's takes to the full analysis. After a crash, that is whatever reached the disk."""
    for take in recordings.select(db, "source_id = ? AND state = 'live' AND id IS NOT ?", source_id, but):
        recordings.advance(db, take.id, "stored")


def seconds_without_story(db: Database, source_id: int) -> float:
    """How much audio has been analysed since the last take that held a story."""
    total = 0
    for length, has_story in db.execute(
        "SELECT length, EXISTS (SELECT 1 FROM stories WHERE recording_id = recordings.id)"
        " FROM recordings WHERE source_id = ? ORDER BY aired_at DESC",
        (source_id,),
    ).fetchall():
        if has_story:
            break
        total += length
    return total / RATE
