"""A process for heavy jobs, which may crash or hang without taking the daemon along."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from bnsumd import log
from bnsumd.errors import BnsumdError, StoreError
from bnsumd.process.child import Child, Parent
from bnsumd.process.heap import keep_freed_memory
from bnsumd.store.home import is_disk_full

PROGRESS_EVERY_SECONDS = 0.2


class JobFailed(BnsumdError):
    """The job crashed, hung or met a fault of the machine. Another try may go better."""


class JobRefused(JobFailed):
    """The job found its input unusable."""


class JobHung(JobFailed):
    """The job made no progress, and was ended."""


class DiskFull(JobFailed):
    """No fault of the job's input."""


class Stopping(BaseException):
    """The daemon is stopping. Work under way is left to the next start, and does not count as failed."""


class Worker:
    """Starts with the first job and lives until `rest`, so that a run of jobs pays for its imports once."""

    def __init__(self, *, niceness: int, patience: float) -> None:
        self._niceness = niceness
        self.patience = patience
        self.subject = 0  # the recording that the last job said it was on, if any
        self._lock = threading.Lock()
        self._child: Child | None = None
        self._stopped = False

    def call(self, job: str, *arguments: Any) -> Any:
        """Runs "module:function"(*arguments, progress), which must call `progress()` within our patience.

        A job that works on several recordings calls `progress(id)` before each, and `progress(0)` after.
        """
        child, self.subject = self._started(), 0
        child.send((job, arguments))
        try:
            while True:
                match child.receive(self.patience):
                    case ("progress", subject):
                        self.subject = subject
                    case ("done", result):
                        return result
                    case ("failed", error):
                        raise error
        except TimeoutError:
            failure: JobFailed = JobHung(f"the work made no progress for {self.patience:.0f} s and was ended")
        except EOFError:
            failure = JobFailed(f"the worker {child.crash}")
        self.rest()
        raise Stopping if self._stopped else failure

    def rest(self) -> None:
        """Gives the process's memory back. Only for the thread that calls."""
        with self._lock:
            child, self._child = self._child, None
        if child:
            child.end()
            child.close()

    def stop(self) -> None:
        """Ends the job under way and refuses further ones. For any thread."""
        with self._lock:
            self._stopped = True
            if self._child:
                self._child.process.kill()

    def _started(self) -> Child:
        if self._child and self._child.process.poll() is not None:
            self.rest()
        with self._lock:
            if self._stopped:
                raise Stopping
            if self._child is None:
                self._child = Child(f"{__name__}:serve")
                self._child.send(self._niceness)
            return self._child


def serve(parent: Parent) -> None:
    """The inside of a worker."""
    keep_freed_memory()
    os.nice(parent.receive() or 0)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("900")  # if memory runs out, we go first
    told_at, on = 0.0, 0

    def progress(subject: int | None = None) -> None:
        nonlocal told_at, on
        if subject not in (None, on) or time.monotonic() - told_at > PROGRESS_EVERY_SECONDS:
            told_at, on = time.monotonic(), on if subject is None else subject
            parent.send(("progress", on))

    while order := parent.receive():
        (job, arguments), on = order, 0
        try:
            parent.send(("done", resolve_name(job)(*arguments, progress)))
        except Exception as error:
            parent.send(("failed", _explain(job, error)))


def _explain(job: str, error: Exception) -> BnsumdError:
    if isinstance(error, StoreError):
        return error
    if is_disk_full(error):
        return DiskFull("the disk is full")
    if isinstance(error, BnsumdError):
        return JobRefused(str(error))
    log.exception("a job failed", job=job)
    return JobFailed(f"{type(error).__name__}: {error}")
