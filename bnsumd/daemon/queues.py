"""Hands stored recordings to the workers: first for analysis, then for words."""

import time

import structlog

from bnsumd.daemon.context import Context
from bnsumd.daemon.worker import DiskFull, JobFailed, JobRefused, Worker
from bnsumd.secrets import redact
from bnsumd.store import recordings
from bnsumd.store.database import Database
from bnsumd.store.recordings import OF_ACTIVE_SOURCES, Recording

# After a crash or a hang: at once, in ten minutes, and then no more.
RETRY_DELAYS = (0, 600)

log = structlog.get_logger()


class AnalysisQueue:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.worker = Worker(niceness=10, patience=300)

    def due(self, db: Database) -> Recording | None:
        """The oldest first, so that a source's memory and repeats build up in the order of broadcast."""
        found = recordings.select(
            db,
            f"state = 'stored' AND due_at NOT BETWEEN ?1 AND ?1 + ?2 AND {OF_ACTIVE_SOURCES}"
            " ORDER BY attempts, aired_at LIMIT 1",
            time.time(),
            max(RETRY_DELAYS),  # any later, and the clock has been set back
        )
        return next(iter(found), None)

    def step(self) -> bool:
        context = self._context
        with context.home.open() as db:
            recording = self.due(db)
            if recording is None or (source := context.sources.get(recording.source_id)) is None:
                self.worker.rest()
                return False
            about = {"source": source.name, "title": recording.title}
            try:
                count = self.worker.call(
                    "bnsumd.daemon.analysing:analyse_stored", context.config, source, recording
                )
                if count is not None:
                    log.info("analysed", **about, stories=count)
            except DiskFull:
                raise
            except JobFailed as error:
                log.warning("analysis failed", **about, cause=error)
                self._failed(db, recording, error)
        return True

    def _failed(self, db: Database, recording: Recording, error: JobFailed) -> None:
        # To the listener, a path in our data folder says nothing.
        cause = redact(str(error).replace(str(self._context.home.root / (recording.path or "")), "the audio"))
        if isinstance(error, JobRefused) or recording.attempts >= len(RETRY_DELAYS):
            recordings.advance(db, recording.id, "failed", error=cause)
        else:
            due_at = time.time() + RETRY_DELAYS[recording.attempts]
            recordings.update(db, recording.id, attempts=recording.attempts + 1, due_at=due_at, error=cause)


class WordsQueue:
    """Has a worker of its own, at the lowest priority. A recording that fails here plays without words."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.worker = Worker(niceness=19, patience=900)

    def due(self, db: Database) -> Recording | None:
        """Those still waiting for an edition come first, the newest of them foremost."""
        condition = f"words = 'wanted' AND +state = 'analysed' AND {OF_ACTIVE_SOURCES}"
        return next(
            iter(recordings.select(db, f"{condition} ORDER BY settled > 0, aired_at DESC LIMIT 1")), None
        )

    def step(self) -> bool:
        context = self._context
        with context.home.open() as db:
            recording = self.due(db)
            if recording is None or (source := context.sources.get(recording.source_id)) is None:
                self.worker.rest()
                return False
            about = {"source": source.name, "title": recording.title}
            try:
                self.worker.call(
                    "bnsumd.daemon.transcribing:transcribe", context.config, source, recording.id
                )
                recordings.update(db, recording.id, words="done")
                log.info("transcribed", **about)
            except DiskFull:
                raise
            except JobFailed as error:
                log.warning("transcription failed", **about, cause=error)
                recordings.update(db, recording.id, words="failed", error=redact(str(error)))
        return True
