"""The summary of one recording, and the files that can be made of it. It needs no configuration or state."""

import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from bnsumd import log, pipeline
from bnsumd.analysis import Analysis, Story
from bnsumd.audio.damage import blank_warning
from bnsumd.audio.decode import blocks, stated_seconds
from bnsumd.audio.encode import Encoding, write_audio
from bnsumd.audio.loudness import polished
from bnsumd.audio.mono import Samples
from bnsumd.clips.budget import shortest
from bnsumd.clips.layout import GAP, lay_out
from bnsumd.diarization.segment import Diarization
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.papers.methods import SENTENCE_METHODS, choose_clips
from bnsumd.span import RATE, Span, samples
from bnsumd.stories import export
from bnsumd.stories.explanation import explain
from bnsumd.text import line, offset
from bnsumd.transcripts.transcribe import DEFAULT_MODEL, TranscriptOptions
from bnsumd.transcripts.transcript import Transcript

Destination = str | os.PathLike[str]

ENCODINGS = {
    ".mp3": Encoding("mp3", "libmp3lame", 32_000, 64),
    ".m4a": Encoding("ipod", "aac", 44_100, 96),
    ".opus": Encoding("opus", "libopus", 48_000, 64, "flt"),
    ".ogg": Encoding("ogg", "libopus", 48_000, 64, "flt"),
    ".flac": Encoding("flac", "flac", 44_100, samples="s16"),
    ".wav": Encoding("wav", "pcm_s16le", 44_100, samples="s16"),
}

DEFAULT_RATIO = 0.15
SHORTEST_CLIP = samples(2)
LISTENING_SHARE = 0.05  # of the work, when Whisper does the rest


@dataclass(frozen=True, slots=True)
class Clip:
    """A stretch of the recording that the summary plays. Title and text need a transcript."""

    span: Span
    title: str = ""
    text: str = ""

    @property
    def start(self) -> float:
        return self.span.start / RATE

    @property
    def end(self) -> float:
        return self.span.end / RATE


@dataclass(frozen=True, slots=True)
class Summary:
    path: Path
    method: str
    asked: float  # seconds
    clips: tuple[Clip, ...]
    analysis: Analysis = field(repr=False)
    diarization: Diarization = field(repr=False)
    transcript: Transcript | None = field(default=None, repr=False)

    @property
    def seconds(self) -> float:
        return sum(clip.span.seconds for clip in self.clips)

    def as_dict(self) -> dict[str, Any]:
        """What the JSON file holds. Times are seconds in the recording."""
        analysis = self.analysis
        return {
            "file": line(self.path.name, 1000),
            "duration": _seconds(analysis.length),
            "method": self.method,
            "is_news": analysis.is_news,
            "turns": [
                _times(turn.span) | {"speaker": f"S{turn.voice + 1}", "anchor": turn.anchor}
                for turn in analysis.turns
            ],
            "music": [_times(span) for span in analysis.music],
            "remarks": [_times(remark.span) | {"kind": remark.kind} for remark in analysis.remarks],
            "stories": [
                _times(Span(story.start, story.end))
                | {"lead_end": _seconds(story.lead.end), "confidence": round(float(story.confidence), 3)}
                | _words(story.title, story.text)
                for story in analysis.stories
            ],
            "clips": [_times(clip.span) | _words(clip.title, clip.text) for clip in self.clips],
        }

    def as_json(self) -> str:
        return json.dumps(self.as_dict(), ensure_ascii=False, indent=1) + "\n"

    def explanation(self) -> str:
        """Why each story was or was not found."""
        return explain(self.analysis, [clip.span for clip in self.clips], self.transcript)

    def save_explanation(self, path: Destination) -> None:
        self._target(path).write_text(self.explanation(), "utf-8")

    def save_json(self, path: Destination) -> None:
        self._target(path).write_text(self.as_json(), "utf-8")

    def save_rttm(self, path: Destination) -> None:
        self._target(path).write_text(export.rttm(self.analysis, line(self.path.stem)), "utf-8")

    def save_labels(self, path: Destination) -> None:
        """Turns and clips as a label track for Audacity."""
        labels = export.audacity(self.analysis, [clip.span for clip in self.clips])
        self._target(path).write_text(labels, "utf-8")

    def save_plot(self, path: Destination) -> None:
        from bnsumd.summary.plot import draw

        spans = [clip.span for clip in self.clips]
        draw(self.diarization, self.analysis, spans, line(self.path.name), self._target(path))

    def save_audio(self, path: Destination) -> None:
        """The clips, levelled, with a chapter each. The extension chooses the format."""
        if not self.clips:
            raise BnsumdError(f"{self.path.name} has no stories, so there is no audio to save")
        encoding = encoding_for(Path(path))
        target = self._target(path).resolve()
        audio = polished(self.path, [clip.span for clip in self.clips], encoding.rate, GAP)
        partial = target.with_name(f".bnsumd-{os.getpid()}-{id(self)}.part")
        try:
            tags = {"title": f"Summary of {line(self.path.stem)}"}
            write_audio(partial, audio, encoding, tags, list(self._chapters()))
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)

    def _chapters(self) -> Iterator[tuple[float, float, str]]:
        start = 0
        for number, clip in enumerate(self.clips, 1):
            end = start + clip.span.length + GAP
            yield (
                start / RATE,
                end / RATE,
                f"{line(clip.title) or f'Story {number}'} ({offset(clip.span.start)})",
            )
            start = end

    def _target(self, path: Destination) -> Path:
        target = Path(path)
        if target.exists() and target.samefile(self.path):
            raise UsageError(f"{target} is the recording itself: choose another name")
        target.parent.mkdir(parents=True, exist_ok=True)
        return target


