"""Recordings on their way from a source to an analysis.

announced -> stored -> analysed      an episode; a folder's file starts as stored
live -> stored -> analysed           a take of live audio
failed, skipped                      given up on; a copy of another, or no longer wanted
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal

from bnsumd.span import RATE
from bnsumd.store import fates, heard, sources
from bnsumd.store.database import Database, transaction, update_row
from bnsumd.store.sources import LIVE_KINDS

State = Literal["announced", "stored", "live", "analysed", "failed", "skipped"]

_ACTIVE = "+source_id IN (SELECT id FROM sources WHERE active)"
_WAITING = "id IN (SELECT recording_id FROM waiting)"
_WANTED_IN_FULL = (
    "id IN (SELECT recording_id FROM editions INDEXED BY editions_due_in_full"
    " CROSS JOIN fates ON edition_id = editions.id JOIN stories ON stories.id = story_id WHERE full_due)"
)
_OFFER = "SELECT 1 FROM offers WHERE recording_id = recordings.id AND digest_id = ?"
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
    fresh_at: float | None
    offer: int
    kept_from: float | None = field(compare=False)  # clean-up sets it, which overtakes no work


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
    fresh_at: float | None = None,
) -> int:
    with transaction(db):
        cursor = db.execute(
            "INSERT INTO recordings"
            " (source_id, state, title, link, aired_at, added_at, path, digest, fresh_at)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (source_id, state, title, link, aired_at, now, path, digest, fresh_at),
        )
        id = cursor.lastrowid or 0
        for digest_id in fates.turns(db, id):
            if heard.covers(db, digest_id, source_id, aired_at):
                pass_over(db, digest_id, id)
    return id


def pass_over(db: Database, digest_id: int, recording_id: int) -> None:
    """Notes that a digest dealt with all of this recording before a restore.

    If no other digest wants it, it is skipped.
    """
    fates.pass_over(db, digest_id, recording_id, fates.WHOLE)
    if _select(
        db, "id = ? AND settled = ? AND state NOT IN ('analysed', 'skipped')", recording_id, fates.WHOLE
    ):
        advance(db, recording_id, "skipped", error=heard.REASON)


def _select(db: Database, condition: str, *values: Any) -> list[Recording]:
    return [Recording(**row) for row in db.execute(f"SELECT * FROM recordings WHERE {condition}", values)]


def get(db: Database, recording_id: int) -> Recording | None:
    return next(iter(_select(db, "id = ?", recording_id)), None)


def to_download(db: Database) -> list[Recording]:
    """The episodes to download, those with the fewest failures first."""
    feeds = "+source_id IN (SELECT id FROM sources WHERE active AND kind = 'feed')"
    return _select(db, f"state = 'announced' AND {feeds} ORDER BY attempts, id")


def to_copy_again(db: Database, source_id: int) -> list[Recording]:
    return _select(db, "state = 'announced' AND +source_id = ?", source_id)


def needing_audio(db: Database) -> list[Recording]:
    needed = f"state = 'stored' OR state = 'analysed' AND {_WAITING}"
    return _select(db, f"path IS NOT NULL AND ({needed}) AND {_ACTIVE}")


def paths(db: Database) -> set[str]:
    return {path for (path,) in db.execute("SELECT path FROM recordings WHERE path IS NOT NULL")}


def last_id(db: Database) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM recordings").fetchone()[0])


def next_to_analyse(
    db: Database, now: float, longest_delay: float, paused: Iterable[int] = ()
) -> Recording | None:
    """The oldest first, so that a source's memory and repeats build up in the order of broadcast.

    One that is due further ahead than `longest_delay` was put off before the clock was set back. Of the
    sources in `paused`, only those come that were analysed before: their owner has made a correction.
    """
    corrected = f"length AND +source_id IN ({', '.join(map(str, paused))})"
    due = f"state = 'stored' AND due_at NOT BETWEEN ?1 AND ?1 + ?2 AND ({_ACTIVE} OR {corrected})"
    # Left to itself, SQLite would sort the whole queue for each recording.
    query = f"SELECT * FROM recordings INDEXED BY recordings_to_analyse WHERE {due}"
    row = db.execute(f"{query} ORDER BY attempts, aired_at LIMIT 1", (now, longest_delay)).fetchone()
    return Recording(**row) if row else None


def next_to_transcribe(db: Database) -> Recording | None:
    """Those still waiting for an edition come first, the newest of them foremost."""
    due = f"words = 'wanted' AND +state = 'analysed' AND {_ACTIVE}"
    return next(iter(_select(db, f"{due} ORDER BY settled > 0, aired_at DESC LIMIT 1")), None)


def has_copy(db: Database, recording: Recording, digest: str) -> bool:
    """Whether another recording of the same source has these bytes."""
    same = "digest = ? AND +source_id = ? AND id != ? AND +state IN ('stored', 'analysed')"
    return bool(_select(db, same, digest, recording.source_id, recording.id))


def unreported_failures(db: Database, digest_id: int) -> list[Recording]:
    """The recordings that failed or will be tried again, if no edition of this digest has said so yet."""
    failed = "state IN ('announced', 'stored', 'failed') AND error IS NOT NULL"
    return _select(
        db, f"{failed} AND EXISTS ({_OFFER} AND NOT reported) AND {_ACTIVE} ORDER BY id", digest_id
    )


def playable_since(db: Database, digest_id: int, since: float) -> list[Recording]:
    """The digest's analysed recordings that went out or arrived since then, and still have their audio."""
    recent = "max(coalesce(fresh_at, 0), aired_at + length / ?) >= ?"
    here = "path IS NOT NULL AND length AND +state IN ('analysed', 'stored', 'live')"
    return _select(db, f"{here} AND {recent} AND EXISTS ({_OFFER}) ORDER BY +id", RATE, since, digest_id)


