"""Each digest's identity and secrets, and the sources that it follows."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from bnsumd.config import Config, Digest, Source
from bnsumd.config.tables import UNNAMED, folded
from bnsumd.store import fates, sources
from bnsumd.store.database import Database, new_guid, new_secret, transaction, update_row


@dataclass(frozen=True, slots=True)
class DigestRecord:
    """A row of `digests`; the schema explains the fields."""

    id: int
    name: str
    title: str
    token: str
    owner_key: str
    guid: str
    previous_token: str | None
    active: bool
    timetable: str | None
    outage: str
    heard: str

    @property
    def failing(self) -> set[str]:
        """The sources that a notice has named, since the last edition."""
        return set(json.loads(self.outage))


def every(db: Database) -> list[DigestRecord]:
    return [DigestRecord(**row) for row in db.execute("SELECT * FROM digests ORDER BY id")]


def get(db: Database, digest_id: int) -> DigestRecord:
    return DigestRecord(**db.execute("SELECT * FROM digests WHERE id = ?", (digest_id,)).fetchone())


def add(db: Database, name: str, title: str) -> int:
    query = "INSERT INTO digests (name, title, token, owner_key, guid) VALUES (?, ?, ?, ?, ?)"
    return db.execute(query, (name, title, new_secret(), new_secret(), new_guid())).lastrowid or 0


def update(db: Database, digest_id: int, **columns: Any) -> None:
    update_row(db, "digests", digest_id, columns)


def set_failing(db: Database, digest_id: int, names: Collection[str]) -> None:
    update(db, digest_id, outage=json.dumps(sorted(names)))


def recognise(db: Database, config: Config) -> dict[Digest, DigestRecord]:
    """The records of those that have one, in the configuration's order. Never give it a narrowed one.

    A digest is itself while its name or its title stays, and when the first is given a name. The address of
    one that was removed goes to nobody but its namesake.
    """
    likenesses: tuple[Callable[[Digest, DigestRecord], bool], ...] = (
        lambda digest, record: record.active and folded(record.name) == folded(digest.name),
        lambda digest, record: record.active and folded(record.title) == folded(digest.title),
        lambda digest, record: folded(record.name) == folded(digest.name),
        lambda digest, record: record.active and record.name == UNNAMED and digest == config.digest,
    )
    free, matched = every(db), dict[Digest, DigestRecord]()
    for is_alike in likenesses:
        for digest in config.digests:
            if digest not in matched and (alike := [each for each in free if is_alike(digest, each)]):
                matched[digest] = alike[-1]
                free.remove(alike[-1])
    return {digest: matched[digest] for digest in config.digests if digest in matched}


def enrol(db: Database, config: Config) -> dict[Digest, DigestRecord]:
    """Brings the table into line with the configuration."""
    with transaction(db):
        known = recognise(db, config)
        for record in every(db):
            if record.active and record not in known.values():
                update(db, record.id, active=False)
                db.execute("DELETE FROM follows WHERE digest_id = ?", (record.id,))
                fates.stop_waiting(db, record.id)
        for digest in config.digests:
            id = known[digest].id if digest in known else add(db, digest.name, digest.title)
            update(db, id, name=digest.name, title=digest.title, active=True)
        return recognise(db, config)


def find(db: Database, config: Config, digest: Digest) -> DigestRecord:
    """The digest's record. It is made if a command asks for it before the daemon has seen the digest."""
    record = recognise(db, config).get(digest)
    return record if record and record.active else enrol(db, config)[digest]


def adopt(db: Database, config: Config, now: float) -> dict[int, Source]:
    """Enrols the digests, the sources and who follows which. Gives the sources to fetch, by id."""
    listening = [digest for digest in config.digests if not digest.is_paused(now)]
    unwanted = {each.name for each in config.sources if not any(one.follows(each) for one in listening)}
    with transaction(db):
        active = sources.enrol(db, config.sources, unwanted)
        known = sources.recognise(db, config.sources)
        for digest, record in enrol(db, config).items():
            before = followed(db, record.id)
            for source in config.sources:
                pair = known[source.name].id, record.id
                if digest.follows(source) and pair[0] not in before:
                    db.execute("INSERT INTO follows VALUES (?, ?)", pair)
                    fates.start_following(db, record.id, pair[0], now)
                elif not digest.follows(source) and pair[0] in before:
                    db.execute("DELETE FROM follows WHERE source_id = ? AND digest_id = ?", pair)
                    fates.stop_following(db, record.id, pair[0])
    return active


def followed(db: Database, digest_id: int) -> set[int]:
    """The ids of its sources, with those that it followed until they left the configuration."""
    return {id for (id,) in db.execute("SELECT source_id FROM follows WHERE digest_id = ?", (digest_id,))}


def rotate_secrets(db: Database, digest_id: int) -> None:
    query = "UPDATE digests SET previous_token = token, token = ?, owner_key = ? WHERE id = ?"
    db.execute(query, (new_secret(), new_secret(), digest_id))


def follow_folder(db: Database, digest_id: int, name: str, guid: str | None, *, is_ours: bool) -> None:
    """Matches a restored digest to its published folder, called `name`.

    If the backup is of this installation, the folder's address is the newer and is kept. Otherwise the folder
    is renamed later.
    """
    if is_ours and name != get(db, digest_id).token:
        # A rotation since the copy has revoked the old key too.
        update(db, digest_id, token=name, owner_key=new_secret())
    if is_ours and guid:
        update(db, digest_id, guid=guid)
    update(db, digest_id, previous_token=name)
