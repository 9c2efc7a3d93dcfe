"""Decodes stretches of recordings for the page, in a worker that lives only while someone listens."""

import threading
from collections.abc import Callable
from pathlib import Path

from bnsumd.daemon.worker import Worker
from bnsumd.span import Span

IDLE_SECONDS = 60


class Excerpts:
    def __init__(self) -> None:
        self._worker = Worker(niceness=0, patience=60)
        self._turn = threading.Lock()
        self._resting = threading.Timer(IDLE_SECONDS, self.rest)

    def read(self, path: Path, span: Span, rate: int) -> bytes:
        """Mono 16-bit samples. For any thread."""
        with self._turn:
            self._resting.cancel()
            try:
                sound: bytes = self._worker.call(f"{__name__}:decode", path, span, rate)
                return sound
            finally:
                self._resting = threading.Timer(IDLE_SECONDS, self.rest)
                self._resting.daemon = True
                self._resting.start()

    def rest(self) -> None:
        with self._turn:
            self._resting.cancel()
            self._worker.rest()


def decode(path: Path, span: Span, rate: int, _progress: Callable[[], None]) -> bytes:
    """Runs in the worker."""
    from bnsumd.audio.decode import excerpts

    (audio,) = excerpts(path, [span], rate)
    return bytes((audio.clip(-1, 1) * 32767).astype("<i2"))
