"""Takes one finished file from a folder, as a copy: its owner may move or delete it at any time."""

import hashlib
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

from bnsumd.sources.folder import File
from bnsumd.store import folder_files, recordings
from bnsumd.store.database import Database, transaction
from bnsumd.store.home import Home
from bnsumd.text.beside import beside
from bnsumd.text.settings import base_language


def collect(home: Home, db: Database, source_id: int, file: File, language: str | None = None) -> bool:
    """Whether it was new. A crash leaves at most a copy that no row names, which start-up clears."""
    with file.path.open("rb") as original:
        digest = hashlib.file_digest(original, "sha256").hexdigest()
    tail = file.tail(file.size)
    if folder_files.has_digest(db, source_id, digest):
        folder_files.add(db, source_id, file, digest, tail, None)
        return False
    earlier = folder_files.smaller_state(db, source_id, file)
    grown_from = (
        earlier["recording_id"] if earlier and file.tail(earlier["size"]) == earlier["tail"] else None
    )

    copy = home.downloads / f"file-{secrets.token_hex(8)}.audio"
    _copy(home, file.path, copy)
    if File.at(file.path) != file:
        copy.unlink()
        return False
    # Of each format, the best is copied last.
    for words in reversed(beside(file.path, base_language(language))):
        with suppress(FileNotFoundError, PermissionError):
            _copy(home, words, copy.with_suffix(words.suffix.lower()))

    now, path = time.time(), str(copy.relative_to(home.root))
    aired_at = min(file.modified, now)
    with transaction(db):
        id = recordings.add(
            db, source_id, "stored", title=file.title, aired_at=aired_at, now=now, path=path, digest=digest
        )
        folder_files.add(db, source_id, file, digest, tail, id)
        if grown_from:
            _supersede(db, grown_from, id)
    return True


def _copy(home: Home, original: Path, copy: Path) -> None:
    with home.writing(copy) as draft:
        shutil.copyfile(original, draft)


def _supersede(db: Database, part_id: int, whole_id: int) -> None:
    """Its writer had only paused. The whole takes over, less what has had its turn in an edition."""
    if part := recordings.get(db, part_id):
        recordings.update(db, whole_id, settled=part.settled)
        db.execute("DELETE FROM stories WHERE recording_id = ? AND fate IS NULL", (part_id,))
        if not part.settled:
            recordings.advance(db, part_id, "skipped", error="the file was not finished yet")
