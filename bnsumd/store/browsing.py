"""What the page asks of the history. Each query reads only about as many rows as it shows."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from bnsumd.analysis import Story
from bnsumd.span import RATE
from bnsumd.store import fates, recordings
from bnsumd.store.database import Database
from bnsumd.store.editions import Edition
from bnsumd.store.recordings import Recording


@dataclass(frozen=True, slots=True)
class Saving:
    whole: int  # what there was to hear
    played: int


def latest_recordings(
    db: Database, digest_id: int, source_id: int | None, before: int | None, limit: int
) -> list[Recording]:
    """The newest broadcasts first, starting after the recording `before`."""
    last = recordings.get(db, before or 0)
    of_source = "source_id = ?" if source_id else "? IS NULL"
    rows = db.execute(
        f"SELECT * FROM recordings WHERE (aired_at, id) < (?, ?) AND {of_source}"
        " AND EXISTS (SELECT 1 FROM offers WHERE recording_id = id AND digest_id = ?)"
        " ORDER BY aired_at DESC, id DESC LIMIT ?",
        (*((last.aired_at, last.id) if last else (math.inf, 0)), source_id or None, digest_id, limit),
    )
    return [Recording(**row) for row in rows]


def live_sources(db: Database) -> list[int]:
    return [
        id for (id,) in db.execute("SELECT id FROM sources WHERE active AND kind IN ('stream', 'device')")
    ]


def sources_with_recordings(db: Database) -> set[int]:
    query = "SELECT 1 FROM recordings WHERE source_id = sources.id AND +state != 'skipped'"
    return {id for (id,) in db.execute(f"SELECT id FROM sources WHERE EXISTS ({query})")}


def source_names(db: Database, ids: Collection[int]) -> dict[int, str]:
    places = ", ".join("?" * len(ids))
    return dict(db.execute(f"SELECT id, name FROM sources WHERE id IN ({places})", tuple(ids)).fetchall())


def tally(db: Database, digest_id: int, recording_id: int) -> dict[str | None, int]:
    """How many of its stories met each fate."""
    query = "SELECT fate, count(*) FROM stories JOIN fates ON story_id = id WHERE recording_id = ?"
    return dict(
        db.execute(f"{query} AND +digest_id = ? GROUP BY +fate", (recording_id, digest_id)).fetchall()
    )


def edition_playing(db: Database, digest_id: int, recording_id: int, at: int) -> Edition | None:
    """The edition that played this position, while its audio lasts."""
    row = db.execute(
        "SELECT editions.* FROM stories CROSS JOIN fates ON story_id = stories.id"
        " CROSS JOIN editions ON editions.id = edition_id WHERE recording_id = ? AND fates.digest_id = ?"
        " AND ? BETWEEN min(start, clip_start) AND clip_end AND fate = ? AND online",
        (recording_id, digest_id, at, fates.CHOSEN),
    ).fetchone()
    return Edition(**row) if row else None


def is_first(db: Database, edition: Edition) -> bool:
    query = "SELECT 1 FROM editions WHERE digest_id = ? AND id < ? AND kind = 'regular' AND NOT notice"
    return not db.execute(query, (edition.digest_id, edition.id)).fetchone()


def kept_length(db: Database, digest_id: int) -> int:
    """The total length of the leads of the waiting stories that the owner has marked to keep."""
    waiting = fates.waiting(db, digest_id).values()
    return sum(each.story.lead.length for own in waiting for each in own if each.keep)


def story_at(db: Database, digest_id: int, recording_id: int, at: int) -> Story | None:
    """A line of captions may begin a moment before its story does."""
    known = fates.of(db, digest_id, recording_id) or fates.whether_played_or_not(db, digest_id, recording_id)
    return next((each.story for each in known if each.story.start <= at + RATE // 2 < each.story.end), None)


def savings(db: Database, digest_id: int, since: float) -> dict[int, Saving]:
    """By source, for the recordings that editions drew on: nobody would have sat through the others.

    Of live radio only the stories count, and not the hours of music between them.
    """
    rows = db.execute(
        "SELECT source_id, sum(iif(kind IN ('stream', 'device'), told, length)), sum(played) FROM ("
        " SELECT recording_id, sum(end - start) AS told, sum(clip_end - clip_start) AS played"
        " FROM editions CROSS JOIN fates ON edition_id = editions.id"
        " CROSS JOIN stories ON stories.id = story_id"
        " WHERE editions.digest_id = ? AND published_at >= ? AND fate = ? GROUP BY recording_id"
        ") CROSS JOIN recordings ON recordings.id = recording_id JOIN sources ON sources.id = source_id"
        " GROUP BY source_id",
        (digest_id, since, fates.CHOSEN),
    )
    return {source_id: Saving(max(whole, played), played) for source_id, whole, played in rows}
