"""A process for heavy jobs, which may crash or hang without taking the daemon along."""

import signal
import subprocess
import sys
import threading
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from bnsumd.errors import BnsumdError


class JobFailed(BnsumdError):
    """The job crashed, hung or met a fault of the machine. Another try may go better."""


class JobRefused(JobFailed):
    """The job found its input unusable."""


class DiskFull(JobFailed):
    """No fault of the job's input."""


class Stopping(BaseException):
    """The daemon is stopping. Work under way is left to the next start, and does not count as failed."""


class Worker:
    """Starts with the first job and lives until `rest`, so that a run of jobs pays for its imports once."""

    def __init__(self, *, niceness: int, patience: float) -> None:
        self._niceness = niceness
        self.patience = patience
        self._lock = threading.Lock()
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._stopped = False

    def call(self, job: str, *arguments: Any) -> Any:
        """Runs "module:function"(*arguments, progress), which must call `progress()` within our patience."""
        process, pipe = self._started()
        try:
            pipe.send((job, arguments))
            while pipe.poll(self.patience):
                match pipe.recv():
                    case ("done", result):
                        return result
                    case ("failed", error):
                        raise error
            cause = f"the work made no progress for {self.patience:.0f} s and was ended"
        except (EOFError, ConnectionError):
            code = process.wait()
            cause = f"the worker crashed ({signal.strsignal(-code) if code < 0 else f'exit code {code}'})"
        self.rest()
        raise Stopping if self._stopped else JobFailed(cause)

    def rest(self) -> None:
        """Gives the process's memory back. Only for the thread that calls."""
        with self._lock:
            child, self._child = self._child, None
        if child:
            process, pipe = child
            with process, pipe:
                process.kill()

    def stop(self) -> None:
        """Ends the job under way and refuses further ones. For any thread."""
        with self._lock:
            self._stopped = True
            if self._child:
                self._child[0].kill()

    def _started(self) -> tuple[subprocess.Popen[bytes], Connection]:
        if self._child and self._child[0].poll() is not None:
            self.rest()
        with self._lock:
            if self._stopped:
                raise Stopping
            if self._child is None:
                ours, theirs = Pipe()
                # Not multiprocessing.Process: it leaves a resource tracker running for good.
                command = [sys.executable, "-P", "-m", "bnsumd.daemon.child"]
                with theirs:
                    process = subprocess.Popen(
                        [*command, str(theirs.fileno()), str(self._niceness)],
                        stdin=subprocess.PIPE,
                        pass_fds=[theirs.fileno()],
                        process_group=0,  # Ctrl-C is the parent's to deal with
                    )
                self._child = process, ours
            return self._child
