"""Keeps one process running for each live source. Nothing heavy is imported here."""

import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress

from bnsumd import log
from bnsumd.config import Config, Source
from bnsumd.process.child import Child
from bnsumd.store import sources as source_records
from bnsumd.store.home import Home
from bnsumd.store.recordings import hand_over

SILENCE_SECONDS = 60  # a process speaks every second, but may wait half a minute for the database
STOP_SECONDS = 4
RESTART_SECONDS = (0, 5, 15, 60)
STEADY_SECONDS = 300


class LiveProcess(Child):
    def __init__(self, source_id: int, source: Source, config: Config, home: Home) -> None:
        super().__init__("bnsumd.live.recorder:main", STOP_SECONDS)
        self.level: float | None = None
        self.has_cut = threading.Event()
        self.started_at = self.spoke_at = time.monotonic()
        self.send((source_id, source, config.model_copy(update={"sources": (source,)}), home))
        self._reader = threading.Thread(target=self._read, name="live", daemon=True)
        self._reader.start()

    def close(self) -> None:
        self._reader.join(0.5)
        if not self._reader.is_alive():
            super().close()

    def _read(self) -> None:
        with suppress(EOFError):
            while True:
                message = self.receive()
                self.spoke_at = time.monotonic()
                if message == "cut":
                    self.has_cut.set()
                else:
                    self.level = message
        self.level = None
        self.has_cut.set()


class LiveSources:
    """`cut` and `level` are for any thread; the rest for one."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._wanted: dict[int, tuple[Source, Config]] = {}
        self._running: dict[int, LiveProcess] = {}
        self._crashes: dict[int, tuple[int, float]] = {}  # how many in a row, and when to try again

    def apply(self, config: Config, sources: Mapping[int, Source]) -> None:
        """A source whose listening is not affected carries on without a gap."""
        before = {number: _essentials(*wanted) for number, wanted in self._wanted.items()}
        self._wanted = {
            number: (source, config) for number, source in sources.items() if source.stream or source.device
        }
        after = {number: _essentials(*wanted) for number, wanted in self._wanted.items()}
        self._end([number for number in self._running if before[number] != after.get(number)])
        self._crashes.clear()
        self.tend()

    def tend(self) -> None:
        now = time.monotonic()
        for number, child in list(self._running.items()):
            if child.process.poll() is not None or now - child.spoke_at > SILENCE_SECONDS:
                self._replace(number, child, now)
        for number, (source, config) in self._wanted.items():
            if number not in self._running and now >= self._crashes.get(number, (0, now))[1]:
                self._running[number] = LiveProcess(number, source, config, self._home)

    def cut(self, timeout: float = 10) -> None:
        """Closes the growing takes, so that the coming edition has them fully analysed."""
        deadline, children = time.monotonic() + timeout, list(self._running.values())
        for child in children:
            child.has_cut.clear()
            child.send("cut")
        for child in children:
            if child.process.poll() is None:
                child.has_cut.wait(max(0, deadline - time.monotonic()))

    def level(self, source_id: int) -> float | None:
        """The source's level in dBFS, or None while nothing is heard."""
        child = self._running.get(source_id)
        return child.level if child else None

    def stop(self) -> None:
        self._wanted = {}
        self._end(list(self._running))

    def _end(self, numbers: Iterable[int], grace: float = STOP_SECONDS) -> None:
        deadline = time.monotonic() + grace
        children = {number: self._running.pop(number) for number in numbers}
        for child in children.values():
            child.stop()
        for child in children.values():
            child.end(deadline - time.monotonic())
            child.close()
        for number in children:
            with self._home.open() as db:
                hand_over(db, number)

    def _replace(self, number: int, child: LiveProcess, now: float) -> None:
        code = child.process.poll()
        crashes = self._crashes.get(number, (0, now))[0] if now - child.started_at < STEADY_SECONDS else 0
        self._crashes[number] = crashes + 1, now + RESTART_SECONDS[min(crashes, len(RESTART_SECONDS) - 1)]
        self._end([number], grace=0)
        if code == 0:  # it asked to be replaced, and has told of any fault itself
            return
        error = f"listening {'hung' if code is None else child.crash}; starting afresh"
        log.warning(error, source=self._wanted[number][0].name)
        with self._home.open() as db:
            source_records.failed(db, number, error, time.time())


def _essentials(source: Source, config: Config) -> object:
    for_planning = {"weight": 1, "rolling": None, "depth": None, "top": None}
    return source.model_copy(update=for_planning), config.digest.timezone, config.storage
