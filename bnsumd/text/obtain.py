"""A recording's words: the publisher's if they fit, else the recogniser's. Light until they are needed."""

import logging
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from bnsumd.extras import has_extra, require_extra
from bnsumd.listening.segment import Hearing
from bnsumd.span import Span
from bnsumd.text.pauses import Pauses
from bnsumd.text.settings import Transcription
from bnsumd.text.transcript import Transcript

log = logging.getLogger(__name__)

SUFFIXES = (".json", ".vtt", ".srt")  # the best timed first


def beside(path: Path, language: str | None = None) -> list[Path]:
    """For news.mp3: news.srt, news.en.srt or news.mp3.srt, and the same in the other formats.

    Subtitles in another language than `language` are in step with the audio, but are not its words.
    """
    code = f"{re.escape(language)}|[a-z]{{3}}" if language else "[a-z]{2,3}"
    name = re.compile(
        rf"{re.escape(path.stem)}({re.escape(path.suffix)}|\.({code})([-_]\w+)?)?", re.IGNORECASE
    )
    found = [
        other
        for other in path.parent.glob("*.*")
        if other.suffix.lower() in SUFFIXES and name.fullmatch(other.stem)
    ]
    return sorted(
        filter(_may_be_transcript, found),
        key=lambda other: (SUFFIXES.index(other.suffix.lower()), len(other.name)),
    )


def obtain(
    path: Path,
    hearing: Hearing,
    spans: Sequence[Span],
    transcription: Transcription,
    progress: Callable[[], None] = lambda: None,
) -> Transcript | None:
    """None if there was no source of words. The recogniser hears only `spans`."""
    language = transcription.language and re.split("[-_]", transcription.language.lower())[0]  # pt-BR is pt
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


def is_timed_json(path: Path) -> bool:
    """JSON beside a recording is more often labels, tags or our own output than a transcript."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        return b'"startTime"' in file.read(65_536)
    return False


def _may_be_transcript(path: Path) -> bool:
    return is_timed_json(path) or (path.suffix.lower() != ".json" and path.is_file())
