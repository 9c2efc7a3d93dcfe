"""The daemon as it runs for months: wires the parts together and watches over them."""

import os
import signal
import socket
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from apscheduler.schedulers.background import BackgroundScheduler

from bnsumd import log
from bnsumd.config import Config, load_config
from bnsumd.config.address import FEED_FILE, base_url, feed_url
from bnsumd.config.reader import file_stamp
from bnsumd.daemon.alerts import Alerts
from bnsumd.daemon.context import WorkLoop, explain, tidy
from bnsumd.daemon.core import Core
from bnsumd.daemon.excerpts import Excerpts
from bnsumd.daemon.rounds import LATE_GATHER_SECONDS
from bnsumd.errors import BnsumdError, StoreError, UsageError
from bnsumd.store import backup, digests, recordings, requests, settings
from bnsumd.store.database import data_version
from bnsumd.web.app import WebServer, make_app
from bnsumd.web.site import Site

TICK_SECONDS = 2.0
RELOAD_SECONDS = 5
POLL_SECONDS = 10
TIDY_SECONDS = 600
CLOCK_STEP_SECONDS = 5


class ServiceManager:
    """Tells systemd how we are, by the sd_notify protocol. Does nothing without it."""

    def __init__(self) -> None:
        # Taken out of the environment, so that no child speaks for us.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")
        self.watchdog_seconds = int(os.environ.pop("WATCHDOG_USEC", "0")) / 1e6

    def tell(self, **fields: object) -> None:
        if not self._address:
            return
        address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
        message = "\n".join(f"{key}={value}" for key, value in fields.items())
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line, suppress(OSError):
            line.sendto(message.encode(), socket.MSG_DONTWAIT, address)


class Scheduler:
    """The timers. They only say when to look; the database says what is due."""

    def __init__(
        self, *, poll: Callable[[], None], publish: Callable[[], None], tidy: Callable[[], None]
    ) -> None:
        self._repeating = {"poll": (poll, POLL_SECONDS), "tidy": (tidy, TIDY_SECONDS)}
        self._publish = publish
        self._publish_at: float | None = None
        self._clock_offset: float | None = None
        # However late a job is, it runs, and once.
        defaults = {"misfire_grace_time": None, "coalesce": True}
        self._scheduler = BackgroundScheduler(timezone=UTC, job_defaults=defaults)
        self._scheduler.start()

    def keep(self) -> None:
        """Sets the timers, and again after the clock has stepped or the machine has slept."""
        offset = time.time() - time.monotonic()
        if self._clock_offset is not None and abs(offset - self._clock_offset) < CLOCK_STEP_SECONDS:
            return
        self._clock_offset = offset
        now = datetime.now(UTC)
        for name, (job, seconds) in self._repeating.items():
            self._scheduler.add_job(
                job, "interval", seconds=seconds, next_run_time=now, id=name, replace_existing=True
            )
        self._publish()

    def publish_at(self, moment: float) -> None:
        if moment != self._publish_at:
            self._publish_at = moment
            when = datetime.fromtimestamp(moment + 0.01, UTC)
            self._scheduler.add_job(self._publish, "date", run_date=when, id="publish", replace_existing=True)

    def stop(self) -> None:
        self._scheduler.shutdown(wait=False)


