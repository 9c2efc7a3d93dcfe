"""Each digest's record of the stories: which wait for it, and what became of the others."""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from bnsumd.analysis import Stop, Story
from bnsumd.span import Span, samples
from bnsumd.store import codec, identity
from bnsumd.store.database import Database

CHOSEN = "chosen"
WITHDRAWN = "withdrawn"  # its source was paused or removed, or its audio was gone
WHOLE = 2**40  # as a position: beyond the end of any recording
SAME_START = samples(2)  # by which two analyses may differ on where one story begins
FIRST_NEWS_SECONDS = 86_400  # before a source's newest recording: what a new follower starts with

_FATES = (
    "SELECT stories.*, fates.*, keep FROM stories CROSS JOIN fates ON fates.story_id = id"
    " LEFT JOIN marks USING (story_id, digest_id)"
)


@dataclass(frozen=True, slots=True)
class Outcome:
    story: Story
    fate: str
    clip: Span | None = None
    cause: str = ""  # the word or the other story that its fate came of


@dataclass(frozen=True, slots=True)
class Known:
    """A story as one digest knows it."""

    id: int
    story: Story
    fate: str | None
    clip: Span | None
    cause: str
    edition_id: int | None
    keep: bool | None  # its mark
    is_held: bool  # the latest analysis does not find it, and it waits only because of a mark


@dataclass(frozen=True, slots=True, eq=False)
class PastStory:
    """A story that an earlier edition dealt with."""

    story: Story
    source: str
    aired_at: float
    fate: str


def offer(db: Database, recording_id: int) -> None:
    """Has the recording's stories wait for each digest in which they have not had their turn.

    A story that the latest analysis does not find goes on waiting if it is marked, or if a dropped story
    has swallowed it. So a mark holds for just the news that it was made on.
    """
    db.execute(
        "WITH own AS (SELECT * FROM stories WHERE recording_id = ?1), held AS ("
        " SELECT own.id, digest_id FROM own, own AS marked JOIN marks ON story_id = marked.id"
        " WHERE own.standing = 'gone' AND own.lead_end <= (SELECT length FROM recordings WHERE id = ?1)"
        " AND (marked.id = own.id OR NOT keep AND marked.standing = 'found'"
        " AND own.start > marked.start + ?2 AND (own.start + own.lead_end) / 2 < marked.lead_end)"
        ") DELETE FROM fates WHERE story_id IN (SELECT id FROM own WHERE standing != 'found')"
        " AND +fate IS NULL AND (story_id, digest_id) NOT IN held",
        (recording_id, SAME_START),
    )
    db.execute(
        "INSERT OR IGNORE INTO fates (story_id, digest_id) SELECT stories.id, digest_id"
        " FROM offers JOIN digests ON digests.id = digest_id JOIN stories USING (recording_id)"
        " WHERE recording_id = ? AND active AND standing = 'found' AND start >= settled",
        (recording_id,),
    )


def start_following(db: Database, digest_id: int, source_id: int, now: float) -> None:
    """Offers the digest the source's latest day of news, and whatever is still to be analysed."""
    rows = db.execute(
        "SELECT id, aired_at, state != 'analysed' AS is_coming FROM recordings WHERE source_id = ?"
        " AND (state = 'announced' OR path IS NOT NULL AND state != 'skipped')",
        (source_id,),
    ).fetchall()
    since = min(now, max((row["aired_at"] for row in rows), default=0)) - FIRST_NEWS_SECONDS
    for id, aired_at, is_coming in rows:
        pass_over(
            db, digest_id, id, 0 if is_coming or aired_at > since or is_offered(db, digest_id, id) else WHOLE
        )
        offer(db, id)


def stop_following(db: Database, digest_id: int, source_id: int) -> None:
    """The digest forgets the source's recordings, except those that its editions played from."""
    query = "SELECT id FROM recordings JOIN offers ON recording_id = id WHERE source_id = ? AND digest_id = ?"
    for (id,) in db.execute(query, (source_id, digest_id)).fetchall():
        if played_clips(db, digest_id, id):
            pass_over(db, digest_id, id, WHOLE)
            continue
        own = "digest_id = ? AND story_id IN (SELECT id FROM stories WHERE recording_id = ?)"
        db.execute(f"DELETE FROM fates WHERE {own}", (digest_id, id))
        db.execute("DELETE FROM offers WHERE digest_id = ? AND recording_id = ?", (digest_id, id))
        _sum_up(db, id)


