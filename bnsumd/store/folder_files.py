"""The files that each folder has given."""

import os
from pathlib import Path
from sqlite3 import Row

from bnsumd.sources.folder import File
from bnsumd.store.database import Database


def seen(db: Database, source_id: int) -> set[File]:
    rows = db.execute("SELECT path, size, modified_ns FROM folder_files WHERE source_id = ?", (source_id,))
    return {File(Path(os.fsdecode(path)), size, modified_ns) for path, size, modified_ns in rows}


def has_digest(db: Database, source_id: int, digest: str) -> bool:
    query = "SELECT 1 FROM folder_files WHERE source_id = ? AND digest = ?"
    return db.execute(query, (source_id, digest)).fetchone() is not None


def smaller_state(db: Database, source_id: int, file: File) -> Row | None:
    """The size, tail and recording_id of what was last taken from this path, if that was smaller."""
    rows = db.execute(
        "SELECT size, tail, recording_id FROM folder_files"
        " WHERE source_id = ? AND path = ? AND recording_id IS NOT NULL ORDER BY id DESC LIMIT 1",
        (source_id, bytes(file.path)),
    )
    return next((row for row in rows if row["size"] < file.size), None)


def add(db: Database, source_id: int, file: File, digest: str, tail: str, recording_id: int | None) -> None:
    db.execute(
        "INSERT INTO folder_files (source_id, path, size, modified_ns, digest, tail, recording_id)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (source_id, bytes(file.path), file.size, file.modified_ns, digest, tail, recording_id),
    )
