"""The items that each feed has shown."""

from collections.abc import Mapping

from bnsumd.sources.feed.episodes import Episode, Feed
from bnsumd.span import RATE
from bnsumd.store import codec, fates, recordings
from bnsumd.store.database import Database

# Items are remembered for a while after they leave their feed, since some come back.
REMEMBERED = 2000
STAND_IN = "the server sent a short notice in place of the episode; the show may now play only in its own app"


def seen(db: Database, source_id: int) -> dict[int, Episode]:
    rows = db.execute("SELECT id, episode FROM episodes WHERE source_id = ? ORDER BY id", (source_id,))
    return {id: codec.load(Episode, text) for id, text in rows}


def add(db: Database, source_id: int, episode: Episode, recording_id: int | None = None) -> None:
    db.execute(
        "INSERT INTO episodes (source_id, episode, recording_id) VALUES (?, ?, ?)",
        (source_id, codec.dump(Episode, episode), recording_id),
    )


def update(db: Database, episode_id: int, episode: Episode) -> None:
    db.execute("UPDATE episodes SET episode = ? WHERE id = ?", (codec.dump(Episode, episode), episode_id))


def of_recording(db: Database, recording_id: int) -> Episode | None:
    row = db.execute("SELECT episode FROM episodes WHERE recording_id = ?", (recording_id,)).fetchone()
    return codec.load(Episode, row["episode"]) if row else None


def is_stand_in(db: Database, recording_id: int, length: int) -> bool:
    """Whether audio of `length` samples is not the episode that the feed announced."""
    episode = of_recording(db, recording_id)
    return bool(episode and episode.is_stand_in(length / RATE, is_shared=bool(_sharers(db, recording_id))))


def withdraw_stand_ins(db: Database, copy_id: int) -> None:
    """A copy may be what shows that an earlier episode's audio is a notice."""
    for id, length in _sharers(db, copy_id):
        if length and is_stand_in(db, copy_id, length):
            recordings.advance(db, copy_id, "failed", error=STAND_IN)
            if is_stand_in(db, id, length):
                for digest_id in fates.turns(db, id):
                    fates.pass_over(db, digest_id, id, length)


def _sharers(db: Database, recording_id: int) -> list[tuple[int, int]]:
    """The id and length of each episode of another title that its feed gave the same bytes for."""
    return db.execute(
        "SELECT other.id, other.length FROM recordings AS own CROSS JOIN recordings AS other"
        " ON other.digest = own.digest"
        " WHERE own.id = ? AND +other.source_id = own.source_id AND other.title != own.title",
        (recording_id,),
    ).fetchall()


def forget_departed(db: Database, known: Mapping[int, Episode], feed: Feed) -> None:
    """`known` is as of this poll. An address says nothing here, as a feed may use one for every bulletin."""
    listed = set(feed.episodes)
    departed = [(id,) for id, episode in sorted(known.items()) if episode not in listed]
    db.executemany("DELETE FROM episodes WHERE id = ?", departed[:-REMEMBERED])


def forget_passed(db: Database, source_id: int, since: float) -> None:
    """Forgets the items dated after `since` that were not taken, so that they are judged again."""
    db.execute(
        "DELETE FROM episodes WHERE source_id = ? AND recording_id IS NULL"
        " AND json_extract(episode, '$.published') > ?",
        (source_id, since),
    )
