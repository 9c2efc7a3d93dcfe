"""Turns a plan into an edition's files: audio, Podcasting 2.0 chapters and a WebVTT transcript."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from html import escape
from itertools import chain
from pathlib import Path
from uuid import uuid4

from bnsumd.audio.decode import blocks
from bnsumd.audio.encode import Encoding, write_audio
from bnsumd.audio.loudness import polished
from bnsumd.audio.mono import Samples
from bnsumd.clips.layout import GAP
from bnsumd.edition import notes
from bnsumd.edition.rss import AUDIO, CHAPTERS, TRANSCRIPT, Entry, Mark, marks
from bnsumd.edition.sounds import Synthesizer, chime_audio
from bnsumd.edition.values import Announcement, Chime, Excerpt, Item, Plan, Problem
from bnsumd.errors import BnsumdError
from bnsumd.span import RATE, Span
from bnsumd.text import line
from bnsumd.transcripts.transcript import Cue, Transcript

MP3 = Encoding("mp3", "libmp3lame", 44_100, 96)  # within what Apple asks of mono MP3
ROUNDING = 4  # samples by which a length may differ after a change of rate
NOTICE = Path(__file__).with_name("notice.mp3")


class UnreadableRecordingError(BnsumdError):
    """A recording's audio is gone or spoilt. An edition can still be planned without it."""

    def __init__(self, message: str, recording: int) -> None:
        super().__init__(message, recording)
        self.recording = recording

    def __str__(self) -> str:
        return str(self.args[0])


def render_edition(
    plan: Plan,
    paths: Mapping[int, Path],
    folder: Path,
    name: str,
    *,
    album: str,
    now: datetime,
    title: str | None = None,
    problems: Sequence[Problem] = (),
    transcripts: Mapping[int, Transcript] | None = None,
    synthesizer: Synthesizer | None = None,
    progress: Callable[[int], object] = lambda recording: None,
) -> Entry:
    """Writes the audio, chapters and transcript. A plan with no items gives the notice of an outage.

    `paths` and `transcripts` are by recording id. Times are told in the zone of `now`. `progress` is called
    with the id of the recording that is about to be read, or with 0.
    """
    title, chapters = title or notes.edition_title(plan, now), marks(plan, now)
    length = 0

    def audio() -> Iterator[Samples]:
        nonlocal length
        for block in _audio(plan.items, paths, synthesizer, progress) if plan.items else _notice():
            length += len(block)
            yield block
        progress(0)

    tags = {
        "title": title,
        "album": line(album),
        "artist": "bnsumd",
        "date": f"{now:%Y-%m-%d}",
        "genre": "Podcast",
    }
    mp3 = folder / (name + AUDIO)
    write_audio(mp3, audio(), MP3, tags, [(mark.start, mark.end, mark.title) for mark in chapters])
    if chapters:
        (folder / (name + CHAPTERS)).write_bytes(_chapters_json(chapters))
    if captions := _webvtt(plan, transcripts or {}):
        (folder / (name + TRANSCRIPT)).write_bytes(captions)
    return Entry(
        name,
        f"urn:uuid:{uuid4()}",
        title,
        now.timestamp(),
        round(length / MP3.rate, 3),
        mp3.stat().st_size,
        notes.short_notes(plan, problems, now),
        notes.full_notes(plan, problems, now),
        chapters,
        has_transcript=captions is not None,
    )


def _audio(
    items: Sequence[Item],
    paths: Mapping[int, Path],
    synthesizer: Synthesizer | None,
    progress: Callable[[int], object],
) -> Iterator[Samples]:
    recorded = chain.from_iterable(
        _read(run[0].recording.id, paths, [excerpt.span for excerpt in run]) for run in _runs(items)
    )
    for item in items:
        if isinstance(item, Chime):
            yield chime_audio(item, MP3.rate)
        elif isinstance(item, Announcement):
            assert synthesizer is not None
            progress(0)
            yield synthesizer.audio(item.text, MP3.rate)
        else:
            left = item.length * MP3.rate // RATE
            while left > ROUNDING:
                progress(item.recording.id)
                yield (block := next(recorded))
                left -= len(block)


def _runs(items: Sequence[Item]) -> list[list[Excerpt]]:
    """Groups the excerpts into runs that can each be read in one pass through a recording."""
    runs: list[list[Excerpt]] = []
    for item in items:
        if isinstance(item, Excerpt):
            if runs and (last := runs[-1][-1]).recording is item.recording and last.span < item.span:
                runs[-1].append(item)
            else:
                runs.append([item])
    return runs


def _read(recording: int, paths: Mapping[int, Path], spans: Sequence[Span]) -> Iterator[Samples]:
    try:
        yield from polished(paths[recording], spans, MP3.rate, GAP)
    except Exception as error:
        raise UnreadableRecordingError(str(error), recording) from error


def _notice() -> Iterator[Samples]:
    yield chime_audio(Chime("section"), MP3.rate)
    yield from polished(NOTICE, [Span(0, sum(map(len, blocks(NOTICE))))], MP3.rate, GAP)


def _chapters_json(marks: Sequence[Mark]) -> bytes:
    chapters = [
        {"startTime": mark.start, "endTime": mark.end, "title": mark.title}
        | ({"url": mark.link} if mark.link else {})
        for mark in marks
    ]
    return json.dumps({"version": "1.2.0", "chapters": chapters}, ensure_ascii=False, indent=1).encode()


def _webvtt(plan: Plan, transcripts: Mapping[int, Transcript]) -> bytes | None:
    """None if no word of the edition is known. An excerpt with none is captioned with its story's name."""
    cues: list[tuple[Span, str, str]] = []
    has_words = False
    for start, item in plan.timed():
        if isinstance(item, Announcement):
            cues.append((Span(start, start + item.length), "Announcer", item.text))
            has_words = True
        elif isinstance(item, Excerpt):
            recording, shift = item.recording, start - item.span.start
            own = transcripts.get(recording.id, Transcript()).cues(item.span)
            has_words |= bool(own)
            if not own:
                story = next(chapter.story for chapter in plan.chapters if start < chapter.span.end)
                own = [Cue(item.span, f"[{notes.story_name(story, recording.analysis, recording.episode)}]")]
            cues += [
                (Span(cue.span.start + shift, cue.span.end + shift), recording.source.name, cue.text)
                for cue in own
            ]
    written = [
        f"{_timestamp(span.start)} --> {_timestamp(span.end)}\n"
        f"<v {escape(line(speaker, 60), quote=False)}>{escape(line(text), quote=False)}\n"
        for span, speaker, text in cues
        if span.length > 0 and line(text)
    ]
    return "\n".join(["WEBVTT\n", *written]).encode() if has_words else None


def _timestamp(position: int) -> str:
    minutes, milliseconds = divmod(position * 1000 // RATE, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
