"""Jobs for a worker under test."""

import errno
import os
import signal
import time

from bnsumd.errors import BnsumdError


def pid(progress):
    return os.getpid()


def crash(progress):
    os.kill(os.getpid(), signal.SIGKILL)


def hang(marker, progress):
    marker.touch()
    time.sleep(600)


def plod(seconds, progress):
    for _ in range(seconds * 10):
        time.sleep(0.1)
        progress()
    return "done"


def fail(kind, progress):
    raise {"input": BnsumdError("not audio"), "disk": OSError(errno.ENOSPC, "full"), "bug": KeyError("x")}[
        kind
    ]
