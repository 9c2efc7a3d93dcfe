"""The worker's job of giving an analysed recording its words."""

from collections.abc import Callable

from bnsumd.analyse import analyse
from bnsumd.audio.decode import blocks
from bnsumd.config import Config, Source
from bnsumd.selection.apply import apply_method
from bnsumd.store import codec, memory, recordings, stories
from bnsumd.store.database import Database, transaction
from bnsumd.store.home import Home
from bnsumd.store.recordings import Recording
from bnsumd.store.sources import LIVE_KINDS
from bnsumd.text.settings import Transcription
from bnsumd.text.transcript import Transcript


def wants_words(config: Config, source: Source) -> bool:
    return config.transcribes(source) or source.method == "mead"


def transcribe(config: Config, source: Source, recording_id: int, progress: Callable[[], None]) -> None:
    """Listens again, which costs little beside the words, and replaces the stories that are still waiting."""
    home = Home(config.storage.dir)
    settings = Transcription(config.transcription.model, source.language)
    with home.open() as db:
        while (recording := _analysed(db, recording_id)) and recording.path:
            path, stored = home.root / recording.path, stories.load_analysis(db, recording_id)
            hearing, analysis = analyse(
                blocks(path),
                method=source.method,
                anchors=source.anchors,
                memory=memory.load(db, recording.source_id),
                live=source.kind in LIVE_KINDS,
            )
            progress()
            analysis, transcript = apply_method(
                path, hearing, analysis, source.method, settings, source.weights, progress
            )
            if config.transcription.meaning_model and transcript and transcript.language == "en":
                from bnsumd.text.meaning import with_meanings

                analysis = with_meanings(analysis, config.transcription.meaning_model)
            with transaction(db):
                # A correction may have brought a new analysis meanwhile, which these words must not undo.
                if _analysed(db, recording_id) and stories.load_analysis(db, recording_id) == stored:
                    if transcript and transcript.words:
                        stories.save_analysis(db, recording_id, analysis, codec.dump(Transcript, transcript))
                    return


def _analysed(db: Database, recording_id: int) -> Recording | None:
    """One that has been sent back to be analysed comes here again afterwards."""
    recording = recordings.get(db, recording_id)
    return recording if recording and recording.state == "analysed" else None