def stop_waiting(db: Database, digest_id: int) -> None:
    """Drops a removed digest's waiting stories, so that no audio is kept for it.

    If the digest returns, it is offered them again.
    """
    unheard = waiting(db, digest_id)
    db.execute("DELETE FROM fates WHERE digest_id = ? AND fate IS NULL", (digest_id,))
    for id in unheard:
        _sum_up(db, id)


def _sum_up(db: Database, recording_id: int) -> None:
    """Sets off the trigger that tells the recording what holds for all its digests."""
    db.execute("UPDATE offers SET settled = settled WHERE recording_id = ?", (recording_id,))


def is_offered(db: Database, digest_id: int, recording_id: int) -> bool:
    query = "SELECT 1 FROM offers WHERE digest_id = ? AND recording_id = ?"
    return bool(db.execute(query, (digest_id, recording_id)).fetchone())


def turns(db: Database, recording_id: int) -> dict[int, int]:
    """By digest, the position before which the recording has had its turn."""
    query = "SELECT digest_id, settled FROM offers WHERE recording_id = ?"
    return dict(db.execute(query, (recording_id,)).fetchall())


def pass_over(db: Database, digest_id: int, recording_id: int, until: int) -> None:
    """What starts before `until` has had its turn in that digest, and waits no more."""
    key = digest_id, recording_id
    db.execute("INSERT OR IGNORE INTO offers (digest_id, recording_id) VALUES (?, ?)", key)
    query = "UPDATE offers SET settled = max(settled, ?) WHERE digest_id = ? AND recording_id = ?"
    db.execute(query, (until, *key))
    db.execute(
        "DELETE FROM fates WHERE digest_id = ? AND fate IS NULL"
        " AND story_id IN (SELECT id FROM stories WHERE recording_id = ? AND start < ?)",
        (*key, until),
    )


def settle(
    db: Database,
    digest_id: int,
    recording_id: int,
    outcomes: Sequence[Outcome],
    until: int,
    edition_id: int | None,
) -> None:
    """Records what planning saw, in place of anything that a later analysis has put before `until`."""
    rows = db.execute(
        "SELECT * FROM stories LEFT JOIN fates ON story_id = id AND digest_id = ?"
        " WHERE recording_id = ? AND fate IS NULL AND (standing = 'found' OR digest_id IS NOT NULL)",
        (digest_id, recording_id),
    )
    known = {row["id"]: identity.from_row(row) for row in rows}
    ids = identity.pair(known, [outcome.story for outcome in outcomes])
    for index, each in enumerate(outcomes):
        id = ids.get(index) or identity.write(db, recording_id, each.story, None, "gone")
        told = None if known.get(id, each.story) == each.story else codec.dump(Story, each.story)
        clip = each.clip and each.clip.start, each.clip and each.clip.end
        db.execute(
            "REPLACE INTO fates VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (id, digest_id, each.fate, each.cause, edition_id, *clip, told),
        )
    pass_over(db, digest_id, recording_id, until)


def remember_as_told(db: Database, story_id: int, story: Story) -> None:
    """Keeps the story as it was in the digests that have dealt with it. Call it before the row changes."""
    query = "UPDATE fates SET told = ? WHERE story_id = ? AND fate IS NOT NULL AND told IS NULL"
    db.execute(query, (codec.dump(Story, story), story_id))


def mark_reported(db: Database, digest_id: int, recording_id: int) -> None:
    query = "UPDATE offers SET reported = TRUE WHERE digest_id = ? AND recording_id = ?"
    db.execute(query, (digest_id, recording_id))


def of(db: Database, digest_id: int, recording_id: int) -> list[Known]:
    """The recording's stories, in running order."""
    query = f"{_FATES} WHERE fates.digest_id = ? AND recording_id = ?"
    return _in_order(db.execute(query, (digest_id, recording_id)))


def waiting(db: Database, digest_id: int) -> dict[int, list[Known]]:
    """The stories that wait for the digest, by recording and in running order."""
    rows = db.execute(
        f"{_FATES} WHERE id IN (SELECT id FROM waiting WHERE digest_id = ?1) AND fates.digest_id = ?1"
        " ORDER BY recording_id",
        (digest_id,),
    )
    return {id: _in_order(own) for id, own in groupby(rows, lambda row: row["recording_id"])}


