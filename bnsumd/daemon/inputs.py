"""Everything that brings recordings in and analyses them, and the wait for it before an edition."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from math import inf
from pathlib import Path

from bnsumd import log
from bnsumd.config import Source
from bnsumd.config.secrets import redact
from bnsumd.daemon import models
from bnsumd.daemon.context import Context, WorkLoop
from bnsumd.daemon.feeds import Fetcher
from bnsumd.daemon.folders import Folders
from bnsumd.daemon.live import LiveSources
from bnsumd.daemon.worker import DiskFull, JobFailed, JobRefused, Worker
from bnsumd.store import editions, episodes, folder_files, recordings, retention, sources
from bnsumd.store.database import Database, transaction
from bnsumd.store.recordings import Recording

# After a crash or a hang: at once, in ten minutes, and then no more.
RETRY_DELAYS = (0, 600)
CLOCK_WAIT_SECONDS = 120
NETWORK_WAIT_SECONDS = 90
HUB_WAIT_SECONDS = 15
TIME_SYNC = Path("/run/systemd/timesync")
LONGEST_ANALYSIS_SECONDS = 6 * 3600


class Queue(ABC):
    """Hands one kind of work, a recording at a time, to a worker of its own."""

    name: str
    niceness: int
    patience: float

    def __init__(self, context: Context) -> None:
        self._context = context
        self.worker = Worker(niceness=self.niceness, patience=self.patience)

    @abstractmethod
    def due(self, db: Database) -> Recording | None: ...

    @abstractmethod
    def _work(self, db: Database, source: Source, recording: Recording) -> None: ...

    @abstractmethod
    def _failed(self, db: Database, recording: Recording, cause: str, *, is_final: bool) -> None: ...

    def step(self) -> bool:
        with self._context.home.open() as db:
            recording, configured = self.due(db), {**self._context.resting, **self._context.sources}
            if recording is None or (source := configured.get(recording.source_id)) is None:
                self.worker.rest()
                return False
            try:
                self._work(db, source, recording)
            except DiskFull:
                raise
            except JobFailed as error:
                if recording.id in retention.replace_lost(self._context.home, db):
                    return True
                # To the listener, the name of our own copy says nothing.
                copy = self._context.home.root / (recording.path or "")
                cause = str(error).replace(str(copy), "the audio").replace(copy.name, "the audio")
                log.warning(f"{self.name} failed", source=source.name, title=recording.title, cause=cause)
                self._failed(db, recording, redact(cause), is_final=isinstance(error, JobRefused))
        return True


class AnalysisQueue(Queue):
    name, niceness, patience = "analysis", 10, 300

    def due(self, db: Database) -> Recording | None:
        return recordings.next_to_analyse(db, time.time(), max(RETRY_DELAYS), self._context.resting)

    def _work(self, db: Database, source: Source, recording: Recording) -> None:
        count = self.worker.call(
            "bnsumd.daemon.recording_jobs:analyse", self._context.config, source, recording
        )
        if count is not None:
            log.info("analysed", source=source.name, title=recording.title, stories=count)

    def _failed(self, db: Database, recording: Recording, cause: str, *, is_final: bool) -> None:
        episode = episodes.of_recording(db, recording.id)
        if not is_final and recording.attempts < len(RETRY_DELAYS):
            due_at = time.time() + RETRY_DELAYS[recording.attempts]
            recordings.update(db, recording.id, attempts=recording.attempts + 1, due_at=due_at, error=cause)
        elif episode and episode.other_urls[recording.offer :]:
            recordings.advance(db, recording.id, "announced", offer=recording.offer + 1)
        else:
            recordings.advance(db, recording.id, "failed", error=cause)


class WordsQueue(Queue):
    """A recording that fails here plays without words. While there is no speech model, all wait."""

    name, niceness, patience = "transcription", 19, 900

    def due(self, db: Database) -> Recording | None:
        recording = recordings.next_to_transcribe(db)
        return None if recording and models.awaited_speech_model(self._context.config) else recording

    def _work(self, db: Database, source: Source, recording: Recording) -> None:
        is_makeshift = self.worker.call(
            "bnsumd.daemon.recording_jobs:transcribe", self._context.config, source, recording.id
        )
        with transaction(db):
            recordings.update(db, recording.id, words="done")
            if is_makeshift:
                models.note_makeshift(db, recording.id)
        log.info("transcribed", source=source.name, title=recording.title)

    def _failed(self, db: Database, recording: Recording, cause: str, *, is_final: bool) -> None:
        recordings.update(db, recording.id, words="failed", error=cause)


class Inputs:
    """Owns everything that brings recordings in. Between editions, the same parts work at their own pace."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.analyses, self.words = AnalysisQueue(context), WordsQueue(context)
        self.analysis_loop = WorkLoop(self.analyses.name, self.analyses.step, LONGEST_ANALYSIS_SECONDS)
        self.words_loop = WorkLoop(self.words.name, self.words.step, 8 * LONGEST_ANALYSIS_SECONDS)
        self.models = models.Downloads(context)
        self.models_loop = WorkLoop("downloading models", self.models.step, inf)
        self.loops = (self.analysis_loop, self.words_loop, self.models_loop)
        self.feeds = Fetcher(context, on_audio=self.analysis_loop.wake)
        self.folders = Folders(context.home)
        self.live = LiveSources(context.home)

    def gather(self, seconds: float, seconds_for_words: float) -> None:
        """What is not ready in time goes into the next edition, or goes without words."""
        deadline = time.monotonic() + seconds
        with self._context.home.open() as db:
            self._context.home.make_folders()
            retention.replace_lost(self._context.home, db)
            recordings.reconsider_stale(db, time.time())
        self.feeds.look(everything=True)
        self.live.cut()
        self.folders.scan_now(min(seconds, 600))
        self._wait(self._all_is_analysed, deadline)
        deadline = min(deadline, time.monotonic() + seconds_for_words)
        if self._words_lack_a_model():
            self.await_models(deadline)
        self._wait(lambda: self._is_done(self.words, self.words_loop), deadline)
        with self._context.home.open() as db:
            folder_files.hold_back_unfinished(db)

    def _words_lack_a_model(self) -> bool:
        """True on a new installation, whose first edition would otherwise always go without titles."""
        with self._context.home.open() as db:
            is_wanted = recordings.next_to_transcribe(db)
        return bool(is_wanted and models.awaited_speech_model(self._context.config))

    def await_models(self, deadline: float = inf) -> None:
        """Waits for as long as models are arriving, but not for a hub that fails or is silent."""
        downloads, end = self.models, time.monotonic() + HUB_WAIT_SECONDS
        downloads.is_idle = False  # a transcript may just have called for another model
        self.models_loop.wake()
        while not (downloads.is_idle or self.models_loop.trouble) and time.monotonic() < min(end, deadline):
            self._context.sleep(0.2)
            if downloads.worker.subject:
                end = time.monotonic() + HUB_WAIT_SECONDS

    @property
    def troubles(self) -> list[str]:
        held_up = (self.feeds.trouble, self.folders.trouble, self.analysis_loop.trouble)
        return list(filter(None, held_up))

    def await_clock(self) -> None:
        """A machine without a clock battery boots in the past."""
        self._wait(self._clock_is_set, time.monotonic() + CLOCK_WAIT_SECONDS)

    def await_network(self) -> bool:
        """Polls again, ever more slowly, while not one feed can be reached. Says whether that helped."""
        if not self._is_cut_off():
            return False
        deadline, delay = time.monotonic() + NETWORK_WAIT_SECONDS, 2.0
        while time.monotonic() < deadline and self._is_cut_off():
            self._context.sleep(min(delay, deadline - time.monotonic()))
            self.feeds.look(everything=True)
            self._wait(lambda: not self.feeds.busy(), deadline)
            delay *= 2
        return not self._is_cut_off()

    def stop(self) -> None:
        for loop in self.loops:
            loop.stop()
        for worker in (self.analyses.worker, self.words.worker, self.models.worker):
            worker.stop()
        self.live.stop()
        self.folders.stop()

    def _all_is_analysed(self) -> bool:
        """Fetching is asked twice, as an analysis that fails may send for the episode's next offer."""
        return (
            not self.feeds.busy()
            and self._is_done(self.analyses, self.analysis_loop)
            and not self.feeds.busy()
        )

    def _is_done(self, queue: Queue, loop: WorkLoop) -> bool:
        with self._context.home.open() as db:
            due = queue.due(db)
            # Words that come late, for stories that have had their turn, are of no use to this edition.
            if loop.trouble or due is None or (due.state == "analysed" and 0 < due.length <= due.settled):
                return True
        loop.wake()
        return False

    def _clock_is_set(self) -> bool:
        with self._context.home.open() as db:
            behind = any(past.held_at > time.time() for past in editions.rounds(db)[-1:])
        return not behind and (not TIME_SYNC.exists() or (TIME_SYNC / "synchronized").exists())

    def _is_cut_off(self) -> bool:
        with self._context.home.open() as db:
            feeds = [source for source in sources.active(db) if source.kind == "feed"]
        return bool(feeds) and all(feed.failures for feed in feeds)

    def _wait(self, condition: Callable[[], bool], deadline: float) -> None:
        while time.monotonic() < deadline and not condition():
            self._context.sleep(0.2)
