"""Recordings on their way from a source to an analysis.

announced -> stored -> analysed      an episode; a folder's file starts as stored
live -> stored -> analysed           a take of live audio
failed, skipped                      given up on; a copy of another, or no longer wanted
"""

from dataclasses import dataclass
from typing import Any, Literal

from bnsumd.store.database import Database

State = Literal["announced", "stored", "live", "analysed", "failed", "skipped"]

OF_ACTIVE_SOURCES = "+source_id IN (SELECT id FROM sources WHERE active)"  # a condition for `select`
FAILURE_MATTERS_SECONDS = 7 * 86_400


@dataclass(frozen=True, slots=True)
class Recording:
    """A row of `recordings`; the schema explains the fields. Its audio is at `home.root / path`."""

    id: int
    source_id: int
    state: State
    title: str
    link: str | None
    aired_at: float
    added_at: float
    path: str | None
    digest: str | None
    attempts: int
    due_at: float
    error: str | None
    reported: bool
    length: int
    is_news: bool
    settled: int
    words: Literal["wanted", "done", "failed"] | None


def add(
    db: Database,
    source_id: int,
    state: State,
    *,
    title: str,
    aired_at: float,
    now: float,
    link: str | None = None,
    path: str | None = None,
    digest: str | None = None,
) -> int:
    cursor = db.execute(
        "INSERT INTO recordings (source_id, state, title, link, aired_at, added_at, path, digest)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (source_id, state, title, link, aired_at, now, path, digest),
    )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def select(db: Database, condition: str, *values: Any) -> list[Recording]:
    return [Recording(**row) for row in db.execute(f"SELECT * FROM recordings WHERE {condition}", values)]


def get(db: Database, recording_id: int) -> Recording | None:
    return next(iter(select(db, "id = ?", recording_id)), None)


def update(db: Database, recording_id: int, **columns: Any) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    db.execute(f"UPDATE recordings SET {assignments} WHERE id = ?", (*columns.values(), recording_id))


def advance(db: Database, recording_id: int, state: State, **columns: Any) -> None:
    """Enters a stage with a clean slate."""
    update(
        db, recording_id, **{"attempts": 0, "due_at": 0, "error": None, "reported": 0} | columns, state=state
    )


def skip_inactive(db: Database) -> None:
    """What a paused or removed source left unfinished would be old news by the time that it came back."""
    db.execute(
        "UPDATE recordings SET state = 'skipped', error = 'its source was paused or removed'"
        f" WHERE state IN ('announced', 'stored') AND NOT {OF_ACTIVE_SOURCES}"
    )


def analyse_waiting_again(db: Database, source_id: int) -> None:
    """For after a correction to the source's memory. The daemon notices within seconds."""
    for recording in select(
        db, "source_id = ? AND state = 'analysed' AND settled = 0 AND path IS NOT NULL", source_id
    ):
        advance(db, recording.id, "stored")
