"""Gets a recording's words: from a transcript file beside it if that fits, else from the recogniser.

Light to import, since the daemon's parent process looks for such files.
"""

import heapq
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from babel.core import get_global

from bnsumd import log, models
from bnsumd.extras import require_extra
from bnsumd.span import Span, merge, samples
from bnsumd.text import base_language
from bnsumd.transcripts.transcript import Transcript, Word

if TYPE_CHECKING:
    from bnsumd.diarization.segment import Diarization
    from bnsumd.transcripts.recognition import Recogniser

DEFAULT_MODEL = models.AUTO
FAIR_TRIAL = samples(30)  # a model that got no words from this much is not tried on more
SUFFIXES = (".json", ".vtt", ".srt")  # the best timed first


@dataclass(frozen=True, slots=True)
class TranscriptOptions:
    model: str | None = DEFAULT_MODEL  # a hub name or a folder; None uses a ready transcript or nothing
    language: str | None = None  # detected if not given
    usual_language: str | None = None  # what the source spoke before; it decides if the model is unsure
    downloads: bool = False  # whether to wait for the size that a detected language needs


def transcribe(
    path: Path,
    diarization: "Diarization",
    wanted: Callable[[], Sequence[Span]],
    options: TranscriptOptions,
    known: Transcript | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Transcript | None:
    """None if there is no source of words.

    The recogniser hears only the `wanted` stretches that it did not try for the `known` transcript.
    """
    from bnsumd.transcripts.punctuation import Pauses

    language = base_language(options.language)
    files = sidecars_of(path, language)
    for file in files if language else _untranslated(files, path, diarization, wanted, options, known):
        from bnsumd.transcripts.captions import read_published

        if published := read_published(file, Pauses(diarization), language):
            return published
    if files and known and not known.model:
        known = None  # it came from one of those files, before the language could be heard
    if not options.model or (known and not known.model):
        return known
    name = options.model

    @cache
    def model_for(language: str | None) -> str:
        if name != models.AUTO:
            return name
        return models.whisper_at_hand(name, language, download=options.downloads).name

    if not (known and language in (None, known.language) and _stands(known, name, model_for(known.language))):
        known = Transcript(language=language)
    elif not known.words and sum(span.length for span in known.tried) > FAIR_TRIAL:
        return known
    return _extended(known, path, diarization, wanted(), options, model_for, progress)


def deserves_larger_size(transcript: Transcript, name: str) -> bool:
    """Whether the usual size has stood in for the larger one."""
    due = models.whisper_size(name, transcript.language)
    return name == models.AUTO and (transcript.model, due) == (models.USUAL_SIZE, models.LARGER_SIZE)


def _untranslated(
    files: Sequence[Path],
    path: Path,
    diarization: "Diarization",
    wanted: Callable[[], Sequence[Span]],
    options: TranscriptOptions,
    known: Transcript | None,
) -> Iterator[Path]:
    """Subtitles that name a language are often a translation, so the recording's own must be found first."""
    named = {file: language for file in files if (language := _named_language(file, path))}
    yield from (file for file in files if file not in named)
    if not named:
        return
    from bnsumd.language.vocabulary import is_other_language

    # yt-dlp marks the original as news.de-orig.vtt.
    spoken = next((language for file, language in named.items() if file.stem.endswith("-orig")), None)
    if known and known.model and known.words:
        spoken = known.language
    elif not spoken and options.model:
        spoken = _heard_language(path, diarization, wanted(), options.model, options.usual_language)
    if not spoken and len(set(named.values())) > 1 and not (spoken := options.usual_language):
        log.warning(f"{path.name} has subtitles in several languages; set its language to choose")
        return
    for file in sorted(named, key=lambda file: named[file] != spoken):
        if spoken and is_other_language(named[file], spoken):
            log.warning(f"{file.name} is not used: the recording is in the language '{spoken}'")
        else:
            yield file


def _named_language(sidecar: Path, path: Path) -> str | None:
    """news.pt-BR.srt and news.por.srt name pt."""
    tag = sidecar.stem[len(path.stem) :].lower()
    code = base_language(tag[1:]) if tag != path.suffix.lower() else None
    return code and base_language(get_global("language_aliases").get(code, code))


def _heard_language(
    path: Path, diarization: "Diarization", wanted: Sequence[Span], model: str, usual: str | None
) -> str | None:
    from bnsumd.transcripts.windows import untried

    if not (runs := untried(diarization, wanted, ())):
        return None
    name = models.whisper_at_hand(model).name if model == models.AUTO else model
    recogniser = _recogniser(name, None, path, diarization, lambda share: None)
    return recogniser.recognise(runs, None, usual, suits=lambda language: False)[1]


def _recogniser(
    model: str,
    language: str | None,
    path: Path,
    diarization: "Diarization",
    progress: Callable[[float], object],
) -> "Recogniser":
    require_extra("asr", "speech recognition")
    from bnsumd.audio.decode import excerpts
    from bnsumd.transcripts.punctuation import Pauses
    from bnsumd.transcripts.recognition import Recogniser
    from bnsumd.transcripts.whisper import Whisper

    return Recogniser(Whisper(model, language), partial(excerpts, path), Pauses(diarization), progress)


def _stands(known: Transcript, name: str, model: str) -> bool:
    """Another model starts afresh only if there are no words, or if they were a makeshift."""
    return known.model == model or (bool(known.words) and not deserves_larger_size(known, name))


def _extended(
    known: Transcript,
    path: Path,
    diarization: "Diarization",
    wanted: Sequence[Span],
    options: TranscriptOptions,
    model_for: Callable[[str | None], str],
    progress: Callable[[float], object],
) -> Transcript:
    from bnsumd.transcripts.windows import untried

    runs = untried(diarization, wanted, known.tried)
    given = known.language if known.words else base_language(options.language)
    model = model_for(given or options.usual_language)
    if not runs:
        return replace(known, model=model)
    from bnsumd.transcripts.punctuation import Pauses, mark_sentences

    def hear(model: str, suits: Callable[[str], bool]) -> tuple[list[Word], str]:
        recogniser = _recogniser(model, given, path, diarization, progress)
        return recogniser.recognise(runs, given, options.usual_language, bool(known.words), suits)

    new, language = hear(model, lambda detected: model_for(detected) == model)
    if model_for(language) != model:
        model = model_for(language)
        new, language = hear(model, lambda detected: True)
    if not (new or known.words):
        log.warning(f"{path.name} goes without words: the model garbles its speech; try a larger one")
    words = list(heapq.merge(known.words, new, key=lambda word: word.middle))
    tried = merge([*known.tried, *(run.span for run in runs)])
    return Transcript(tuple(mark_sentences(words, Pauses(diarization))), language, model, tuple(tried))


def sidecars_of(path: Path, language: str | None = None, among: Iterable[Path] | None = None) -> list[Path]:
    """For news.mp3: news.srt, news.en.srt or news.mp3.srt, and the same in the other formats.

    Subtitles in another language than `language` are in step with the audio, but are not its words.
    A caller that has already listed the folder gives the files to look `among`.
    """
    code = f"{re.escape(language)}|[a-z]{{3}}" if language else "[a-z]{2,3}"
    name = re.compile(
        rf"{re.escape(path.stem)}({re.escape(path.suffix)}|\.({code})([-_]\w+)?)?", re.IGNORECASE
    )
    if among is None:  # a folder may hold thousands of files, and making a Path of each is slow
        among = map(path.with_name, filter(name.match, _names_in(path.parent)))
    found = [other for other in among if other.suffix.lower() in SUFFIXES and name.fullmatch(other.stem)]
    return sorted(
        filter(_may_be_transcript, found),
        key=lambda other: (SUFFIXES.index(other.suffix.lower()), len(other.name)),
    )


def is_timed_json(path: Path) -> bool:
    """JSON beside a recording is more often labels, tags or our own output than a transcript."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        return b'"startTime"' in file.read(65_536)
    return False


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):  # a file can be read from a folder that cannot be listed
        return os.listdir(folder)  # noqa: PTH208
    return []


def _may_be_transcript(path: Path) -> bool:
    return is_timed_json(path) or (path.suffix.lower() != ".json" and path.is_file())
