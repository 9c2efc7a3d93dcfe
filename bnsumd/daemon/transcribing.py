"""The worker's job of giving an analysed recording its words."""

from collections.abc import Callable
from pathlib import Path

from bnsumd.analyse import analyse
from bnsumd.audio.decode import blocks
from bnsumd.config import Config, Source
from bnsumd.selection.apply import apply_method
from bnsumd.store import codec, memory, recordings, stories
from bnsumd.store.database import transaction
from bnsumd.store.home import Home
from bnsumd.store.recordings import Recording
from bnsumd.text.settings import Transcription
from bnsumd.text.transcript import Transcript


def wants_words(config: Config, source: Source, recording: Recording, audio: Path) -> bool:
    return config.transcribes(source) or source.method == "mead"


def transcribe(config: Config, source: Source, recording_id: int, progress: Callable[[], None]) -> None:
    """Listens again, which costs little beside the words, and replaces the stories that are still waiting."""
    home = Home(config.storage.dir)
    with home.open() as db:
        recording = recordings.get(db, recording_id)
        if recording is None or recording.path is None:
            return
        path, known = home.root / recording.path, memory.load(db, recording.source_id)
        hearing, analysis = analyse(
            blocks(path),
            method=source.method,
            anchors=source.anchors,
            memory=known,
            live=source.kind in ("stream", "device"),
        )
        progress()
        settings = Transcription(config.transcription.model, source.language)
        analysis, transcript = apply_method(
            path, hearing, analysis, source.method, settings, source.weights, progress
        )
        with transaction(db):
            now = recordings.get(db, recording_id)
            # A correction or a newer file sends the recording back to be analysed, and then here again.
            if (
                transcript
                and transcript.words
                and now
                and (now.state, now.digest) == ("analysed", recording.digest)
            ):
                stories.save_analysis(db, recording_id, analysis, codec.dump(Transcript, transcript))
