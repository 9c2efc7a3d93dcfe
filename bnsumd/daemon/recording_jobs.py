"""The workers' jobs on one stored recording: the pipeline, with each stage's output stored."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from bnsumd import pipeline
from bnsumd.audio.damage import blank_warning
from bnsumd.audio.decode import blocks, cut_warning
from bnsumd.audio.mono import Samples
from bnsumd.config import Config, Source
from bnsumd.config.secrets import scrub
from bnsumd.diarization.memory import remember
from bnsumd.errors import BnsumdError
from bnsumd.repeats.adverts import Repeat
from bnsumd.repeats.fingerprint import Fingerprinter
from bnsumd.repeats.matches import Match
from bnsumd.sources.filters import wrong_length
from bnsumd.span import RATE
from bnsumd.store import (
    clock,
    codec,
    diarizations,
    episodes,
    fingerprints,
    habits,
    memory,
    recordings,
    repeats,
    stories,
)
from bnsumd.store.database import Database, transaction
from bnsumd.store.home import Home
from bnsumd.store.recordings import Recording
from bnsumd.store.sources import LIVE_KINDS
from bnsumd.stories.hints import Hints
from bnsumd.transcripts.transcribe import TranscriptOptions, deserves_larger_size
from bnsumd.transcripts.transcript import Transcript

Progress = Callable[[], None]


def analyse(config: Config, source: Source, recording: Recording, progress: Progress) -> int | None:
    """Finds the stories without the recogniser, which has a queue of its own.

    Commits all at once, so a crash leaves the recording as it was. Gives the number of stories, or None if
    a correction or a newer file has overtaken the work.
    """
    home = Home(config.storage.dir)
    path = home.root / (recording.path or "")
    with home.open() as db:
        listening = pipeline.Options(source.method, source.anchors)
        diarization, fingerprint = diarizations.load(db, recording.id, listening.diarizer), None
        if diarization is None:
            fingerprinter = Fingerprinter()
            diarization = pipeline.diarize(fingerprinter.tap(_reported(path, progress)), listening)
            fingerprint = fingerprinter.finish()
        if reason := wrong_length(source, diarization.length / RATE):
            recordings.advance(db, recording.id, "skipped", error=reason)
            return 0
        matches = fingerprints.find(db, recording.id, fingerprint) if fingerprint else []
        options = _options(db, config, source, recording, matches=matches)
        result = pipeline.run(path, options, diarization=diarization, transcript=_stored_words(db, recording))
        warning = blank_warning(path) or cut_warning(path, diarization.length)
        with transaction(db):
            known = memory.load(db, recording.source_id)
            if recordings.get(db, recording.id) != recording or known != options.hints.memory:
                return None
            if not recording.length and episodes.is_stand_in(db, recording.id, diarization.length):
                raise BnsumdError(episodes.STAND_IN)
            is_new = options.hints.live or not recording.length  # an episode teaches only once
            if result.analysis.is_news and is_new:
                memory.save(
                    db,
                    recording.source_id,
                    remember(known, result.analysis, clock.read(db, time.time()).steady),
                )
            if fingerprint:
                fingerprints.record(db, recording.id, fingerprint, matches)
                diarizations.save(db, recording.id, options.diarizer, diarization)
            _save(db, source, recording, result)
            wants_words = config.transcribes(source) or source.method == "mead"
            words = "wanted" if wants_words else None
            recordings.advance(db, recording.id, "analysed", words=words, error=warning)
    return len(result.analysis.stories)


def transcribe(config: Config, source: Source, recording_id: int, progress: Progress) -> bool:
    """Recognises the speech that has no words yet, and replaces the stories that are still waiting.

    Says whether it should be done again once the larger speech model is here.
    """
    home, transcript = Home(config.storage.dir), None
    with home.open() as db:
        while (recording := _analysed(db, recording_id)) and recording.path:
            stored = stories.load_analysis(db, recording_id)
            options = _options(db, config, source, recording, config.transcription.model)
            result = pipeline.run(
                home.root / recording.path,
                options,
                diarization=diarizations.load(db, recording_id, options.diarizer),
                transcript=transcript or _stored_words(db, recording),
                transcribing=lambda share: progress(),
            )
            transcript = result.transcript
            with transaction(db):
                # A correction may have brought a new analysis meanwhile, which these words must not undo.
                if _analysed(db, recording_id) and stories.load_analysis(db, recording_id) == stored:
                    if transcript:
                        _save(db, source, recording, result)
                    return bool(transcript and deserves_larger_size(transcript, config.transcription.model))
    return False


def _options(
    db: Database,
    config: Config,
    source: Source,
    recording: Recording,
    model: str | None = None,
    matches: Sequence[Match] = (),
) -> pipeline.Options:
    """`matches` are those that are not stored yet."""
    live = source.kind in LIVE_KINDS
    found: list[Match | Repeat] = [*matches, *repeats.of(db, recording.id)]
    earlier = habits.earlier(db, recording, [(each.other, each.span, each.shift) for each in found])
    languages = (each.transcript.language for each in earlier if each.transcript and each.transcript.words)
    return pipeline.Options(
        source.method,
        source.anchors,
        source.weights,
        for_edition=True,
        meaning_model=config.transcription.meaning_model or None,
        hints=Hints(live, memory.load(db, recording.source_id), recording.id),
        earlier=() if live else earlier,  # a take starts anywhere, so nothing has its place in it
        words=TranscriptOptions(model, source.language, next(languages, None)),
    )


def _reported(path: Path, progress: Progress) -> Iterator[Samples]:
    for block in blocks(path):
        progress()
        yield block


def _stored_words(db: Database, recording: Recording) -> Transcript | None:
    text = stories.load_transcript(db, recording.id)
    return codec.load(Transcript, text) if text else None


def _save(db: Database, source: Source, recording: Recording, result: pipeline.Result) -> None:
    words = codec.dump(Transcript, result.transcript) if result.transcript else None
    # A title may come from the file's own chapters, and a private feed's may hold its address.
    titled = tuple(replace(story, title=scrub(story.title, source)) for story in result.analysis.stories)
    stories.save_analysis(db, recording.id, replace(result.analysis, stories=titled), words)


def _analysed(db: Database, recording_id: int) -> Recording | None:
    """None for a recording that is being analysed again. It is queued for its words afterwards."""
    recording = recordings.get(db, recording_id)
    return recording if recording and recording.state == "analysed" else None
