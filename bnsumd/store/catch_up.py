"""Tells a restored database what has happened since, so that no news plays twice and none is lost."""

import hashlib
import re
import sqlite3
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bnsumd.sources.feed.episodes import Episode, recognise
from bnsumd.span import samples
from bnsumd.store import codec, digests, editions, episodes, fates, heard, recordings, retention, sources
from bnsumd.store.database import Database
from bnsumd.store.home import Home
from bnsumd.store.recordings import Recording


def carry_over(db: Database, later: Database) -> None:
    """Copies, from the database that is being replaced, which recordings came and which have played."""
    # A download is named by its recording's id, so no id that either has given may be given again.
    last = max(map(_last_id_given, (db, later)))
    db.execute("DELETE FROM sqlite_sequence WHERE name = 'recordings'")
    db.execute("INSERT INTO sqlite_sequence VALUES ('recordings', ?)", (last,))
    digest_ids = _carry_digests(db, later)
    for source in later.execute("SELECT * FROM sources").fetchall():
        known = db.execute(
            "SELECT id FROM sources WHERE kind = :kind AND (locator = :locator OR name = :name)"
            " ORDER BY locator = :locator DESC, name = :name DESC",
            dict(source),
        ).fetchone()
        id = known["id"] if known else _copy(db, "sources", source)
        # With no followers meanwhile, a recording is offered just where the later database offered it.
        before = db.execute("DELETE FROM follows WHERE source_id = ? RETURNING digest_id", (id,)).fetchall()
        _carry_source(db, id, later, source["id"], digest_ids)
        for (follower,) in later.execute(
            "SELECT digest_id FROM follows WHERE source_id = ?", (source["id"],)
        ):
            db.execute("INSERT INTO follows VALUES (?, ?)", (id, digest_ids[follower]))
        for (follower,) in before:
            if follower in digest_ids.values() and id not in digests.followed(db, follower):
                fates.stop_following(db, follower, id)


def _carry_digests(db: Database, later: Database) -> dict[int, int]:
    """Gives our id for each of its digests."""
    ours, ids = {each.guid: each.id for each in digests.every(db)}, {}
    # Where it only stood in for the backup's installation, the podcasts are others and only names can tell.
    is_stand_in = ours.keys().isdisjoint(each.guid for each in digests.every(later))
    named = {each.name: each.id for each in digests.every(db) if is_stand_in}
    for row in later.execute("SELECT * FROM digests").fetchall():
        id = ids[row["id"]] = ours.get(row["guid"]) or named.get(row["name"]) or _copy(db, "digests", row)
        digests.update(db, id, name=row["name"], title=row["title"], active=row["active"])
        if row["guid"] in ours:  # no secret that was replaced since may come back
            digests.update(db, id, token=row["token"], owner_key=row["owner_key"])
        heard.add(db, id, heard.broadcasts(later, row["id"]))
        held = set(editions.rounds(db, id))
        for past in editions.rounds(later, row["id"]):
            if past not in held:
                editions.record_round(db, id, past.slot, past.held_at)
    return ids


def _carry_source(
    db: Database, source_id: int, later: Database, later_id: int, digest_ids: Mapping[int, int]
) -> None:
    own_items, items = _rows(db, "episodes", source_id), _rows(later, "episodes", later_id)
    by_id = {row["id"]: row for row in own_items}
    listed = [codec.load(Episode, row["episode"]) for row in items]
    same = {index: by_id[id] for index, id in recognise(listed, episodes.seen(db, source_id)).items()}
    # Our id for each of its recordings.
    ids = {items[index]["recording_id"]: own["recording_id"] for index, own in same.items()}
    by_identity = {_identity(row): row["id"] for row in _rows(db, "recordings", source_id)}
    waiting = set(map(tuple, later.execute("SELECT digest_id, recording_id FROM waiting")))
    for row in _rows(later, "recordings", later_id):
        is_over = row["state"] == "skipped" or (
            row["state"] == "analysed" and not fates.is_awaited(later, row["id"])
        )
        twin = recordings.get(db, ids.get(row["id"]) or by_identity.get(_identity(row), 0))
        id = ids[row["id"]] = twin.id if twin else _add_recording(db, row, source_id, is_over=is_over)
        turns = fates.turns(later, row["id"])
        for digest_id, settled in turns.items():
            fates.pass_over(db, digest_ids[digest_id], id, settled)
        for digest_id, settled in turns.items():
            if settled and row["state"] in ("analysed", "skipped") and (digest_id, row["id"]) not in waiting:
                recordings.pass_over(db, digest_ids[digest_id], id)
        if twin and twin.path:
            fates.offer(db, id)
    ids[None] = None
    for index, row in enumerate(items):
        if index not in same:
            _copy(db, "episodes", row, source_id=source_id, recording_id=ids[row["recording_id"]])
        elif id := ids[row["recording_id"]]:
            db.execute("UPDATE episodes SET recording_id = ? WHERE id = ?", (id, same[index]["id"]))
    taken = {(row["path"], row["size"], row["modified_ns"]) for row in _rows(db, "folder_files", source_id)}
    for row in _rows(later, "folder_files", later_id):
        if (row["path"], row["size"], row["modified_ns"]) not in taken:
            _copy(db, "folder_files", row, source_id=source_id, recording_id=ids[row["recording_id"]])


