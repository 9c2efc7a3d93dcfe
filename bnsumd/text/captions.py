"""Reading SRT, WebVTT and Podcasting 2.0 JSON transcripts."""

import html
import re
from collections.abc import Iterator

from pydantic import BaseModel, Field, ValidationError

from bnsumd.span import Span
from bnsumd.text.tokens import is_unspaced
from bnsumd.text.transcript import Cue, Word

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,6}))?"
TIMING = re.compile(rf"\s*{_TIME}\s*-+>\s*{_TIME}")
NOT_SPOKEN = re.compile(r"<[^<>]{0,200}>|\{\\[^{}]{0,200}\}|\[[^\[\]]{0,200}\]|\([A-Z ]{1,50}\)|>>+|♪")
SPEAKER = re.compile(r"^(- )?([A-Z][\w'.-]{0,30}( [A-Z\d][\w'.-]{0,30}){0,2}: )?")
LATEST = 1e6  # seconds


class _Segment(BaseModel):
    start: float = Field(alias="startTime", ge=0, le=LATEST)
    end: float = Field(alias="endTime", ge=0, le=LATEST)
    body: str | None = None


class _Document(BaseModel):
    segments: list[_Segment]


def parse(text: str) -> list[Cue]:
    """The cues in order, judged by content rather than by name; none if `text` is no transcript."""
    found = _json(text) if text.lstrip().startswith("{") else _subtitles(text)
    return sorted((cue for cue in found if cue.text and cue.span.length >= 0), key=lambda cue: cue.span.start)


def spread(cues: list[Cue]) -> list[Word]:
    """Each cue's words, which share its time by their length."""
    words = []
    for index, cue in enumerate(cues, 1):
        end = min(cue.span.end, cues[index].span.start) if index < len(cues) else cue.span.end
        pace = (end - cue.span.start) / len(cue.text)
        for found in re.finditer("[^ \u3002\uff01\uff1f]+[\u3002\uff01\uff1f]*", cue.text):
            span = Span(*(cue.span.start + round(pace * place) for place in found.span()))
            words.append(Word(span, found[0] if is_unspaced(found[0][0]) else f" {found[0]}"))
    return words


def _json(text: str) -> Iterator[Cue]:
    try:
        segments = _Document.model_validate_json(text).segments
    except ValidationError:
        return
    for segment in segments:
        yield Cue(Span.from_seconds(segment.start, segment.end), _spoken(segment.body or ""))


def _subtitles(text: str) -> Iterator[Cue]:
    blocks: list[tuple[Span, list[str]]] = []
    lines: list[str] = []
    for line in text.splitlines():
        if timing := TIMING.match(line):
            if lines and lines[-1].isdigit():  # the cue's number, with no blank line before it
                lines.pop()
            lines = []
            blocks.append(
                (Span.from_seconds(_seconds(timing.groups()[:4]), _seconds(timing.groups()[4:])), lines)
            )
        elif line.strip():
            lines.append(SPEAKER.sub("", _spoken(line)))
        elif lines:
            lines = []  # what follows, up to the next timing, is a name, a note or a style
    shown: list[str] = []
    for span, lines in blocks:
        # Rolling captions show a line again above the next.
        yield Cue(span, " ".join(line for line in lines if line and [line] != shown[-1:]))
        shown = [line for line in lines if line]


def _seconds(parts: tuple[str | None, ...]) -> float:
    hours, minutes, seconds, fraction = (part or "0" for part in parts)
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{int(seconds)}.{int(fraction):0{len(fraction)}}")


def _spoken(text: str) -> str:
    text = html.unescape(NOT_SPOKEN.sub("", text))
    return " ".join("".join(c for c in text if c.isprintable() or c.isspace() or c in "\u200c\u200d").split())
