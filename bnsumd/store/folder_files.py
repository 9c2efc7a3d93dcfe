"""The files that each folder has given, and the parts of those that were still being written."""

import os
from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from bnsumd.sources.folder import File
from bnsumd.span import samples
from bnsumd.store import fates, marks, recordings
from bnsumd.store.database import Database, transaction

# A lead that ends this near the end of an unfinished file may go on.
OPEN_END = samples(15)
NOT_FINISHED = "the file was not finished yet"


@dataclass(frozen=True, slots=True)
class Taken:
    """What was last made a recording from a path."""

    id: int
    size: int
    tail: str
    recording_id: int
    unfinished: bool


def seen(db: Database, source_id: int, digest: str | None = None) -> set[File]:
    """The states that were finished; with `digest`, those with these bytes."""
    query = "SELECT path, size, modified_ns FROM folder_files WHERE source_id = ? AND NOT unfinished"
    rows = (
        db.execute(f"{query} AND digest = ?", (source_id, digest))
        if digest
        else db.execute(query, (source_id,))
    )
    return {File(Path(os.fsdecode(path)), size, modified_ns) for path, size, modified_ns in rows}


def last_taken(db: Database, source_id: int, path: Path) -> Taken | None:
    row = db.execute(
        "SELECT id, size, tail, recording_id, unfinished FROM folder_files"
        " INDEXED BY folder_files_by_path"
        " WHERE source_id = ? AND path = ? AND recording_id IS NOT NULL ORDER BY id DESC LIMIT 1",
        (source_id, bytes(path)),
    ).fetchone()
    return Taken(*row) if row else None


def folder_of(db: Database, recording_id: int) -> str:
    """Where its file lay, or nothing if it came from no file."""
    row = db.execute("SELECT path FROM folder_files WHERE recording_id = ?", (recording_id,)).fetchone()
    return str(Path(os.fsdecode(row["path"])).parent) if row else ""


def add(
    db: Database,
    source_id: int,
    file: File,
    digest: str,
    tail: str,
    recording_id: int | None = None,
    *,
    part: Taken | None = None,
    unfinished: bool = False,
) -> None:
    """`part` is an earlier state that has only grown. The new recording takes over from it."""
    if part and recording_id:
        _supersede(db, part, recording_id)
    state = source_id, bytes(file.path), file.size, file.modified_ns
    db.execute(
        "INSERT INTO folder_files (source_id, path, size, modified_ns, digest, tail, recording_id,"
        " unfinished) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (*state, digest, tail, recording_id, unfinished),
    )


def mark_unfinished(db: Database, part: Taken) -> None:
    if not part.unfinished:
        db.execute("UPDATE folder_files SET unfinished = TRUE WHERE id = ?", (part.id,))


def hold_back_unfinished(db: Database) -> None:
    """Keeps out of the next edition what an unfinished file cuts off, or fails on.

    The whole file will bring it again.
    """
    parts = "SELECT recording_id FROM folder_files WHERE unfinished"
    with transaction(db):
        db.execute(
            "DELETE FROM fates WHERE fate IS NULL AND story_id IN (SELECT id FROM waiting"
            f" WHERE recording_id IN ({parts})"
            " AND lead_end > (SELECT length FROM recordings WHERE id = recording_id) - ?)",
            (OPEN_END,),
        )
        db.execute(
            f"UPDATE recordings SET state = 'skipped', error = ? WHERE +state = 'failed' AND id IN ({parts})",
            (NOT_FINISHED,),
        )


def excuse_failure(db: Database, replaced: Taken) -> None:
    """A file that could not be used needs no more attention once another has taken its place."""
    if (broken := recordings.get(db, replaced.recording_id)) and broken.state == "failed":
        recordings.advance(db, broken.id, "skipped", error=f"{broken.error}; a later file replaced it")


def excuse_removed(db: Database, source_id: int, present: Container[Path]) -> None:
    """Stops reporting failed files that their owner has removed.

    A good file that was lost is reported in an edition first.
    """
    for id, error, path in db.execute(
        "SELECT recordings.id, error, folder_files.path FROM recordings CROSS JOIN folder_files"
        " ON recording_id = recordings.id WHERE state = 'failed' AND +recordings.source_id = ?"
        " AND (reported OR recordings.path IS NOT NULL)",
        (source_id,),
    ).fetchall():
        if Path(os.fsdecode(path)) not in present:
            recordings.advance(db, id, "skipped", error=f"{error}; the file was removed")


def _supersede(db: Database, part: Taken, whole_id: int) -> None:
    """Each digest resumes the whole after the stories that were complete when they had their turn."""
    old_id = part.recording_id
    marks.hand_on(db, old_id, whole_id)
    length = (old := recordings.get(db, old_id)) and old.length
    query = "SELECT digest_id, resumed_at FROM offers WHERE recording_id = ?"
    followers = fates.turns(db, whole_id)
    for digest_id, before in db.execute(query, (old_id,)).fetchall():
        had = [each.story.lead for each in fates.of(db, digest_id, old_id) if each.fate]
        # Half-way through the last such lead, as the new analysis may move its edges a little.
        middles = [(lead.start + lead.end) // 2 for lead in had if lead.end <= (length or 0) - OPEN_END]
        fates.pass_over(db, digest_id, old_id, fates.WHOLE)
        if digest_id in followers:
            db.execute(
                "UPDATE offers SET settled = ?1, resumed_at = ?1 WHERE recording_id = ?2 AND digest_id = ?3",
                (max([before, *middles]), whole_id, digest_id),
            )
    own = "FROM stories WHERE recording_id = ?"
    db.execute(f"DELETE {own} AND NOT EXISTS (SELECT 1 FROM fates WHERE story_id = id)", (old_id,))
    if not db.execute(f"SELECT 1 {own}", (old_id,)).fetchone():
        recordings.advance(db, old_id, "skipped", error=NOT_FINISHED)
