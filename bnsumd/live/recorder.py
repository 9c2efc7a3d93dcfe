"""The live process: waits for a window, listens, reconnects, makes takes and keeps the source's health."""

import math
import sqlite3
import time
from collections import deque
from contextlib import suppress
from functools import partial

from bnsumd import log
from bnsumd.config.schedule import daily_seconds, next_opening, take_end
from bnsumd.config.secrets import redact
from bnsumd.config.times import parse_window
from bnsumd.errors import BnsumdError
from bnsumd.live.take import Station, Take
from bnsumd.process.child import Parent
from bnsumd.sources import device
from bnsumd.sources.capture import SILENT_DB, TICK_SECONDS, Capture, Connect, HungError, Piece
from bnsumd.sources.device import LostAudioError
from bnsumd.sources.stream import Stream
from bnsumd.store import sources
from bnsumd.store.home import RESERVE, is_disk_full, shortfall
from bnsumd.store.recordings import hand_over, seconds_without_story

WORKING_AFTER_SECONDS = 2
STEADY_SECONDS = 60
MOST_FALSE_STARTS = 3
CLOCK_JUMP_SECONDS = 5
CHECK_STORIES_EVERY_SECONDS = 300
# Unlike a download, live audio cannot wait while the daemon clears old files.
OVERDRAFT = RESERVE // 2
MOST_OF_A_DAY = 0.95
DEAD_AIR_SECONDS = 30
CLIPPING_SECONDS = 3  # of pieces that clip, within about
CLIPPING_MEMORY_SECONDS = 120
DAY = 24 * 3600
MOST_LOSSES_COUNTED = 1000
NO_STORIES = "no stories in a day of listening: is it tuned to a news station?"
EARLY_SECONDS = 5  # connecting takes a moment, and bulletins start on the dot
RECHECK_CLOCK_SECONDS = 30
BACK_OFF_SECONDS = (1, 1, 2, 4, 8, 15, 30)
PATIENCE_SECONDS = {"device": 15, "stream": 180}
# Each search for a card leaks some kilobytes inside PortAudio, which only a new process gives back.
MOST_ATTEMPTS = {"device": 500, "stream": math.inf}
STOP_PATIENCE_SECONDS = 1
FAULTS = (BnsumdError, OSError, sqlite3.OperationalError)


class Recorder:
    def __init__(self, station: Station) -> None:
        self.windows = [parse_window(text) for text in station.source.windows]
        self._station = station
        self._watch = SignalWatch()
        self._take: Take | None = None
        self._boot = 0.0
        self._working = False
        self._false_starts = 0
        self._error = ""
        self._warning = sources.get(station.db, station.id).warning
        self._barren, self._checked = False, -float(CHECK_STORIES_EVERY_SECONDS)

    def push(self, piece: Piece, window_end: float) -> None:
        now = time.time()
        boot = now - time.monotonic()
        if (
            self._take and abs(boot - self._boot) > CLOCK_JUMP_SECONDS
        ):  # the machine slept, or its clock was set
            self.gap()
        self._boot = boot
        if self._take is None:
            self._need_room()
            hand_over(self._station.db, self._station.id)  # a full disk may have kept us from it
            self._take = Take(self._station, piece.rate, now - piece.seconds)
        take = self._take
        take.push(piece.mono, piece.rate)
        self._watch.push(piece, now)
        # A station that plays a short notice and hangs up, again and again, has not recovered each time.
        proof = WORKING_AFTER_SECONDS if self._false_starts < MOST_FALSE_STARTS else STEADY_SECONDS
        if not self._working and take.seconds >= proof:
            self._working, self._error = True, ""
            sources.succeeded(self._station.db, self._station.id, now)
            log.info("listening", source=self._station.source.name)
        if take.aired_at + take.seconds >= take_end(take.aired_at, window_end):
            self.cut()
            self._need_room()
        self._warn(now)

    def cut(self) -> None:
        """Hands what was heard so far to the full analysis, and carries on without a gap."""
        if self._take and self._take.worth_cutting:
            self._take = self._take.cut()
            sources.succeeded(self._station.db, self._station.id, time.time())

    def gap(self) -> None:
        """No clip can span a gap, because no take does."""
        take, self._take, self._working = self._take, None, False
        try:
            if take:
                self._false_starts = self._false_starts + 1 if take.seconds < STEADY_SECONDS else 0
                take.close()
        finally:
            hand_over(self._station.db, self._station.id)

    def failed(self, error: Exception) -> None:
        now = time.time()
        if isinstance(error, LostAudioError):
            self._watch.lost(1, now)
        message = "the disk is full; make room" if is_disk_full(error) else redact(str(error))
        if message != self._error:
            self._error = message
            log.warning("cannot listen; trying again", source=self._station.source.name, error=message)
        sources.failed(self._station.db, self._station.id, message, now)

    def _need_room(self) -> None:
        if shortfall(self._station.config, self._station.home) > OVERDRAFT:
            raise BnsumdError("there is no room for live audio; free some disk, or raise max_gb")

    def _warn(self, now: float) -> None:
        station = self._station
        if self._watch.heard - self._checked >= CHECK_STORIES_EVERY_SECONDS:
            self._checked = self._watch.heard
            a_day = MOST_OF_A_DAY * daily_seconds(self.windows, station.config.digest.zone, now)
            self._barren = seconds_without_story(station.db, station.id) >= a_day
        warning = "; ".join(self._watch.warnings(now) + [NO_STORIES] * self._barren) or None
        if warning != self._warning:
            self._warning = warning
            sources.update(station.db, station.id, warning=warning)
            if warning:
                log.warning(warning, source=station.source.name)


