"""The inside of a worker process."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from pkgutil import resolve_name

import structlog

from bnsumd import logs
from bnsumd.daemon.worker import DiskFull, JobFailed, JobRefused
from bnsumd.errors import BnsumdError
from bnsumd.store.space import is_disk_full

PROGRESS_EVERY_SECONDS = 0.2


def serve(pipe: Connection) -> None:
    told = 0.0

    def progress(*_: object) -> None:
        nonlocal told
        if time.monotonic() - told > PROGRESS_EVERY_SECONDS:
            told = time.monotonic()
            pipe.send(("progress", None))

    while True:
        job, arguments = pipe.recv()
        try:
            pipe.send(("done", resolve_name(job)(*arguments, progress)))
        except Exception as error:
            pipe.send(("failed", _explain(job, error)))


def _explain(job: str, error: Exception) -> JobFailed:
    if is_disk_full(error):
        return DiskFull("the disk is full")
    if isinstance(error, BnsumdError):
        return JobRefused(str(error))
    structlog.get_logger().exception("a job failed", job=job)
    return JobFailed(f"{type(error).__name__}: {error}")


def _die_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_die_with_parent, daemon=True).start()
    # A service manager may signal the whole group; the parent would take that for a crash.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.nice(int(sys.argv[2]))
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("900")  # if memory runs out, we go first
    logs.configure()
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
