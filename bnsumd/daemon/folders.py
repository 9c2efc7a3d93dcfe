"""Follows the folder sources. Events make it prompt; rescans cover for lost ones, and for NFS."""

import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from bnsumd import log
from bnsumd.config import Config, Source
from bnsumd.daemon.context import explain
from bnsumd.daemon.intake import WHILE_OPEN, Intake, Scan
from bnsumd.errors import BnsumdError
from bnsumd.sources.folder import SETTLE_SECONDS, Listing, being_written, is_recording
from bnsumd.store import sources
from bnsumd.store.home import Home

RESCAN_SECONDS = 60.0
CALM_SECONDS = 1.0  # between scans, however many events a file that is being written raises
# Not opening or reading, or we would wake ourselves.
CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileClosedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
]
TOO_SLOW = "the folder was not read in time; if it is on another machine, check the connection"


class Folders:
    def __init__(self, home: Home, settle: float = SETTLE_SECONDS, rescan: float = RESCAN_SECONDS) -> None:
        self._home, self._settle, self._rescan = home, settle, rescan
        self._watchers: dict[int, Watcher] = {}

    def apply(self, config: Config, folders: Mapping[int, Source]) -> None:
        """`folders` are the active folder sources, by id."""
        kept = {id: each for id, each in self._watchers.items() if id in folders}
        for id in self._watchers.keys() - kept.keys():
            self._watchers[id].stop()
        for id, source in folders.items():
            if id not in kept:
                kept[id] = Watcher(self._home, id, config, source, self._settle, self._rescan)
            kept[id].configure(config, source)
        self._watchers = kept

    def scan_now(self, timeout: float) -> None:
        """Returns once what is finished by now has been taken."""
        end = time.monotonic() + timeout
        for id, answered in [(id, watcher.ask()) for id, watcher in self._watchers.items()]:
            if not answered.wait(max(0, end - time.monotonic())):
                with self._home.open() as db:  # or a mount that hangs would look like a quiet day
                    sources.failed(db, id, TOO_SLOW, time.time())

    @property
    def trouble(self) -> str | None:
        return next(filter(None, (watcher.trouble for watcher in self._watchers.values())), None)

    def stop(self) -> None:
        for watcher in self._watchers.values():
            watcher.stop()


class Watcher(events.FileSystemEventHandler):
    """A thread for each folder, so that a hanging mount holds up no other."""

    def __init__(
        self, home: Home, id: int, config: Config, source: Source, settle: float, rescan: float
    ) -> None:
        self._home, self._id, self._config, self._source = home, id, config, source
        self._settle, self._rescan = settle, rescan
        self._intake = Intake(home, id, settle)
        self._sizes: dict[Path, int] = {}  # at their first event, of files not closed since
        self._open: set[Path] = set()  # those of them that grew, so a writer has them open
        self._under_way: set[Path] | None = None  # those that were open before we watched
        self.trouble: str | None = None
        self._wake, self._stopped = threading.Event(), threading.Event()
        self._asks: list[tuple[float, threading.Event]] = []
        self._observer: tuple[Source, BaseObserver] | None = None
        threading.Thread(target=self._run, name=f"folder-{id}", daemon=True).start()

    def configure(self, config: Config, source: Source) -> None:
        self._config, self._source = config, source
        self._wake.set()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        path = Path(str(event.src_path))
        if event.event_type in (events.EVENT_TYPE_CLOSED, events.EVENT_TYPE_MOVED):
            self._sizes.pop(path, None)
            self._open.discard(path)
            (self._under_way or set()).discard(path)
        elif is_recording(path) and sys.platform == "linux":  # only inotify tells of closing
            with suppress(OSError):
                size = path.stat().st_size
                if self._sizes.setdefault(path, size) != size:
                    self._open.add(path)
        self._wake.set()

    def ask(self) -> threading.Event:
        self._asks.append((time.monotonic(), answered := threading.Event()))
        self._wake.set()
        return self._stopped if self._stopped.is_set() else answered

    def stop(self) -> None:
        self._stopped.set()
        self._wake.set()
        for _, answered in list(self._asks):
            answered.set()

    def _run(self) -> None:
        while not self._stopped.is_set():
            self._wake.clear()
            asks, began = list(self._asks), time.monotonic()
            # A file that is still being written is not waited for.
            overdue = [ask for ask in asks if began - ask[0] > self._settle + CALM_SECONDS]
            try:
                self._look(asked=bool(asks), last_call=bool(overdue))
                self.trouble = None
            except Exception as error:
                self.trouble = explain(f"reading {self._source.name}", error, self.trouble)
                self._intake.quiet.forget()
            next_look = self._intake.quiet.next_look()
            for ask in asks if next_look is None else overdue:
                self._asks.remove(ask)
                ask[1].set()
            self._stopped.wait(min(CALM_SECONDS, self._settle / 5))
            longest = self._settle / 5 if self._asks else self._rescan
            self._wake.wait(longest if next_look is None else min(next_look, longest))
        self._unwatch()

    def _look(self, asked: bool, last_call: bool) -> None:
        source = self._source
        assert source.folder
        with self._home.open() as db:
            record = sources.get(db, self._id)
            try:
                listing = Listing(source.folder, self._home.root)
            except BnsumdError as error:
                self._unwatch()
                self._intake.quiet.forget()
                if record.error != str(error):
                    log.warning("scan failed", source=source.name, cause=str(error))
                # Counted only until the webhook takes notice, for the sake of SD cards.
                if record.error != str(error) or not record.keeps_failing(time.time()):
                    sources.failed(db, self._id, str(error), time.time())
                return
            self._watch(source)  # only now that it is there: a watch that fails leaves files open
            if self._under_way is None:
                since = time.time() - WHILE_OPEN * self._settle
                self._under_way = being_written(file for file in listing.files if file.placed > since)
            for path in self._sizes.copy().keys() - {file.path for file in listing.files}:
                if not path.exists():
                    self._sizes.pop(path, None)
                    self._open.discard(path)
            held = frozenset(self._open), frozenset(self._under_way)
            scan = Scan(self._config, source, listing, *held, last_call, self._stopped)
            warning = self._intake.take_new(db, scan)
            # Not at each rescan, for the sake of SD cards.
            if asked or record.failures or not record.succeeded_at or record.warning != warning:
                sources.succeeded(db, self._id, time.time(), warning=warning)

    def _watch(self, source: Source) -> None:
        if self._observer and self._observer[0].folder == source.folder:
            return
        self._unwatch()
        observer = Observer()
        self._observer = source, observer  # even if it fails, so that each scan does not start another
        with suppress(OSError):  # the system is out of watches; rescans remain
            observer.schedule(self, source.location, recursive=True, event_filter=CHANGES)
            observer.start()
        self._wake.set()  # for what came before the watch

    def _unwatch(self) -> None:
        if self._observer:
            self._observer[1].stop()
            self._observer = None