def _identity(recording: sqlite3.Row) -> object:
    """A live take has no digest, and its file's name gives only the second at which it began."""
    return recording["digest"] or (round(recording["aired_at"]), recording["link"])


def _add_recording(db: Database, row: sqlite3.Row, source_id: int, *, is_over: bool) -> int:
    """Copies a recording without its analysis, which is made again if an edition still needs it."""
    id = _copy(db, "recordings", row, source_id=source_id, length=0, words=None)
    if row["state"] in ("analysed", "live"):
        recordings.advance(
            db, id, "skipped" if is_over else "stored", error=heard.REASON if is_over else None
        )
    name = Path(row["path"] or "").stem
    is_name_taken = name.isdecimal() and recordings.get(db, int(name))
    if (added := recordings.get(db, id)) and (is_name_taken or (added.state == "stored" and not added.path)):
        retention.lose_audio(db, added)
    return id


def pass_over_published(db: Database, digest_id: int, last_edition: float) -> None:
    """Passes over the recordings that the published chapters name.

    Every round takes all live radio up to its time, so that is passed over up to `last_edition`.
    """
    query = (
        "SELECT recordings.* FROM offers JOIN recordings ON id = recording_id WHERE digest_id = ?"
        " AND (offers.settled < length OR state IN ('announced', 'stored', 'live'))"
    )
    for recording in [Recording(**row) for row in db.execute(query, (digest_id,))]:
        if sources.get(db, recording.source_id).kind in sources.LIVE_KINDS:
            fates.pass_over(db, digest_id, recording.id, samples(max(0, last_edition - recording.aired_at)))
        elif heard.covers(db, digest_id, recording.source_id, recording.aired_at):
            recordings.pass_over(db, digest_id, recording.id)


def adopt_takes(home: Home, db: Database) -> None:
    """Episodes and files that came after the copy are fetched again, but live audio cannot be."""
    stations = {source.id for source in sources.active(db) if source.kind in sources.LIVE_KINDS}
    named = recordings.paths(db)
    for path in sorted(home.spool.iterdir()):
        take, kept = re.match(r"(\d+)-(\d+)-", path.name), str(path.relative_to(home.root))
        if take and int(take[1]) in stations and kept not in named:
            recordings.add(
                db, int(take[1]), "stored", title="Live", aired_at=int(take[2]), now=time.time(), path=kept
            )


def disown_other_audio(home: Home, db: Database) -> None:
    """Since the copy was made, a recording's file name may have gone to another download."""
    query = "SELECT * FROM recordings WHERE path IS NOT NULL AND digest IS NOT NULL"
    for recording in [Recording(**row) for row in db.execute(query)]:
        if _digest(home.root / (recording.path or "")) != recording.digest:
            retention.lose_audio(db, recording)


def _digest(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError:
        return None


def _last_id_given(db: Database) -> int:
    query = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'recordings'"
    return int(db.execute(query).fetchone()[0])


def _rows(db: Database, table: str, source_id: int) -> list[sqlite3.Row]:
    return db.execute(f"SELECT * FROM {table} WHERE source_id = ? ORDER BY id", (source_id,)).fetchall()


def _copy(db: Database, table: str, row: sqlite3.Row, **changes: Any) -> int:
    """Gives the id of the new row."""
    values = dict(row) | changes | {"id": None}
    query = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})"
    return db.execute(query, tuple(values.values())).lastrowid or 0
