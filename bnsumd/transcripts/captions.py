"""Reads an SRT, WebVTT or Podcasting 2.0 JSON transcript, and times its words in the audio."""

import html
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, pairwise, zip_longest
from pathlib import Path

import chardet
from pydantic import BaseModel, Field, OnErrorOmit, ValidationError

from bnsumd import log
from bnsumd.language.tokens import UNSPACED, is_unspaced
from bnsumd.language.vocabulary import is_other_language, language_of
from bnsumd.span import RATE, Span, samples
from bnsumd.text import line
from bnsumd.transcripts.alignment import align
from bnsumd.transcripts.punctuation import (
    ABBREVIATION,
    Pauses,
    has_stop,
    is_parted,
    is_punctuated,
    mark_sentences,
)
from bnsumd.transcripts.transcript import Cue, Transcript, Word, spell

_TIME = r"(?:(\d{1,3}):)?(\d{1,2}):(\d{1,2})(?:[.,](\d{1,6}))?"
TIMING = re.compile(rf"\s*{_TIME}\s*-+>\s*{_TIME}")
_NUMBERED = r"(?i:speaker|spk|sprecher|locuteur|hablante)[ _-]?(?:\d{1,3}|[A-Z?])"
NOT_SPOKEN = re.compile(
    r"<[^<>]{0,200}>|\{\\[^{}]{0,200}\}|>>+|♪"
    rf"|(?:\[[^\[\]]{{0,200}}\]|\([A-Z ]{{1,50}}\)|\({_NUMBERED}\))(?: ?:)?"
)
DASH = re.compile("^[-\u2013\u2014] ")
NUMBERED_SPEAKER = re.compile(rf"\**{_NUMBERED}(?: \(?\d[\d:]{{3,7}}\)?)?(?:\**:\** ?|$)")
LABEL = re.compile(
    r"((?:[^\s(:\uff1a]{1,30} ){0,3}[^\s(:\uff1a]{1,30})(?: \([^()]{1,40}\))?(?: ?:(?: |$)|\uff1a)"
)
# In a script without spaces, each character counts as a word, with the marks around it.
_OPENING = "(\u2018\u201c\u300a\u300c\u300e\uff08"
WORD = re.compile(rf"[{_OPENING}]*[{UNSPACED}][^\w {_OPENING}]*|[^ {UNSPACED}]+")
LATEST = 1e6  # seconds
MOST_BYTES = 20_000_000  # ten hours timed word by word are about half of this
LEAST_COVER = 0.5  # of the speech
FASTEST = samples(1 / 40)  # a character; a cue with less speech than this has some that the diarizer missed
SLOWEST = 0.1  # seconds for a byte of UTF-8, which holds about as much speech in any script
HELD = samples(2.5)  # text that is shown again within this time is not said again
UNEVEN = 0.45  # seconds that a word may be off for the root of each second from its cue's edges


class _UnfitError(Exception):
    """Says why a file is not the recording's transcript."""


class _Segment(BaseModel):
    start: float = Field(alias="startTime", ge=0, le=LATEST)
    end: float | None = Field(None, alias="endTime", ge=0, le=LATEST)
    body: str | None = None


class _JsonCaptions(BaseModel):
    segments: list[OnErrorOmit[_Segment]]


def read_published(path: Path, pauses: Pauses, language: str | None) -> Transcript | None:
    """None, with a warning, unless the file is a transcript of this audio. `language` is the spoken one."""
    try:
        return _read(path, pauses, language)
    except _UnfitError as error:
        log.warning(f"{path.name} is not used: {error}")
        return None


def _read(path: Path, pauses: Pauses, language: str | None) -> Transcript:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise _UnfitError(error.strerror) from None
    if not (cues := parse(_decoded(data)) if len(data) <= MOST_BYTES else []):
        raise _UnfitError(f"it is no SRT, WebVTT or JSON transcript of at most {MOST_BYTES / 1e6:g} MB")
    written = language_of(spell(spread(cues[:2000])[:2000]))
    if language and written and is_other_language(written, language):
        raise _UnfitError(f"it is in the language '{written}', and the recording in '{language}'")
    if not (words := timed_words(cues, pauses)):
        raise _UnfitError("its times do not match the audio")
    return Transcript(tuple(words), language or written)


def timed_words(cues: Sequence[Cue], pauses: Pauses) -> list[Word]:
    """No words if the cues are of other audio, or of a small part of this."""
    alignment = align(cues, pauses)
    if not (cues := alignment.cues):
        return []
    covered = pauses.speech(Span(cues[0].span.start, cues[-1].span.end))
    if covered <= LEAST_COVER * pauses.speech(Span(0, pauses.length)):
        return []
    groups = [spread([cue], pauses) for cue in cues]
    words = [word for group in groups for word in group]
    drifts = dict(_drifts(groups, 2.5 * alignment.error, is_punctuated(words)))
    return _spaced(mark_sentences(words, pauses, drifts, set(accumulate(map(len, groups)))))


def parse(text: str) -> list[Cue]:
    """The cues in order and apart, judged by content rather than by name; none if `text` is no transcript."""
    found = _json(text) if text.lstrip().startswith("{") else _subtitles(text)
    cues = [cue for cue in found if WORD.search(cue.text) and cue.span.length >= 0]
    cues.sort(key=lambda cue: cue.span.start)
    return [
        Cue(Span(cue.span.start, min(cue.span.end, following.span.start)), cue.text)
        for cue, following in pairwise(cues)
    ] + cues[-1:]


