"""The one way from a recording to its stories, for files, the daemon and live radio.

    diarize -> transcribe -> find stories

A stage is skipped if its output is handed in. After a correction, only the last stage runs again.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from bnsumd import models
from bnsumd.analysis import METHODS, Analysis
from bnsumd.audio.chapters import read_chapters
from bnsumd.audio.decode import blocks
from bnsumd.audio.mono import Samples
from bnsumd.diarization import diarizer
from bnsumd.diarization.segment import Diarization
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.extras import has_extra, require_extra
from bnsumd.language.encoder import encoder
from bnsumd.language.reader import Reader
from bnsumd.papers import anchor_tracking, methods
from bnsumd.repeats.meanings import described
from bnsumd.span import Span
from bnsumd.stories import finder
from bnsumd.stories.habits import EarlierEpisode, find_habits
from bnsumd.stories.hints import Hints
from bnsumd.stories.stretches import all_speech, anchor_speech
from bnsumd.stories.weights import shipped
from bnsumd.text import base_language
from bnsumd.transcripts.transcribe import TranscriptOptions, transcribe
from bnsumd.transcripts.transcript import Transcript

Progress = Callable[[float], object]  # takes the share of a stage that is done


@dataclass(frozen=True, slots=True)
class Options:
    method: str = "anchor"
    anchors: int | None = None  # how many there are, if known
    weights: Path | None = None  # for the papers' classifiers
    for_edition: bool = False  # the time to fill is not known yet
    hints: Hints = field(default_factory=Hints)
    earlier: Sequence[EarlierEpisode] = ()  # of the same source, to learn its habits from
    meaning_model: str | None = models.DEFAULT_ENCODER
    words: TranscriptOptions = field(default_factory=lambda: TranscriptOptions(model=None))

    def check(self) -> None:
        """Raises any error now that would otherwise come only after the recording is diarized."""
        if self.method not in METHODS:
            raise UsageError(f"there is no method '{self.method}'; use one of {', '.join(METHODS)}")
        methods.check(self.weights)
        if self.words.model:
            require_extra("asr", "a transcript")
            models.whisper_at_hand(self.words.model, base_language(self.words.language), download=True)

    @property
    def diarizer(self) -> str:
        """Names the diarizer. A stored diarization can be used again for as long as this is the same."""
        return f"paper with {self.anchors or 1}" if self.method == "paper" else "default"


@dataclass(frozen=True, slots=True)
class Result:
    diarization: Diarization
    transcript: Transcript | None  # None if there was no source of words
    analysis: Analysis


def run(
    path: Path,
    options: Options,
    *,
    audio: Iterable[Samples] | None = None,
    diarization: Diarization | None = None,
    transcript: Transcript | None = None,
    transcribing: Progress = lambda share: None,
) -> Result:
    """A caller that needs the samples too, as for a fingerprint, passes them in as `audio`."""
    diarization = diarization or diarize(audio or blocks(path), options)
    options = replace(options, hints=replace(options.hints, chapters=read_chapters(path)))
    by_ear = cache(lambda: find_stories(diarization, None, options))

    def wanted(analysis: Analysis) -> list[Span]:
        if methods.needs_all_words(options.method):
            return all_speech(analysis)
        return anchor_speech(analysis, opening=options.for_edition)

    transcript = transcribe(
        path, diarization, lambda: wanted(by_ear()), options.words, transcript, transcribing
    )
    if not (transcript and transcript.words):
        return Result(diarization, transcript, by_ear())
    reader = _reader(options)
    analysis = find_stories(diarization, transcript, options, reader)
    # The words may reveal a presenter who was missed by ear. That voice's other turns need words too.
    if transcript.model and options.words.model and _presenters(analysis) - _presenters(by_ear()):
        more = transcribe(
            path,
            diarization,
            lambda: wanted(analysis),
            options.words,
            transcript,
            lambda _: transcribing(0.99),
        )
        if more != transcript:
            transcript, analysis = more, find_stories(diarization, more, options, reader)
    return Result(diarization, transcript, analysis)


def _presenters(analysis: Analysis) -> set[int]:
    return {voice.id for voice in analysis.voices if voice.anchor and analysis.is_news}


def _reader(options: Options) -> Reader | None:
    """Stories are found without the encoder too, only less well."""
    if options.meaning_model and options.words.downloads and has_extra("asr"):
        with suppress(BnsumdError):
            models.text_encoder(options.meaning_model).download()
    reader = Reader(found) if (found := encoder(options.meaning_model)) else None
    return reader if reader and shipped().wording.accepts(reader) else None


def diarize(audio: Iterable[Samples], options: Options) -> Diarization:
    if options.method == "paper":
        return anchor_tracking.diarize(audio, options.anchors or 1)
    return diarizer.diarize(audio)


def find_stories(
    diarization: Diarization, transcript: Transcript | None, options: Options, reader: Reader | None = None
) -> Analysis:
    def by_default() -> Analysis:
        habits = find_habits(diarization.length, transcript, options.earlier)
        hints = replace(options.hints, habits=habits, reader=reader)
        return finder.find_stories(diarization, transcript, hints, options.anchors)

    if options.method == "anchor":
        analysis = by_default()
    else:
        words = transcript or Transcript()
        analysis = methods.find_stories(
            options.method, diarization, words, by_default, options.anchors, options.weights
        )
        analysis = methods.as_stories(options.method, analysis) if options.for_edition else analysis
    if options.for_edition and transcript:
        analysis = described(analysis, transcript, reader.encoder if reader else None)
    return analysis
