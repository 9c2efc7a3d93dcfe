"""What the daemon's threads share: the configuration, the clock, clean-up, and the loop that each runs."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bnsumd import log
from bnsumd.config import Config, Source
from bnsumd.config.secrets import redact
from bnsumd.daemon.worker import DiskFull, Stopping
from bnsumd.edition.publish import refresh
from bnsumd.errors import BnsumdError, StoreError
from bnsumd.store import backup, recordings, retention
from bnsumd.store.clock import uptime
from bnsumd.store.home import Home, is_disk_full

LOOK_AGAIN_SECONDS = 30
JUMP_SECONDS = 60
PROBATION_SECONDS = 60


class Clock:
    """Notices jumps of the machine's clock. A new time is believed once it has held for a while."""

    def __init__(self) -> None:
        self._offset = self._believed = self._read()
        self._jumped_at = 0.0

    def jump(self) -> float:
        """The seconds by which the clock has jumped since the last call. Call it every few seconds."""
        before, self._offset = self._offset, self._read()
        if has_jumped := abs(self._offset - before) > JUMP_SECONDS:
            self._jumped_at = time.monotonic()
        elif time.monotonic() - self._jumped_at > PROBATION_SECONDS:
            self._believed = self._offset
        return self._offset - before if has_jumped else 0

    @property
    def doubt(self) -> float:
        """How far it is from the time that was last believed. For any thread."""
        return abs(self._read() - self._believed)

    @property
    def is_believed(self) -> bool:
        return self.doubt < JUMP_SECONDS

    @staticmethod
    def _read() -> float:
        return time.time() - uptime()


@dataclass
class Context:
    """A reload replaces `config` and `sources` whole; neither is changed in place."""

    config: Config
    home: Home
    sources: Mapping[int, Source] = field(default_factory=dict)  # the active ones, by id
    resting: Mapping[int, Source] = field(default_factory=dict)  # the paused ones
    paused: frozenset[str] = frozenset()  # the names of the digests that are
    clock: Clock = field(default_factory=Clock)
    stopping: threading.Event = field(default_factory=threading.Event)

    def of_kind(self, *kinds: str) -> dict[int, Source]:
        return {id: source for id, source in self.sources.items() if source.kind in kinds}

    def sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise Stopping


def tidy(context: Context) -> None:
    """Cleans up, with the feed kept in step."""
    config, home = context.config, context.home
    with home.open() as db:
        backup.check_current(home, db)
        retention.make_room(config, home, db)  # first, as on a full disk the rest needs the room
        if context.clock.is_believed:
            retention.expire(config, home, db, time.time())
        retention.replace_lost(home, db)
        recordings.reconsider_stale(db, time.time())
        refresh(config, home, db)


class WorkLoop:
    """A thread that takes one kind of work from the database, a step at a time.

    `step` says whether it found work. It has time limits of its own, all shorter than `longest_step`.
    """

    def __init__(self, name: str, step: Callable[[], bool], longest_step: float) -> None:
        self.name = name
        self.trouble: str | None = None  # why the last step broke off
        self.fatal: StoreError | None = None
        self._step = step
        self._longest_step = longest_step
        self._step_began: float | None = None
        self._woken = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()

    @property
    def stuck(self) -> bool:
        began = self._step_began
        overdue = began is not None and time.monotonic() - began > self._longest_step
        return overdue or not self._thread.is_alive()

    def _run(self) -> None:
        while not self._stopped.is_set():
            self._woken.clear()
            self._step_began = time.monotonic()
            try:
                worked = self._step()
                self.trouble = None
            except Stopping:
                return
            except Exception as error:
                self.fatal = error if isinstance(error, StoreError) else None
                self.trouble = explain(self.name, error, self.trouble)
                worked = False
            self._step_began = None
            if self.trouble:
                self._stopped.wait(LOOK_AGAIN_SECONDS / 6)  # however often it is woken
            if not worked:
                self._woken.wait(LOOK_AGAIN_SECONDS)


def explain(work: str, error: BaseException, previous: str | None) -> str:
    """A line for `status` about work that broke off. It is logged unless it was the last time."""
    full = isinstance(error, DiskFull) or is_disk_full(error)
    cause = "the disk is full; it resumes when there is room" if full else redact(str(error))
    trouble = f"{work} is held up: {cause}"
    if trouble != previous:
        log.error(trouble, exc_info=None if full or isinstance(error, BnsumdError) else error)
    return trouble
