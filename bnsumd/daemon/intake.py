"""Copies a folder's new files in: each once, and one that is still growing only a few times."""

import hashlib
import secrets
import shutil
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from bnsumd import log
from bnsumd.config import Config, Source
from bnsumd.sources.filters import wrong_age, wrong_title
from bnsumd.sources.folder import File, Listing, QuietTimer
from bnsumd.store import folder_files, recordings, sources
from bnsumd.store.database import Database, transaction
from bnsumd.store.folder_files import Taken
from bnsumd.store.home import Home, is_disk_full, shortfall, size_of
from bnsumd.text import base_language
from bnsumd.transcripts.transcribe import sidecars_of

# In usual pauses (SETTLE_SECONDS).
WHILE_OPEN = 60  # of quiet, before a file that its writer has not closed is taken
SLOW_WRITER = 6  # of growing, after which it is a recorder's, and an edition takes what there is
BACK_OFF = 4  # each time that a file grows after it was taken, it needs so much longer a pause
NO_ROOM = "files wait for room: free some disk, or raise max_gb under [storage]"


@dataclass(frozen=True, slots=True)
class Scan:
    config: Config
    source: Source
    listing: Listing
    open: frozenset[Path]  # a writer has them open
    under_way: frozenset[Path]  # likewise, and since before we watched
    last_call: bool  # an edition is about to be planned
    stopped: threading.Event


