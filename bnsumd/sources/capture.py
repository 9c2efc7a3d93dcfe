"""Reads a source in a thread of its own, so that a driver that hangs cannot hold up the spool."""

import queue
import threading
import time

from bnsumd.errors import BnsumdError
from bnsumd.sources.piece import Connect, Piece

QUEUED_PIECES = 20
TICK_SECONDS = 1.0


class HungError(BnsumdError):
    """The thread is stuck in a driver. Only ending the process frees it."""


class Capture:
    """One connection."""

    def __init__(self, connect: Connect, patience: float) -> None:
        self.ended = False
        self._patience = patience
        self._stop = threading.Event()
        self._queue: queue.Queue[Piece | Exception | None] = queue.Queue(QUEUED_PIECES)
        self._waited = 0.0
        threading.Thread(target=self._read, args=(connect,), daemon=True).start()

    def next(self) -> Piece | None:
        """None if nothing came for a moment, or once it has `ended`. Raises what the source raised."""
        began = time.monotonic()
        try:
            item = self._queue.get(timeout=TICK_SECONDS)
        except queue.Empty:
            self._waited += time.monotonic() - began
            if self._waited > self._patience:
                self.ended = True
                raise HungError("no audio comes, and the source does not answer") from None
            return None
        self._waited = 0.0
        if isinstance(item, Piece):
            return item
        self.ended = True
        if item:
            raise item
        return None

    def wind_down(self, patience: float | None = None) -> None:
        """What was already heard still comes."""
        self._stop.set()
        self._patience = patience or self._patience

    def _read(self, connect: Connect) -> None:
        try:
            for piece in connect(self._stop):
                self._queue.put(piece)
        except Exception as error:
            self._queue.put(None if self._stop.is_set() else error)
        else:
            self._queue.put(None)
