"""The broadcasts that the published chapters name, for a restored database that has no record of them."""

from collections.abc import Iterable
from dataclasses import dataclass

from bnsumd.store import codec, sources
from bnsumd.store.database import Database

REASON = "it had its turn in an edition before the database was restored"


@dataclass(frozen=True, slots=True)
class Broadcast:
    """A chapter gives its source's name, and only the minute at which the recording went out."""

    source: str
    start: float
    end: float


def broadcasts(db: Database, digest_id: int) -> list[Broadcast]:
    (stored,) = db.execute("SELECT heard FROM digests WHERE id = ?", (digest_id,)).fetchone()
    return codec.load(list[Broadcast], stored)


def add(db: Database, digest_id: int, more: Iterable[Broadcast]) -> None:
    stored = codec.dump(list[Broadcast], list({*broadcasts(db, digest_id), *more}))
    db.execute("UPDATE digests SET heard = ? WHERE id = ?", (stored, digest_id))


def covers(db: Database, digest_id: int, source_id: int, aired_at: float) -> bool:
    """Whether a chapter names this broadcast.

    Never for live radio, whose chapters give the story's time and not the take's.
    """
    names = {each.source for each in broadcasts(db, digest_id) if each.start <= aired_at < each.end}
    return (
        bool(names)
        and (source := sources.get(db, source_id)).kind not in sources.LIVE_KINDS
        and source.name in names
    )
