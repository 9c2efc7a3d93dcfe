"""Before an edition: fetches and analyses whatever can be had in the time."""

import time
from collections.abc import Callable
from pathlib import Path

from bnsumd.daemon.context import Context
from bnsumd.daemon.folders import Folders
from bnsumd.daemon.intake import Intake
from bnsumd.daemon.lane import Lane
from bnsumd.daemon.live import LiveSources
from bnsumd.daemon.queues import AnalysisQueue, Queue, WordsQueue
from bnsumd.store import editions, sources

CLOCK_WAIT_SECONDS = 120
NETWORK_WAIT_SECONDS = 90
TIME_SYNC = Path("/run/systemd/timesync")
LONGEST_ANALYSIS_SECONDS = 6 * 3600


class Gatherer:
    """Owns everything that brings recordings in. Between editions, the same parts work at their own pace."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.analyses, self.words = AnalysisQueue(context), WordsQueue(context)
        self.analysis_lane = Lane(self.analyses.name, self.analyses.step, LONGEST_ANALYSIS_SECONDS)
        self.words_lane = Lane(self.words.name, self.words.step, 8 * LONGEST_ANALYSIS_SECONDS)
        self.intake = Intake(context, on_audio=self.analysis_lane.wake)
        self.folders = Folders(context.home)
        self.live = LiveSources(context.home)

    def gather(self, seconds: float, seconds_for_words: float) -> None:
        """What is not ready in time goes into the next edition, or goes without words."""
        deadline = time.monotonic() + seconds
        self.intake.look(everything=True)
        self.live.cut()
        self.folders.scan_now(min(seconds, 600))
        self._wait(
            lambda: not self.intake.busy() and self._is_done(self.analyses, self.analysis_lane), deadline
        )
        deadline = min(deadline, time.monotonic() + seconds_for_words)
        self._wait(lambda: self._is_done(self.words, self.words_lane), deadline)

    def await_clock(self) -> None:
        """A machine without a clock battery boots in the past."""
        self._wait(self._clock_is_set, time.monotonic() + CLOCK_WAIT_SECONDS)

    def await_network(self) -> bool:
        """Polls again, ever more slowly, while not one feed can be reached. Says whether that helped."""
        if not self._is_cut_off():
            return False
        deadline, delay = time.monotonic() + NETWORK_WAIT_SECONDS, 2.0
        while time.monotonic() < deadline and self._is_cut_off():
            self._context.pause(min(delay, deadline - time.monotonic()))
            self.intake.look(everything=True)
            self._wait(lambda: not self.intake.busy(), deadline)
            delay *= 2
        return not self._is_cut_off()

    def stop(self) -> None:
        for queue, lane in ((self.analyses, self.analysis_lane), (self.words, self.words_lane)):
            lane.stop()
            queue.worker.stop()
        self.live.stop()
        self.folders.stop()

    def _is_done(self, queue: Queue, lane: Lane) -> bool:
        with self._context.home.open() as db:
            if lane.trouble or queue.due(db) is None:
                return True
        lane.wake()
        return False

    def _clock_is_set(self) -> bool:
        with self._context.home.open() as db:
            behind = any(past.held_at > time.time() for past in editions.rounds(db)[-1:])
        return not behind and (not TIME_SYNC.exists() or (TIME_SYNC / "synchronized").exists())

    def _is_cut_off(self) -> bool:
        with self._context.home.open() as db:
            feeds = sources.select(db, "active AND kind = 'feed'")
        return bool(feeds) and all(feed.failures for feed in feeds)

    def _wait(self, condition: Callable[[], bool], deadline: float) -> None:
        while time.monotonic() < deadline and not condition():
            self._context.pause(0.2)
