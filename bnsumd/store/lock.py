"""One daemon to a data folder. The kernel frees the lock however its holder ends."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from bnsumd.errors import BnsumdError
from bnsumd.store.home import Home


@contextmanager
def sole_daemon(home: Home) -> Iterator[None]:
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
