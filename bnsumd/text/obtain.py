"""A recording's words: the publisher's if they fit, else the recogniser's. Light until they are needed."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from bnsumd.extras import has_extra, require_extra
from bnsumd.listening.segment import Hearing
from bnsumd.span import Span
from bnsumd.text.beside import beside
from bnsumd.text.pauses import Pauses
from bnsumd.text.settings import Transcription, base_language
from bnsumd.text.transcript import Transcript

log = logging.getLogger(__name__)


def obtain(
    path: Path,
    hearing: Hearing,
    spans: Sequence[Span],
    transcription: Transcription,
    progress: Callable[[], None] = lambda: None,
) -> Transcript | None:
    """None if there was no source of words. The recogniser hears only `spans`."""
    language = base_language(transcription.language)
    ready = beside(path, language)
    if not (transcription.model or (ready and has_extra("asr"))):
        return None
    require_extra("asr", "a transcript")
    pauses = Pauses(hearing)
    for file in ready:
        from bnsumd.text.published import read_published

        if transcript := read_published(file, pauses, hearing.length, language):
            return transcript
    if not transcription.model:
        return None
    from bnsumd.audio.decode import blocks
    from bnsumd.text.dictation import dictate
    from bnsumd.text.whisper import Whisper

    whisper = Whisper(transcription.model, language)
    transcript = dictate(whisper, blocks(path), spans, pauses, language, progress)
    if spans and not transcript.words:
        log.warning("%s goes without words: the model garbles its speech; try a larger one", path.name)
    return transcript