def recent_failures(db: Database, now: float) -> list[Recording]:
    """Last month's news has no place in tomorrow's edition."""
    failed = "state = 'failed' OR words = 'failed' OR state IN ('announced', 'stored') AND error IS NOT NULL"
    return _select(db, f"({failed}) AND added_at > ? AND {_ACTIVE}", now - FAILURE_MATTERS_SECONDS)


def with_audio(db: Database, source_id: int) -> list[Recording]:
    return _select(db, "source_id = ? AND path IS NOT NULL AND state != 'skipped'", source_id)


def pending(db: Database) -> list[Recording]:
    return _select(db, "state IN ('announced', 'stored')")


def given_up(db: Database, now: float) -> list[Recording]:
    """The recordings that failed for good in the last week."""
    return _select(db, "state = 'failed' AND added_at > ?", now - FAILURE_MATTERS_SECONDS)


def latest_analysed(db: Database, source_id: int, limit: int) -> list[Recording]:
    return _select(
        db, "source_id = ? AND +state = 'analysed' ORDER BY aired_at DESC LIMIT ?", source_id, limit
    )


def spent(db: Database, before: float = inf) -> list[Recording]:
    """The recordings whose audio no edition needs, oldest first. `before` is on the clock of `clock.py`."""
    done = f"path IS NOT NULL AND +state IN ('analysed', 'failed', 'skipped') AND NOT {_WAITING}"
    old = "coalesce(kept_from, 9e99) < ?"
    return _select(db, f"{done} AND NOT {_WANTED_IN_FULL} AND {old} ORDER BY +id", before)


def analysed_takes(db: Database) -> list[Recording]:
    """Live audio that is still here, newest first."""
    live = f"source_id IN (SELECT id FROM sources WHERE kind IN {LIVE_KINDS})"
    return _select(db, f"path IS NOT NULL AND +state = 'analysed' AND {live} ORDER BY +id DESC")


def is_live(db: Database, recording_id: int) -> bool:
    return bool(_select(db, "id = ? AND state = 'live'", recording_id))


def with_finished_stories(db: Database, digest_id: int) -> set[int]:
    """The ids of the recordings that have a story waiting, leaving out takes still being recorded."""
    found = db.execute(
        "SELECT recording_id FROM waiting CROSS JOIN recordings ON recordings.id = recording_id"
        " WHERE digest_id = ? AND state = 'analysed'",
        (digest_id,),
    )
    return {id for (id,) in found}


def update(db: Database, recording_id: int, **columns: Any) -> None:
    update_row(db, "recordings", recording_id, columns)