def whether_played_or_not(db: Database, digest_id: int, recording_id: int) -> list[Known]:
    """The recording's stories as they would wait for a digest that had heard none of it, with its marks."""
    rows = db.execute(
        "SELECT stories.*, keep, NULL AS fate, NULL AS told, NULL AS clip_start, NULL AS edition_id,"
        " '' AS cause FROM stories LEFT JOIN marks ON story_id = id AND digest_id = ?"
        " WHERE recording_id = ? AND (standing = 'found' OR standing = 'gone' AND keep IS NOT NULL)",
        (digest_id, recording_id),
    )
    return _in_order(rows)


def is_awaited(db: Database, recording_id: int) -> bool:
    """Whether any digest has a story of this recording waiting."""
    return bool(db.execute(f"{_FATES} WHERE recording_id = ? AND fate IS NULL", (recording_id,)).fetchone())


def played(db: Database, edition_id: int) -> dict[tuple[int, int], Story]:
    """The edition's stories, by recording and the start of the clip."""
    query = "SELECT * FROM fates JOIN stories ON id = story_id WHERE edition_id = ? AND fate = ?"
    return {
        (row["recording_id"], row["clip_start"]): _as_told(row)
        for row in db.execute(query, (edition_id, CHOSEN))
    }


def played_clips(db: Database, digest_id: int, recording_id: int) -> list[Span]:
    query = f"{_FATES} WHERE fates.digest_id = ? AND recording_id = ? AND fate = ?"
    rows = db.execute(query, (digest_id, recording_id, CHOSEN))
    return [Span(row["clip_start"], row["clip_end"]) for row in rows]


def dealt_with(
    db: Database, digest_id: int, since: float, fates: Sequence[str], limit: int
) -> list[PastStory]:
    """The latest stories with words that went out after `since` and met one of these fates.

    A story counts as dropped for as long as it is marked so, whatever became of it.
    """
    rows = db.execute(
        "SELECT stories.*, told, aired_at, name, iif(NOT keep, 'dropped', nullif(fate, 'dropped')) AS verdict"
        " FROM recordings CROSS JOIN stories ON recording_id = recordings.id"
        " CROSS JOIN fates ON fates.story_id = stories.id LEFT JOIN marks USING (story_id, digest_id)"
        " JOIN sources ON sources.id = source_id"
        " WHERE aired_at > ? AND fates.digest_id = ? AND text != '' AND fate IS NOT NULL"
        f" AND verdict IN ({', '.join('?' * len(fates))}) ORDER BY aired_at DESC, start LIMIT ?",
        (since, digest_id, *fates, limit),
    )
    return [PastStory(_as_told(row), row["name"], row["aired_at"], row["verdict"]) for row in rows]


def _as_told(row: sqlite3.Row) -> Story:
    """A story that had its turn without words takes those that have been found since."""
    if not row["told"]:
        return identity.from_row(row)
    told = codec.load(Story, row["told"])
    if told.text or not row["text"]:
        return told
    return replace(told, **identity.words_of(row))


def _in_order(rows: Iterable[sqlite3.Row]) -> list[Known]:
    """A waiting story ends where one that is held begins."""
    known = sorted(map(_known, rows), key=lambda each: each.story.start)
    for index in reversed(range(1, len(known))):
        before, each = known[index - 1 : index + 1]
        is_cut = not before.fate and not each.fate and (each.is_held or before.is_held)
        if is_cut and before.story.start < each.story.start < before.story.end:
            known[index - 1] = replace(before, story=_until(before.story, each.story.start))
    return known


def _until(story: Story, end: int) -> Story:
    return replace(
        story, stops=tuple(stop for stop in story.stops if stop.at <= end) or (Stop(end),), end=end
    )


def _known(row: sqlite3.Row) -> Known:
    return Known(
        row["id"],
        _as_told(row),
        row["fate"],
        None if row["clip_start"] is None else Span(row["clip_start"], row["clip_end"]),
        row["cause"],
        row["edition_id"],
        None if row["keep"] is None else bool(row["keep"]),
        is_held=row["fate"] is None and row["standing"] == "gone",
    )
