"""How much of the disk is ours, and how much is left."""

import errno
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from bnsumd.config import Config
from bnsumd.store.home import Home

RESERVE = 50_000_000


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