class Service:
    def __init__(self, core: Core, config_path: Path, config_stamp: object) -> None:
        """The stamp is from before the file was read, so that an edit during start-up is noticed."""
        self._core, self._context = core, core.context
        self._config_path = config_path
        self._config_stamp = self._last_seen = config_stamp
        self._manager = ServiceManager()
        self._publishing = WorkLoop("publishing", self._publish, 4 * LATE_GATHER_SECONDS)
        alerting = WorkLoop("the webhook", Alerts(core.context).step, 600)
        self._tidying = WorkLoop("clean-up", self._tidy, 3600)
        self._own_loops = (self._publishing, alerting, self._tidying)
        self._loops = (*core.inputs.loops, *self._own_loops)
        self._tidy_due = threading.Event()
        self._started = core.started
        self._site = Site(
            core.context.config,
            core.context.home,
            self._stalled,
            core.inputs.live.level,
            config_path=config_path,
            excerpt=Excerpts().read,
            reload=self._reload_soon,
            stage=core.publisher.stage,
        )
        self._server = WebServer(make_app(self._site), core.context.config.server)
        self._scheduler = Scheduler(
            poll=core.inputs.feeds.look, publish=self._publishing.wake, tidy=self._tidy_soon
        )
        self._db_version = 0
        self._awaiting_reload: list[threading.Event] = []
        self._trouble: str | None = None
        self._wrong_config: str | None = None

    def run(self) -> None:
        try:
            self._core.inputs.live.apply(self._context.config, self._context.sources)
            for loop in self._own_loops:
                loop.start()
            self._announce()
            while (received := self._tick()) not in (signal.SIGTERM, signal.SIGINT):
                if received == signal.SIGHUP or self._config_changed():
                    self._reload()
        finally:
            self._manager.tell(STOPPING=1)
            log.info("stopping")
            self._scheduler.stop()
            for loop in self._own_loops:
                loop.stop()
            self._server.stop()
            with suppress(sqlite3.Error):
                settings.set_lines(self._core.db, settings.TROUBLES, [])

    def _announce(self) -> None:
        config = self._context.config
        token = digests.find(self._core.db, config, config.digest).token
        log.info("started", listen=config.server.listen, sources=len(self._context.sources))
        self._manager.tell(READY=1)
        if sys.stdout.isatty():
            print(f"Subscribe: {feed_url(config.server, token)}\nListen:    {base_url(config.server, token)}")
        else:  # a file, the journal or a container's log, where the token must not go
            print("`bnsumd url` prints the feed's address.\n", end="", flush=True)

    def _publish(self) -> bool:
        worked = self._core.publisher.step()
        self._scheduler.publish_at(self._core.publisher.next_begin())
        return worked

    def _tidy_soon(self) -> None:
        self._tidy_due.set()
        self._tidying.wake()

    def _tidy(self) -> bool:
        if self._tidy_due.is_set():
            tidy(self._context)
            self._tidy_due.clear()
        with self._context.home.open() as db:
            backup.keep_copy(self._context.home, db)
        return False

    def _tick(self) -> int | None:
        try:
            self._guard_store()
            self._follow_clock()
            if self._pause_is_over():
                self._adopt(self._context.config)
            self._notice_changes()
            self._core.inputs.live.tend()
            self._trouble = None
        except StoreError:
            raise
        except (sqlite3.OperationalError, OSError, BnsumdError) as error:
            self._trouble = explain("supervision", error, self._trouble)
        self._record_troubles()
        if not self._stalled():
            self._manager.tell(WATCHDOG=1)
        return self._core.next_signal(min(TICK_SECONDS, self._manager.watchdog_seconds / 3 or TICK_SECONDS))

    def _guard_store(self) -> None:
        """Without its database the daemon could only do harm, so it stops. Folders are simply made again."""
        home = self._context.home
        home.check_in_place()
        for loop in self._loops:
            if loop.fatal:
                raise loop.fatal
        is_whole = all(folder.is_dir() for folder in (home.downloads, home.spool, home.scratch))
        tokens = [
            each.token
            for each in digests.recognise(self._core.db, self._context.config).values()
            if each.active
        ]
        is_listed = all((home.public / token / FEED_FILE).exists() for token in tokens)
        if not (is_whole and is_listed) and not self._tidy_due.is_set():
            log.warning("a part of the data folder was removed; what is still needed is made again")
            home.make_folders()
            self._tidy_soon()

    def _follow_clock(self) -> None:
        if jump := self._context.clock.jump():
            log.warning("the clock has jumped", seconds=round(jump))
            after_id, since = self._started
            self._started = after_id, since + jump
            self._core.publisher.deferred = {}
            recordings.follow_clock(self._core.db, after_id, since, time.time() - jump, jump)
        self._scheduler.keep()

    def _notice_changes(self) -> None:
        """Live processes, commands and the page all hand over work by committing it."""
        if (version := data_version(self._core.db)) != self._db_version:
            self._db_version = version
            if asked := requests.waiting(self._core.db):
                if file_stamp(self._config_path) != self._config_stamp:
                    self._reload()  # the edition is to follow what was changed just before
                self._core.publisher.last_request = asked[-1].id
            for loop in self._loops:
                loop.wake()

    def _record_troubles(self) -> None:
        parts = (*(loop.trouble for loop in self._loops), *self._core.inputs.troubles)
        troubles = list(dict.fromkeys(filter(None, (*parts, self._trouble, self._wrong_config))))
        with suppress(sqlite3.Error):  # a full disk may leave no room even to say so
            settings.set_lines(self._core.db, settings.TROUBLES, troubles)

    def _stalled(self) -> list[str]:
        """A source that fails is no stall: each part need only finish its steps, well or badly."""
        parts = {loop.name: loop.stuck for loop in self._loops}
        parts |= {"polling": self._core.inputs.feeds.stuck, "the web server": self._server.stuck}
        return [name for name, stuck in parts.items() if stuck]

    def _config_changed(self) -> bool:
        """Whether the file has changed and then stayed the same for a tick.

        A half-written one would drop sources.
        """
        before, self._last_seen = self._last_seen, file_stamp(self._config_path)
        return before == self._last_seen != self._config_stamp

    def _pause_is_over(self) -> bool:
        """A pause until a date ends with no change to the file."""
        context = self._context
        return context.paused != context.config.paused_digests(time.time()) and context.clock.is_believed

    def _reload_soon(self) -> None:
        """Has the main thread reload the configuration, and waits for that. The page's threads call it."""
        self._awaiting_reload.append(done := threading.Event())
        self._core.raise_signal(signal.SIGHUP)
        done.wait(RELOAD_SECONDS)

    def _reload(self) -> None:
        awaiting = list(self._awaiting_reload)
        self._config_stamp = file_stamp(self._config_path)
        try:
            self._adopt(load_config(self._config_path))
            self._wrong_config = None
            log.info("configuration reloaded", sources=len(self._context.sources))
        except StoreError:
            raise
        except (BnsumdError, sqlite3.OperationalError, OSError) as error:
            self._wrong_config = f"the old configuration is still in use: {error}"
            log.error(self._wrong_config)
        for done in awaiting:
            self._awaiting_reload.remove(done)
            done.set()

    def _adopt(self, config: Config) -> None:
        old = self._context.config
        if config.storage.dir.resolve() != old.storage.dir.resolve():
            raise UsageError("a new [storage] dir needs a restart")
        if config.server.listen != old.server.listen:
            self._server.stop()
            try:
                self._server = WebServer(make_app(self._site), config.server)
            except BnsumdError:
                self._server = WebServer(make_app(self._site), old.server)
                raise
        self._core.adopt(config)
        self._site.config = config
        self._core.inputs.live.apply(config, self._context.sources)
        self._core.inputs.feeds.look()
        for loop in self._loops:
            loop.wake()