def spread(cues: Sequence[Cue], pauses: Pauses | None = None) -> list[Word]:
    """Each cue's words, which share its time by their length. They get none of the `pauses`."""
    words = []
    for cue in cues:
        phrases = pauses.phrases(cue.span) if pauses else []
        if sum(phrase.length for phrase in phrases) < FASTEST * len(cue.text):
            phrases = [cue.span]
        reached = list(accumulate(phrase.length for phrase in phrases))
        for found in WORD.finditer(cue.text):
            start, end = (reached[-1] * place // len(cue.text) for place in found.span())
            first, last = min(bisect_right(reached, start), len(phrases) - 1), bisect_left(reached, end)
            start, end = phrases[first].end - reached[first] + start, phrases[last].end - reached[last] + end
            is_apart = cue.text[found.start() - 1] == " " if found.start() else not is_unspaced(found[0][:2])
            words.append(Word(Span(start, max(start, end)), " " * is_apart + found[0]))
    return words


def _spaced(words: Sequence[Word]) -> list[Word]:
    """With a space between sentences that nothing else would part."""
    return [
        replace(word, text=f" {word.text}")
        if before and before.last and not is_parted(before, word)
        else word
        for before, word in zip([None, *words], words, strict=False)
    ]


def _drifts(cues: Sequence[Sequence[Word]], drift: float, punctuated: bool) -> Iterator[tuple[int, int]]:
    """The breaks, and how far off each may be. Only those at a cue's edge were timed by the publisher."""
    index = 0
    yield index, round(drift)
    for words in cues:
        for word, following in zip_longest(words, words[1:]):
            index += 1
            # Where words are run together, a space or a comma stands for a pause.
            is_clause = following and is_unspaced(word.text) and is_parted(word, following)
            if is_clause or (has_stop(word.text) and not (following and ABBREVIATION.fullmatch(word.text))):
                left, right = word.span.end - words[0].span.start, words[-1].span.end - word.span.end
                inside = max(0, left * right) / max(1, left + right) / RATE
                yield index, round(math.hypot(drift, samples(UNEVEN * math.sqrt(inside))))
            elif word is words[-1] and len(words) > 2:
                yield index, round(drift / 2 if punctuated else drift)


def _decoded(data: bytes) -> str:
    guess = chardet.detect(
        data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True, max_bytes=MOST_BYTES
    )
    return data.decode(guess["encoding"] or "utf-8", "replace")


def _json(text: str) -> Iterator[Cue]:
    try:
        segments = _JsonCaptions.model_validate_json(text).segments
    except ValidationError:
        return
    segments.sort(key=lambda segment: segment.start)
    bodies = _without_speakers([[_spoken(segment.body or "")] for segment in segments])
    for segment, following, (body,) in zip_longest(segments, segments[1:], bodies):
        # With no end, it lasts until the next, or for as long as its words could take.
        end = min(segment.start + SLOWEST * len(body.encode()) + 1, following.start if following else LATEST)
        yield Cue(Span.from_seconds(segment.start, segment.end or end), body)


def _subtitles(text: str) -> list[Cue]:
    spans: list[Span] = []
    screens: list[list[str]] = []
    lines: list[str] = []
    for row in text.splitlines():
        if timing := TIMING.match(row):
            if lines and lines[-1].isdigit():  # the cue's number, with no blank line before it
                lines.pop()
            spans.append(Span.from_seconds(_seconds(timing.groups()[:4]), _seconds(timing.groups()[4:])))
            screens.append(lines := [])
        elif row.strip():
            lines.append(_spoken(row))
        elif lines:
            lines = []  # what follows, up to the next timing, is a name, a note or a style
    cues: list[Cue] = []
    shown: list[str] = []
    for span, lines in zip(spans, _without_speakers(screens), strict=True):
        # Rolling captions show their last lines again, and go on from there.
        whole = " ".join(filter(None, lines))
        tails = (" ".join(shown[first:]) for first in range(len(shown))[-4:])
        again = next((tail for tail in tails if f"{whole} ".startswith(f"{tail} ")), "")
        if new := whole.removeprefix(again).lstrip():
            cues.append(Cue(span, new))
        elif again and abs(span.start - cues[-1].span.end) < HELD:
            # Tools that highlight each word repeat the whole line for each.
            cues[-1] = Cue(Span(cues[-1].span.start, max(span.end, cues[-1].span.end)), cues[-1].text)
        shown = list(filter(None, lines))
    return cues


def _without_speakers(screens: Sequence[Sequence[str]]) -> list[list[str]]:
    """What stands before a colon is a speaker if it opens several lines, or if it is written like a name."""
    labels = Counter(label[1] for row in set(chain(*screens)) if (label := LABEL.match(row)))
    has_turns = any(count > 1 for count in labels.values())

    def said(row: str) -> str:
        if label := NUMBERED_SPEAKER.match(row):
            return row[label.end() :]
        if not (label := LABEL.match(row)) or label[1][0].isdigit():
            return row
        is_name = all(word[0].isupper() or word.isdigit() for word in label[1].split())
        # One word with a capital may as well be a story's place or subject, unless others speak in turn.
        is_sure = " " in label[1] or label[1].isupper() or has_turns
        recurs = labels[label[1]] > 1 and not label[1].split()[-1].islower()
        return row[label.end() :] if recurs or (is_name and is_sure) else row

    return [list(map(said, lines)) for lines in screens]


def _seconds(parts: tuple[str | None, ...]) -> float:
    hours, minutes, seconds, fraction = (part or "0" for part in parts)
    return int(hours) * 3600 + int(minutes) * 60 + float(f"{int(seconds)}.{int(fraction):0{len(fraction)}}")


def _spoken(text: str) -> str:
    return DASH.sub("", line(html.unescape(NOT_SPOKEN.sub("", text.replace("&gt;&gt;", ""))), None))