class SignalWatch:
    """Faults of the audio itself. It counts seconds heard, so a lull between windows changes nothing."""

    def __init__(self) -> None:
        self.heard = 0.0
        self._sound_at = 0.0
        self._clipped = 0.0
        self._clipping_until = 0.0
        self._losses: deque[float] = deque(maxlen=MOST_LOSSES_COUNTED)

    def push(self, piece: Piece, now: float) -> None:
        self.heard += piece.seconds
        if piece.level > SILENT_DB:
            self._sound_at = self.heard
        self._clipped *= max(0.0, 1 - piece.seconds / CLIPPING_MEMORY_SECONDS)
        if piece.clipping:
            self._clipped += piece.seconds
            if self._clipped >= CLIPPING_SECONDS:
                self._clipping_until = self.heard + CLIPPING_MEMORY_SECONDS
        self.lost(piece.overflows, now)

    def lost(self, times: int, now: float) -> None:
        self._losses.extend([now] * times)

    def warnings(self, now: float) -> list[str]:
        while self._losses and self._losses[0] < now - DAY:
            self._losses.popleft()
        found = []
        if self.heard - self._sound_at >= DEAD_AIR_SECONDS:
            found.append("dead air: it sends only silence; check the tuner, the cable and the volume")
        if self.heard < self._clipping_until:
            found.append("clipping: the input is too loud; turn it down while watching `bnsumd devices`")
        if count := len(self._losses):
            times = "once" if count == 1 else f"{count} times"
            found.append(f"lost audio {times} in the last day: the machine did not keep up")
        return found


class Loop:
    """It sends the parent a level or None every tick. Sent "cut", it answers "cut" when that is done."""

    def __init__(self, station: Station, connect: Connect, parent: Parent) -> None:
        self._connect, self._parent = connect, parent
        self._recorder = Recorder(station)
        self._zone = station.config.digest.zone
        self._patience = PATIENCE_SECONDS[station.source.kind]
        self._attempts_left = MOST_ATTEMPTS[station.source.kind]
        self._level: float | None = None

    def run(self) -> None:
        """Returns when told to stop, or when a new process must take over."""
        failures = 0
        while self._attempts_left and not self._parent.stopping.is_set():
            now = time.time()
            opening = next_opening(self._recorder.windows, self._zone, now)
            if now < opening.start - EARLY_SECONDS:
                failures = 0  # or a stumble as the window opens would cost the top of the bulletin
                self._idle(min(opening.start - EARLY_SECONDS - now, RECHECK_CLOCK_SECONDS))
                continue
            self._attempts_left -= 1
            try:
                self._listen(opening.end)
            except FAULTS as error:
                if not self._parent.stopping.is_set():
                    with suppress(*FAULTS):  # a full disk has no room for the news of it
                        self._recorder.failed(error)
                if isinstance(error, HungError):
                    return
                failures = 0 if time.time() - now > STEADY_SECONDS else failures
                self._idle(BACK_OFF_SECONDS[min(failures, len(BACK_OFF_SECONDS) - 1)])
                failures += 1

    def _listen(self, until: float) -> None:
        capture = Capture(self._connect, self._patience)
        try:
            while not capture.ended:
                if self._parent.stopping.is_set():
                    capture.wind_down(STOP_PATIENCE_SECONDS)
                elif time.time() >= until:
                    capture.wind_down()
                if piece := capture.next():
                    self._level = piece.level
                    self._recorder.push(piece, until)
                self._tick()
        finally:
            self._level = None
            capture.wind_down()
            try:
                self._recorder.gap()
            finally:
                while not capture.ended:
                    capture.next()
                    self._tick()

    def _idle(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._tick()
            if self._parent.stopping.wait(min(left, TICK_SECONDS)):
                return

    def _tick(self) -> None:
        self._parent.send(self._level)
        if self._parent.receive(0) == "cut":
            try:
                self._recorder.cut()
            finally:
                self._parent.send("cut")


def main(parent: Parent) -> None:
    source_id, source, config, home = parent.receive()
    connect = partial(device.listen, source.device) if source.device else Stream(source).listen
    with home.open() as db:
        Loop(Station(source_id, source, config, home, db), connect, parent).run()