def encoding_for(path: Path) -> Encoding:
    if path.suffix.lower() not in ENCODINGS:
        raise UsageError(
            f"cannot tell which format {path.name} should have: end it in {', '.join(ENCODINGS)}"
        )
    return ENCODINGS[path.suffix.lower()]


def _seconds(position: int) -> float:
    return round(position / RATE, 3)


def _times(span: Span) -> dict[str, Any]:
    return {"start": _seconds(span.start), "end": _seconds(span.end)}


def _words(title: str, text: str) -> dict[str, str]:
    return {key: value for key, value in (("title", title), ("text", text)) if value}


def summarize(
    path: str | PathLike[str],
    *,
    ratio: float | None = None,
    minutes: float | None = None,
    method: str = "anchor",
    anchors: int | None = None,
    transcribe: bool | str = False,
    language: str | None = None,
    weights: str | PathLike[str] | None = None,
    progress: Callable[[float], object] | None = None,
) -> Summary:
    """Finds the stories in a recording and chooses the clips that sum it up. Writes nothing.

    The clips last `ratio` of the recording (default 0.15) or `minutes` at most, unless even one sentence is
    longer. `transcribe` is True, or a Whisper model's name or folder. `progress` is called with the share of
    the work that is done. Raises `UsageError` for wrong arguments and `BnsumdError` for a file
    that cannot be used. A recording with no stories gives a summary with no clips.
    """
    options, source = check(ratio, minutes, method, anchors, transcribe, language, weights), Path(path)
    report = progress or (lambda share: None)
    listening = LISTENING_SHARE if transcribe else 1.0
    result = pipeline.run(
        source,
        options,
        audio=_reported(source, lambda share: report(listening * share)),
        transcribing=lambda share: report(listening + (1 - listening) * share),
    )
    report(1.0)
    if warning := blank_warning(source):
        log.warning(f"{source.name} is damaged: {warning}")
    diarization, transcript, analysis = result.diarization, result.transcript, result.analysis
    if method == "mead" and analysis.turns and not (transcript and transcript.words):
        if transcribe:
            raise BnsumdError(f"{source.name} gave no words for the mead method; try a larger speech model")
        raise UsageError(
            "the mead method needs words: add --transcribe, or put an SRT or VTT beside the file"
        )
    budget = samples(minutes * 60) if minutes else round((ratio or DEFAULT_RATIO) * analysis.length)
    clips = _clips(method, analysis.stories, min(budget, analysis.length))
    if transcript:
        clips = [replace(clip, text=transcript.text(clip.span)) for clip in clips]
    return Summary(source, method, budget / RATE, tuple(clips), analysis, diarization, transcript)


def check(
    ratio: float | None,
    minutes: float | None,
    method: str,
    anchors: int | None,
    transcribe: bool | str,
    language: str | None,
    weights: str | PathLike[str] | None,
) -> pipeline.Options:
    """Raises if the options are wrong, whatever the recording."""
    if ratio is not None and minutes is not None:
        raise UsageError("give either a ratio or minutes, not both")
    if ratio is not None and not 0 < ratio <= 1:
        raise UsageError(f"the ratio must be above 0 and at most 1 (0.15 is 15%), not {ratio:g}")
    if minutes is not None and not 0 < minutes * 60 * RATE < math.inf:
        raise UsageError(f"minutes must be a number above 0, not {minutes:g}")
    if anchors is not None and anchors < 1:
        raise UsageError(f"anchors must be at least 1, not {anchors}")
    model = DEFAULT_MODEL if transcribe is True else transcribe
    words = TranscriptOptions(model or None, language, downloads=True)
    options = pipeline.Options(method, anchors, Path(weights) if weights else None, words=words)
    options.check()
    return options


def _reported(path: Path, progress: Callable[[float], object]) -> Iterator[Samples]:
    expected, heard = max(1, samples(stated_seconds(path))), 0
    for block in blocks(path):
        heard += len(block)
        progress(min(heard / expected, 0.99))
        yield block


def _clips(method: str, stories: Sequence[Story], budget: int) -> list[Clip]:
    chosen = choose_clips(method, stories, budget)
    if stories and not any(chosen):  # a whole sentence that runs over is better than part of one, or nothing
        best = max(range(len(stories)), key=lambda index: stories[index].confidence)
        chosen[best] = shortest(stories[best])
    laid = lay_out(chosen, GAP) if method in SENTENCE_METHODS else lay_out(chosen)
    return [Clip(span, stories[index].title) for index, span in laid.items() if span.length >= SHORTEST_CLIP]
