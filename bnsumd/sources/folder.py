"""The finished recordings in a user's folder. Nothing here writes to it."""

import hashlib
import os
import re
import stat
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from bnsumd.errors import BnsumdError
from bnsumd.text import line

SUFFIXES = frozenset(
    (
        *(".aac", ".ac3", ".aif", ".aiff", ".flac", ".m4a", ".m4b", ".mka", ".mp2", ".mp3", ".oga", ".ogg"),
        *(".opus", ".wav", ".wma", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".ts", ".webm"),
        *(".aifc", ".au", ".caf", ".eac3", ".mpga", ".spx", ".w64", ".weba", ".3gp", ".flv", ".m2ts", ".mts"),
        *(".ogv", ".wmv"),
    )
)
SETTLE_SECONDS = 10.0
TAIL = 64 * 1024
# A file system that has no date for a file gives the first that it can: in 1601, 1970 or 1980.
EARLIEST_DATE = 315_705_600
LARGEST_INTEGER = 2**63 - 1  # that SQLite holds; in nanoseconds, the year 2262
SYSTEM_FOLDERS = ("lost+found", "System Volume Information", "$RECYCLE.BIN")
# What downloaders call their work, such as yt-dlp's news.temp.m4a and news.f140.m4a before it joins them.
WORKING_FILE = re.compile(
    r".*\.(temp|tmp|part|partial|incomplete|uncut|f\d{3}(-[\w-]+)?|f(hls|dash|http)[\w=-]*|hls|dash)",
    re.IGNORECASE,
)
WORKING_FOLDER = re.compile(r"incomplete|_UNPACK_.*|.*\.download", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class File:
    """One state of a file."""

    path: Path
    size: int
    modified_ns: int
    placed: float = field(default=0, compare=False)  # when it was last written, moved or copied here

    @classmethod
    def at(cls, path: Path) -> "File":
        status = path.stat()
        modified_ns = max(-LARGEST_INTEGER, min(status.st_mtime_ns, LARGEST_INTEGER))
        return cls(path, status.st_size if stat.S_ISREG(status.st_mode) else 0, modified_ns, status.st_ctime)

    @property
    def title(self) -> str:
        return line(self.path.stem.replace("_", " "), 300)

    @property
    def modified(self) -> float:
        return self.modified_ns / 1e9

    def date(self, now: float) -> float:
        """The file's own date, unless that cannot be true."""
        return self.modified if EARLIEST_DATE < self.modified <= now else min(self.placed, now)

    def tail(self, size: int) -> str:
        """A digest of the bytes just before `size`: the same later on only if the file has merely grown."""
        with self.path.open("rb") as file:
            file.seek(max(0, size - TAIL))
            return hashlib.sha256(file.read(min(size, TAIL))).hexdigest()


def is_recording(path: Path) -> bool:
    """Programs give unfinished files a hidden name, or a further extension after or before the true one."""
    return path.suffix.lower() in SUFFIXES and path.name[0] != "." and not WORKING_FILE.fullmatch(path.stem)


def being_written(files: Iterable[File]) -> set[Path]:
    """The files that a process has open for writing, as far as Linux lets us see."""
    wanted, found = {file.path.resolve(): file.path for file in files}, set()
    for process in Path("/proc").glob("[0-9]*") if wanted else ():
        with suppress(OSError):  # it has just ended, or is another user's
            for link in (process / "fd").iterdir():
                with suppress(FileNotFoundError):
                    if (target := link.readlink()) in wanted and link.lstat().st_mode & stat.S_IWUSR:
                        found.add(wanted[target])
    return found


class Listing:
    """One scan of a folder. `apart_from` is our data folder, which may lie within."""

    def __init__(self, folder: Path, apart_from: Path | None = None) -> None:
        self.files: list[File] = []
        self.empty: list[File] = []
        self.unreadable: list[str] = []  # folders within
        self._folder = folder
        self._others = defaultdict[tuple[Path, str], set[Path]](set)
        ours = apart_from and apart_from.resolve()
        for parent, folders, names in os.walk(folder, onerror=self._complain):
            folders[:] = [
                name
                for name in folders
                if name[0] not in ".@#"
                and name not in SYSTEM_FOLDERS
                and not WORKING_FOLDER.fullmatch(name)
                and Path(parent, name).resolve() != ours
            ]
            present = set(names)
            for name in names:
                self._add(Path(parent, name), present)

    def beside(self, file: File) -> set[Path]:
        """Other files that begin with its name, as its transcript would."""
        return self._others[file.path.parent, file.path.stem.casefold()]

    def _add(self, path: Path, neighbours: Container[str]) -> None:
        if is_recording(path):
            with suppress(OSError):  # it has just gone, or is a broken link
                file = File.at(path)
                # Browsers keep the name with an empty file, and aria2 fills the file itself piece by piece.
                marks = (".aria2",) if file.size else (".aria2", ".part", ".crdownload")
                if not any(path.name + mark in neighbours for mark in marks) and (
                    file.size or path.is_file()
                ):
                    (self.files if file.size else self.empty).append(file)
        else:
            for stem in (path.stem, Path(path.stem).stem):
                self._others[path.parent, stem.casefold()].add(path)

    def _complain(self, error: OSError) -> None:
        if error.filename == str(self._folder):
            raise BnsumdError(f"cannot read the folder: {error.strerror}; check its path and permissions")
        if not isinstance(error, FileNotFoundError):
            self.unreadable.append(line(Path(error.filename).name))


@dataclass(frozen=True, slots=True)
class _Held:
    file: File
    first_seen: float  # in any state
    seen_at: float  # in this state
    quiet_since: float


class QuietTimer:
    """Holds files back until they have stopped changing."""

    def __init__(self, clock: Callable[[], float], seconds: float = SETTLE_SECONDS) -> None:
        self._clock = clock
        self._seconds = seconds
        self._held: dict[Path, _Held] = {}
        self._next_look: float | None = None

    def finished(self, files: Mapping[File, float], now: float) -> list[File]:
        """Each comes with how many times the usual pause it needs. `now` is the time that dates files."""
        moment = self._clock()
        self._held = {file.path: self._hold(file, moment, now) for file in files}
        ready_at = {
            # Even an old file gets a second look, since a file server's clock may be behind ours.
            held.file: max(
                held.quiet_since + self._seconds * files[held.file], held.seen_at + self._seconds / 5
            )
            for held in self._held.values()
        }
        self._next_look = min((at for at in ready_at.values() if at > moment), default=None)
        return [file for file, at in ready_at.items() if at <= moment]

    def held_for(self, file: File) -> float:
        """How long ago the file was first seen, as a multiple of the usual wait for a file to settle."""
        return (self._clock() - self._held[file.path].first_seen) / self._seconds

    def next_look(self) -> float | None:
        """Seconds until one of the files that were last held back may be finished."""
        return None if self._next_look is None else max(0, self._next_look - self._clock())

    def forget(self) -> None:
        self._held, self._next_look = {}, None

    def _hold(self, file: File, moment: float, now: float) -> _Held:
        if (held := self._held.get(file.path)) is None:
            return _Held(file, moment, moment, moment - max(0, now - file.modified))
        return held if held.file == file else _Held(file, held.first_seen, moment, moment)
