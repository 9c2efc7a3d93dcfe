"""What `run` and `run --once` have in common: the data folder, the sources, the workers and the signals."""

import os
import signal
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from bnsumd.config import Config, Digest
from bnsumd.config.secrets import redact
from bnsumd.daemon.alerts import Alerts
from bnsumd.daemon.context import Context
from bnsumd.daemon.inputs import Inputs
from bnsumd.daemon.rounds import Publisher
from bnsumd.edition.publish import refresh
from bnsumd.errors import BnsumdError, StoreError
from bnsumd.store import backup, digests, recordings, retention, settings, sources, timetable
from bnsumd.store.database import Database, transaction, verify
from bnsumd.store.home import Home, sole_daemon
from bnsumd.store.requests import Receipt, Request

T = TypeVar("T")
STOP_SECONDS = 9


class Core:
    def __init__(self, config: Config, home: Home, db: Database) -> None:
        # For the main thread. While it is open, no other connection's closing costs a checkpoint.
        self.db = db
        self.started = recordings.last_id(db), time.time()  # later recordings are dated by our clock
        self.context = Context(config, home)
        self.inputs = Inputs(self.context)
        self.publisher = Publisher(self.context, self.inputs)
        self._signals: SimpleQueue[int] = SimpleQueue()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)

    def adopt(self, config: Config) -> None:
        now = time.time()
        with transaction(self.db):
            active = digests.adopt(self.db, config, now)
            for digest, record in digests.recognise(self.db, config).items():
                timetable.adopt(self.db, record.id, digest, now)
        self.context.paused, self.context.sources = config.paused_digests(now), active
        known = sources.recognise(self.db, config.sources)
        self.context.resting = {
            known[each.name].id: each for each in config.sources if not known[each.name].active
        }
        self.context.config = config
        self.inputs.folders.apply(config, self.context.of_kind("folder"))
        refresh(config, self.context.home, self.db)

    def once(self, only: Digest | None = None) -> dict[str, Receipt]:
        def work() -> dict[str, Receipt]:
            receipts = self.publisher.once(only)
            alerts = Alerts(self.context)
            while alerts.step():
                pass
            with self.context.home.open() as db:
                backup.keep_copy(self.context.home, db)
            self.inputs.await_models()  # or, on a slow line, no run would ever finish a download
            return receipts

        return self._interruptible(work)

    def cut_again(self, request: Request) -> None:
        self._interruptible(lambda: self.publisher.cut_again(request))

    def _interruptible(self, work: Callable[[], T]) -> T:
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(work)
            outcome.add_done_callback(lambda _: self._signals.put(0))
            if self._signals.get():
                self.stop()
                raise BnsumdError("interrupted; the next run carries on from here")
        return outcome.result()

    def raise_signal(self, number: int) -> None:
        self._signals.put(number)

    def next_signal(self, timeout: float) -> int | None:
        try:
            return self._signals.get(timeout=timeout)
        except Empty:
            return None

    def stop(self) -> None:
        self.context.stopping.set()
        self.publisher.worker.stop()
        self.inputs.stop()

    def _on_signal(self, number: int, _frame: object) -> None:
        self._signals.put(number)
        if number != signal.SIGHUP:
            # A name lookup or a hung disk cannot be interrupted. Any moment is safe to stop at.
            last_resort = threading.Timer(STOP_SECONDS, os._exit, [0])
            last_resort.daemon = True
            last_resort.start()


@contextmanager
def started(config: Config, config_path: Path) -> Iterator[Core]:
    """Nothing is deleted until the database is known to be sound, and as new as the feed."""
    home = Home(config.storage.dir)
    with home.open(config_path) as db, sole_daemon(home):
        core = Core(config, Home(home.root, home.database.stat().st_ino), db)
        try:
            verify(db)
            backup.check_current(home, db)
            retention.recover(home, db)
            home.leave_trace()
            settings.set_lines(db, settings.CONFIGURATION, [str(config_path)])
            settings.set_lines(db, settings.TROUBLES, [])
            core.adopt(config)
            for loop in core.inputs.loops:
                loop.start()
            yield core
        except sqlite3.OperationalError as error:
            raise BnsumdError(f"cannot write to {home.database}: {error}; check its disk") from error
        except OSError as error:
            raise BnsumdError(redact(str(error))) from error
        except StoreError:
            # If it was only moved or deleted, our connection still has all of it.
            with suppress(BnsumdError, sqlite3.Error, OSError):
                if not home.database.exists():
                    backup.keep_copy(home, db, anyway=True)
            raise
        finally:
            core.stop()