def advance(db: Database, recording_id: int, state: State, **columns: Any) -> None:
    """Enters a stage with a clean slate."""
    with transaction(db):
        db.execute("UPDATE offers SET reported = FALSE WHERE recording_id = ? AND reported", (recording_id,))
        update(db, recording_id, **{"attempts": 0, "due_at": 0, "error": None} | columns, state=state)


def skip_inactive(db: Database) -> None:
    """What a paused or removed source left unfinished would be old news by the time that it came back."""
    unfinished = f"state IN ('announced', 'stored') AND NOT {_ACTIVE}"
    db.execute(f"UPDATE recordings SET state = 'analysed', error = NULL WHERE {unfinished} AND length")
    db.execute(
        "UPDATE recordings SET state = 'skipped', error = 'its source was paused or removed'"
        f" WHERE {unfinished}"
    )


def analyse_waiting_again(db: Database, source_id: int, also: int | None = None) -> None:
    """Queues the source's unplayed recordings again, after its voices have been corrected."""
    kept = "source_id = ? AND state = 'analysed' AND path IS NOT NULL"
    for recording in _select(db, f"{kept} AND (settled = 0 OR id IS ?)", source_id, also):
        advance(db, recording.id, "stored")


def awaiting_edition(db: Database, source_id: int) -> list[Recording]:
    """The source's latest analysed recordings that no edition has dealt with yet."""
    return [each for each in latest_analysed(db, source_id, 50) if each.path and not each.settled]


def analyse_again(db: Database, recording_id: int) -> None:
    """Queues a recording again, because its transcript or chapters have come late."""
    with transaction(db):
        if _select(db, "id = ? AND state = 'analysed' AND path IS NOT NULL", recording_id):
            advance(db, recording_id, "stored")


def try_source_now(db: Database, source_id: int, now: float) -> None:
    """Has a feed polled whatever its back-off, and the source's recent failures tried again."""
    with transaction(db):
        sources.update(db, source_id, due_at=0, barred_until=0)
        for recording in recent_failures(db, now):
            if recording.source_id == source_id:
                retry(db, recording)


def retry(db: Database, recording: Recording) -> bool:
    """Whether it could be queued again. A failed episode is fetched afresh: the download may be at fault."""
    kind = sources.get(db, recording.source_id).kind
    can_fetch = kind == "feed" or (kind == "folder" and not recording.path)
    fetch = can_fetch and recording.state in ("announced", "failed")
    if recording.state == "live" or not (fetch or recording.path):
        return False
    advance(db, recording.id, "announced" if fetch else "stored", offer=0)
    return True


def follow_clock(db: Database, after_id: int, since: float, until: float, jump: float) -> None:
    """Moves the dates that our own clock gave, between those times, to what still waits: it has jumped."""
    db.execute(
        "UPDATE recordings SET added_at = added_at + ?3, fresh_at = fresh_at + ?3,"
        " aired_at = aired_at + iif(abs(aired_at - added_at) < 120, ?3, 0)"
        " WHERE id > ?1 AND settled = 0 AND added_at BETWEEN ?2 AND ?4",
        (after_id, since, jump, until),
    )


def reconsider_stale(db: Database, now: float) -> None:
    """What was fetched and called stale by a clock that has since been set back is judged again."""
    stale = "SELECT min(fate IS 'stale') FROM stories JOIN fates ON story_id = stories.id"
    early = "path IS NOT NULL AND added_at > ?1 + 86400 AND +aired_at <= ?1 AND +state = 'analysed'"
    for recording in _select(db, f"{early} AND ({stale} WHERE recording_id = recordings.id)", now):
        with transaction(db):
            own = "SELECT id FROM stories WHERE recording_id = ?"
            db.execute(f"DELETE FROM fates WHERE story_id IN ({own})", (recording.id,))
            db.execute("UPDATE offers SET settled = 0 WHERE recording_id = ?", (recording.id,))
            advance(db, recording.id, "stored", added_at=now)


def hand_over(db: Database, source_id: int, but: int | None = None) -> None:
    """Gives the source's takes to the full analysis. After a crash, that is whatever reached the disk."""
    for take in _select(db, "source_id = ? AND state = 'live' AND id IS NOT ?", source_id, but):
        advance(db, take.id, "stored")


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
