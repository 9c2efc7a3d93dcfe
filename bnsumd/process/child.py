"""A child process, seen from both sides. Workers and live sources run in one, as they may crash or hang.

The child's standard input is its lifeline: when the parent closes that, or dies, the child stops.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from typing import Any

from bnsumd import log
from bnsumd.process import logs


class Child:
    """Runs `main`, given as "module:function", on a `Parent`. Told to stop, it has `grace` seconds left."""

    def __init__(self, main: str, grace: float = 0) -> None:
        self._pipe, theirs = Pipe()
        # Not multiprocessing.Process: it leaves a resource tracker running for good.
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, main, str(theirs.fileno()), str(grace)],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                process_group=0,  # Ctrl-C is the parent's to deal with
            )

    def send(self, message: object) -> None:
        with suppress(OSError):  # `receive` tells of its end
            self._pipe.send(message)

    def receive(self, patience: float | None = None) -> Any:
        """Raises EOFError once it has ended, and TimeoutError if it says nothing in time."""
        if not self._pipe.poll(patience):
            raise TimeoutError
        try:
            return self._pipe.recv()
        except OSError as error:
            raise EOFError from error

    def stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def end(self, patience: float = 0) -> None:
        """Kills it, unless it has stopped by then."""
        self.stop()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(max(0, patience))
        self.process.kill()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)  # no longer: a process inside a broken driver cannot even be killed

    def close(self) -> None:
        """For when it has ended, and no thread is in `receive`."""
        self._pipe.close()

    @property
    def crash(self) -> str:
        """How it ended, in words."""
        code = self.process.wait()
        return f"crashed ({signal.strsignal(-code) if code < 0 else f'exit code {code}; see the log'})"


class Parent:
    def __init__(self, pipe: Connection, grace: float) -> None:
        self.stopping = threading.Event()
        self._pipe = pipe
        threading.Thread(target=self._follow, args=[grace], daemon=True).start()

    def send(self, message: object) -> None:
        with suppress(OSError):
            self._pipe.send(message)

    def receive(self, patience: float | None = None) -> Any:
        """None if nothing comes in time, or the parent has gone."""
        with suppress(EOFError, OSError):
            return self._pipe.recv() if self._pipe.poll(patience) else None
        return None

    def _follow(self, grace: float) -> None:
        os.read(sys.stdin.fileno(), 1)
        self.stopping.set()
        time.sleep(grace)
        os._exit(1)


def _run(main: str, descriptor: str, grace: str) -> None:
    parent = Parent(Connection(int(descriptor)), float(grace))
    # A service manager may signal the whole group. The parent decides when we stop.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    logs.configure()
    try:
        resolve_name(main)(parent)
    except Exception:
        log.exception("a child process crashed", main=main)
        os._exit(1)
    os._exit(0)  # PortAudio's own exit handler would wait for a driver that has hung


if __name__ == "__main__":
    _run(*sys.argv[1:])
