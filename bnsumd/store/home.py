"""The data folder: what lies where, who may open it, the daemon's lock on it, and the room left in it."""

import errno
import fcntl
import os
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from bnsumd.config import Config, load_config
from bnsumd.config.address import TOKEN
from bnsumd.errors import BnsumdError, StoreError, UsageError
from bnsumd.store import settings
from bnsumd.store.database import Database, connect
from bnsumd.store.durable import put_in_place

RESERVE = 50_000_000


@dataclass(frozen=True)
class Home:
    root: Path
    inode: int | None = None  # of the database, if it must stay the same file

    @property
    def private(self) -> Path:
        """Closed to other users, while a web server may read `public` beside it."""
        return self.root / "private"

    @property
    def database(self) -> Path:
        return self.private / "bnsumd.db"

    @property
    def copy(self) -> Path:
        """The automatic copy of the database."""
        return self.private / "backup.db"

    @property
    def replaced(self) -> Path:
        """The database that the last restore set aside."""
        return self.private / "replaced.db"

    @property
    def lock(self) -> Path:
        return self.private / "daemon.lock"

    @property
    def downloads(self) -> Path:
        return self.private / "downloads"

    @property
    def spool(self) -> Path:
        """Live audio: a file for each take."""
        return self.private / "spool"

    @property
    def scratch(self) -> Path:
        """Unfinished files. Emptied at start-up."""
        return self.private / "scratch"

    @property
    def public(self) -> Path:
        """The web root. It holds a folder for each digest, named by its token."""
        return self.root / "public"

    @property
    def retired(self) -> Path:
        """The folders of digests that were removed, where no web server reaches them."""
        return self.private / "retired"

    def make_folders(self) -> None:
        self.private.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in (self.downloads, self.spool, self.scratch):
            folder.mkdir(exist_ok=True)

    def token_folders(self) -> list[Path]:
        with suppress(FileNotFoundError):
            return [path for path in self.public.iterdir() if TOKEN.fullmatch(path.name)]
        return []

    @property
    def is_empty(self) -> bool:
        """Whether the folder holds no feed, or does not exist."""
        with self._naming_folder():
            return not (self.database.exists() or self.copy.exists() or self.token_folders())

    @property
    def _trace(self) -> Path:
        """A file outside the folder that shows it was used, to tell a lost folder from one not made yet."""
        from platformdirs import user_state_path

        return user_state_path("bnsumd") / sha256(bytes(self.root.absolute())).hexdigest()[:16]

    def leave_trace(self) -> None:
        with suppress(OSError):  # a service's sandbox allows none, but then its manager makes the folder
            self._trace.parent.mkdir(parents=True, exist_ok=True)
            self._trace.touch()

    def refuse_if_lost(self) -> None:
        """A command must not start a new feed, under a new address, because a disk is not mounted."""
        if self.is_empty and os.access(self._trace, os.F_OK):
            raise BnsumdError(
                f"the data folder {self.root} is gone or empty; mount its disk, run `bnsumd restore` on a"
                " backup, or start a new feed with `bnsumd run`"
            )

    def refuse_wrong_start(self, config_path: Path) -> None:
        """For a command that may make the data folder before the daemon's first run.

        Made under sudo or by another user, the folder would be closed to the daemon.
        """
        self.refuse_if_lost()
        if not self.is_empty:
            return
        nearest = next(place for place in (self.root, *self.root.absolute().parents) if place.exists())
        for place in (nearest, config_path):
            if place.stat().st_uid not in (0, os.geteuid()):
                raise BnsumdError(
                    f"bnsumd has not run here yet, and {place} belongs to another user; start the daemon"
                    " first, or run this as that user (`sudo bnsumctl` does, for the system service)"
                )

    @contextmanager
    def open_or_blank(self, config_path: Path) -> Iterator[Database]:
        """Opens the database without making a data folder. Before the first run, it gives a blank one."""
        self.refuse_if_lost()
        with ExitStack() as stack:
            home = Home(Path(stack.enter_context(TemporaryDirectory()))) if self.is_empty else self
            yield stack.enter_context(home.open(config_path))

    @contextmanager
    def _naming_folder(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            mend = "run as its owner, or change dir under [storage]"
            raise BnsumdError(f"cannot use the data folder {self.root}: {error.strerror}; {mend}") from error

    @contextmanager
    def open(self, config_path: Path | None = None) -> Iterator[Database]:
        """Makes a database only in a folder that has never had one. Refuses another's configuration."""
        with self._naming_folder():
            # In this order, as another process may be setting the folder up.
            is_used = bool(self.inode or self.token_folders() or self.copy.exists())
            if is_used:
                self.check_in_place()
            elif not self.database.exists():
                self.make_folders()
        with connect(self.database, may_be_new=not is_used, is_in_use=lambda: is_running(self)) as db:
            if config_path and (owner := settings.lines(db, settings.CONFIGURATION)):
                self._refuse_takeover(Path(owner[0]), config_path)
            yield db

    def check_in_place(self) -> None:
        """Refuses a missing, empty or swapped database before SQLite opens it.

        SQLite would delete an empty one's log, which holds the last commits.
        """
        try:
            status = self.database.stat()
        except FileNotFoundError:
            raise StoreError(f"{self.database} is missing") from None
        if not status.st_size:
            raise StoreError(f"{self.database} is empty")
        if self.inode not in (None, status.st_ino):
            raise StoreError(f"{self.database} was replaced while in use")

    def _refuse_takeover(self, owner: Path, newcomer: Path) -> None:
        """A configuration that has moved is welcome, and so is a variant that names this folder itself."""
        if not os.access(owner, os.F_OK) or owner.samefile(newcomer):
            return
        ours = load_config(newcomer)
        with suppress(UsageError):  # half-way through an edit, it is still the owner
            theirs = load_config(owner)
            shares_sources = {each.key for each in ours.sources} & {each.key for each in theirs.sources}
            is_variant = ours == theirs or (shares_sources and "dir" in ours.storage.model_fields_set)
            if is_variant or not theirs.sources or theirs.storage.dir.resolve() != self.root.resolve():
                return
        raise UsageError(
            f"{self.root} holds the feed of {owner}. For a second feed, use `bnsumd add-digest` there, or"
            f" give {newcomer} its own dir under [storage] and its own listen under [server]; if it replaces"
            " that file, remove or rename that"
        )

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Gives a temporary name to write to. The file appears at `path` whole and synced, or not at all."""
        for folder in (self.scratch, path.parent):
            folder.mkdir(exist_ok=True)
        draft = self.scratch / f"{secrets.token_hex(8)}{path.suffix}"
        try:
            yield draft
            put_in_place(draft, path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def sole_daemon(home: Home) -> Iterator[None]:
    """Lets only one daemon use a data folder. The kernel frees the lock however its holder ends."""
    with home.lock.open("a") as file:
        # `is_running` holds the lock for an instant, so one refusal proves nothing.
        for _ in range(10):
            if _take(file, fcntl.LOCK_EX):
                break
            time.sleep(0.05)
        else:
            raise BnsumdError(
                f"another bnsumd is already running on {home.root}; stop it, or set another [storage] dir"
            )
        yield


def is_running(home: Home) -> bool:
    if not os.access(home.lock, os.R_OK):
        return False
    with home.lock.open() as file:
        return not _take(file, fcntl.LOCK_SH)


def _take(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def size_of(path: Path) -> int:
    """Bytes in a file or under a folder. Files may come and go meanwhile."""
    with suppress(FileNotFoundError):
        return sum(map(size_of, path.iterdir())) if path.is_dir() else path.stat().st_size
    return 0


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def is_disk_full(error: BaseException | None) -> bool:
    while error is not None:
        if isinstance(error, sqlite3.OperationalError):
            return error.sqlite_errorcode in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE)
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            return True
        error = error.__cause__
    return False


def has_room(config: Config, home: Home) -> bool:
    """Whether more audio may come in. What is held back is fetched later, so nothing is lost."""
    return shortfall(config, home) <= 0


def shortfall(config: Config, home: Home) -> int:
    """Bytes to free in order to be under the cap, and to leave the disk room for an edition."""
    return max(size_of(home.root) - config.storage.max_bytes, reserve_missing(home.root))


def reserve_missing(folder: Path) -> int:
    disk = shutil.disk_usage(folder)
    return min(RESERVE, disk.total // 10) - disk.free