class Intake:
    def __init__(self, home: Home, source_id: int, settle: float) -> None:
        self._home, self._id = home, source_id
        self.quiet = QuietTimer(time.monotonic, settle)
        self._at_start: dict[File, float | None] | None = None  # when each arrived, if after the first scan
        self._regrown = Counter[Path]()

    def take_new(self, db: Database, scan: Scan) -> str | None:
        """Gives a warning if something could not be taken."""
        now, seen = time.time(), folder_files.seen(db, self._id)
        arrivals = self._arrivals(db, [file for file in scan.listing.files if file not in seen], now)
        parts = {
            file: self._part(db, file)
            for file, arrival in arrivals.items()
            if not wrong_title(scan.source, file.title)
            and not wrong_age(scan.source, arrival or file.date(now), now)
        }
        empty = [
            file
            for file in scan.listing.empty
            if now - file.placed < recordings.FAILURE_MATTERS_SECONDS
            and not wrong_title(scan.source, file.title)
        ]
        pauses = {file: self._pauses(scan, file, parts.get(file)) for file in (*parts, *empty)}
        finished = set(self.quiet.finished(pauses, now))
        chosen = [file for file, part in parts.items() if file in finished or self._is_due(scan, file, part)]
        warning = next((f'cannot read the folder "{name}" in it' for name in scan.listing.unreadable), None)
        warning = warning or next(
            (f'"{file.title}" is an empty file' for file in empty if file in finished), None
        )
        room = 0
        for file in sorted(chosen, key=lambda file: -file.modified_ns):
            if scan.stopped.is_set():
                break
            # Measuring the data folder takes as long as it has files, so not for each new one.
            if room <= 0 and (room := -shortfall(scan.config, self._home)) < 0:
                return NO_ROOM
            room -= file.size
            warning = self._take(db, scan, file, arrivals[file], unfinished=file not in finished) or warning
        self._copy_lost_again(db, scan)
        self._copy_late_sidecars(db, scan)
        folder_files.excuse_removed(db, self._id, {file.path for file in scan.listing.files})
        return warning

    def _arrivals(self, db: Database, files: list[File], now: float) -> dict[File, float | None]:
        """When each file arrived. It is None for those of the folder's first scan, whose own dates count."""
        if (since := sources.get(db, self._id).watched_since) is None:
            sources.update(db, self._id, watched_since=now)
            self._at_start = dict.fromkeys(files)
        elif self._at_start is None:
            self._at_start = {file: min(file.placed, now) if file.placed > since else None for file in files}
        return {file: self._at_start.get(file, now) for file in files}

    def _part(self, db: Database, file: File) -> Taken | None:
        """What was taken from it before, if it has only grown since."""
        earlier = folder_files.last_taken(db, self._id, file.path)
        with suppress(OSError):
            is_shorter = earlier and (earlier.size < file.size or earlier.unfinished)
            if earlier and is_shorter and file.tail(earlier.size) == earlier.tail:
                self._regrown[file.path] += not earlier.unfinished
                folder_files.mark_unfinished(db, earlier)
                return earlier
        self._regrown.pop(file.path, None)
        return None

    def _pauses(self, scan: Scan, file: File, part: Taken | None) -> float:
        after_part = BACK_OFF ** max(1, self._regrown[file.path]) if part else 1
        is_open = file.path in scan.open or file.path in scan.under_way
        return float(max(after_part, WHILE_OPEN if is_open else 1))

    def _is_due(self, scan: Scan, file: File, part: Taken | None) -> bool:
        """Whether the coming edition should have what there is of it."""
        is_slow = file.path in scan.under_way or self.quiet.held_for(file) > SLOW_WRITER
        return scan.last_call and (part.size < file.size if part else is_slow)

    def _take(
        self, db: Database, scan: Scan, file: File, arrival: float | None, *, unfinished: bool
    ) -> str | None:
        if file.size > scan.config.storage.max_bytes / 2:
            return f'"{file.title}" is too large to copy; raise max_gb under [storage]'
        try:
            if self._collect(db, scan, file, arrival, unfinished):
                log.info("file taken", source=scan.source.name, title=file.title)
        except OSError as error:
            if is_disk_full(error):
                return NO_ROOM
            if file.path.exists():  # or it was renamed just now, and the next scan finds it
                return f'cannot copy "{file.title}": {error.strerror}'
        return None

    def _collect(self, db: Database, scan: Scan, file: File, arrival: float | None, unfinished: bool) -> bool:
        """Whether it was new. A crash leaves at most a copy that no row names, which start-up clears."""
        with file.path.open("rb") as original:
            digest = hashlib.file_digest(original, "sha256").hexdigest()
        tail, part = file.tail(file.size), self._part(db, file)
        if replaced := folder_files.last_taken(db, self._id, file.path):
            folder_files.excuse_failure(db, replaced)
        if folder_files.seen(db, self._id, digest):
            folder_files.add(db, self._id, file, digest, tail)
            return False
        now = time.time()
        with self._copy(scan, file, unfinished) as path, transaction(db):
            if path:
                aired_at = file.date(now)
                id = recordings.add(
                    db,
                    self._id,
                    "stored",
                    title=file.title,
                    aired_at=aired_at,
                    now=now,
                    path=path,
                    digest=digest,
                    fresh_at=arrival,
                )
                folder_files.add(db, self._id, file, digest, tail, id, part=part, unfinished=unfinished)
        return bool(path)

    def _copy_lost_again(self, db: Database, scan: Scan) -> None:
        lost = recordings.to_copy_again(db, self._id)
        present = set(scan.listing.files) if lost else set()
        for recording in lost:
            for original in folder_files.seen(db, self._id, recording.digest) & present:
                with self._copy(scan, original, unfinished=False) as path:
                    if path:
                        recordings.advance(db, recording.id, "stored", path=path)
                break
            else:
                recordings.advance(
                    db, recording.id, "failed", error="our copy was deleted, and the file is gone"
                )

    def _copy_late_sidecars(self, db: Database, scan: Scan) -> None:
        """A transcript is often made after its recording has arrived."""
        accompanied = {file for file in scan.listing.files if scan.listing.beside(file)}
        for recording in recordings.awaiting_edition(db, self._id) if accompanied else ():
            audio = self._home.root / (recording.path or "")
            for file in list(folder_files.seen(db, self._id, recording.digest) & accompanied)[:1]:
                copies = _sidecars(scan, file, audio).items()
                late = {copy: original for copy, original in copies if size_of(copy) != size_of(original)}
                if self._copy_sidecars(late):
                    recordings.analyse_again(db, recording.id)

    def _copy_sidecars(self, copies: Mapping[Path, Path]) -> bool:
        """Whether any could be read."""
        copied = False
        for copy, original in copies.items():
            with suppress(FileNotFoundError, PermissionError, IsADirectoryError):
                self._copy_file(original, copy)
                copied = True
        return copied

    def _copy_file(self, original: Path, copy: Path) -> None:
        with self._home.writing(copy) as draft:
            shutil.copyfile(original, draft)

    @contextmanager
    def _copy(self, scan: Scan, file: File, unfinished: bool) -> Iterator[str | None]:
        """Gives the copy's path, for the caller to record; None if the file has changed. Leaves no other."""
        audio = self._home.downloads / f"file-{secrets.token_hex(8)}.audio"
        sidecars, is_recorded = _sidecars(scan, file, audio), False
        try:
            self._copy_sidecars(sidecars)
            self._copy_file(file.path, audio)
            is_whole = unfinished or File.at(file.path) == file
            yield str(audio.relative_to(self._home.root)) if is_whole else None
            is_recorded = is_whole
        finally:
            for copy in () if is_recorded else (*sidecars, audio):
                copy.unlink(missing_ok=True)


def _sidecars(scan: Scan, file: File, audio: Path) -> dict[Path, Path]:
    """The file's transcripts and chapters, by their names beside our copy `audio`. Those keep a language."""
    beside = scan.listing.beside(file)
    chapters = [
        each for each in beside if each.name.removeprefix(file.path.stem) in (".chapters", ".chapters.json")
    ]
    copies = {audio.with_suffix(".chapters"): each for each in sorted(chapters)}
    for each in reversed(sidecars_of(file.path, base_language(scan.source.language), beside)):
        ending = each.name[len(file.path.stem) :].lower().removeprefix(file.path.suffix.lower())
        copies[audio.with_name(audio.stem + ending)] = each
    return copies
