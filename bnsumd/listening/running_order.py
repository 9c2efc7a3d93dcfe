"""Reads a show's running order: which of the anchors' words open a story, and which are only asides."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from bnsumd.analysis import Aside, Remark, Stop, Story
from bnsumd.listening.anchors import SHORTEST_LEAD, SHORTEST_REPORT, is_question, stretches
from bnsumd.listening.lines import Line, extent
from bnsumd.listening.openings import story_starts
from bnsumd.listening.speakers import Speech
from bnsumd.span import Span, samples

INTERRUPTION = samples(2.5)  # music or another voice for this long ends a clip
SHORTEST_PAUSE = samples(0.12)  # in which a clip may end
SHORTEST_STORY = 4.0  # seconds, as are the next four
LONGEST_GREETING = 15.0
LONGEST_WELCOME = 8.5  # one that runs straight on into the first story
LONGEST_SIGN_OFF = 14.0
LONGEST_HEADLINES = 120.0
LONG_READ = 55.0
WELCOME_ODDS, EXPECTED_WELCOME_ODDS = 1.5, -2.5
AFTER_BITE = 0.0
NEW_READER = 5.0  # log-odds of a new story
SHORT_SHOW, SHORT_SHOW_ODDS = 150.0, -2.0  # a recording this short is more often one story than several


@dataclass(frozen=True, slots=True)
class Passage:
    """What anchors say from one report to the next, less the sound bites that they play."""

    lines: list[Line]
    before_report: bool


def running_order(
    lines: Mapping[Speech, list[Line]], speeches: Sequence[Speech], anchors: frozenset[int]
) -> tuple[list[Story], list[Remark]]:
    opening = _opening(speeches, anchors)
    remarks = [
        Remark(extent(lines[one]), "greeting" if one.span.seconds < LONGEST_GREETING else "headlines")
        for one in speeches[:opening]
        if one.voice in anchors
    ]
    show_seconds = sum(speech.span.seconds for speech in speeches)
    pieces: list[Passage] = []
    for part in _passages(lines, speeches[opening:], anchors):
        if isinstance(part, Remark):
            remarks.append(part)
            continue
        if not pieces and not remarks and (welcome := _welcome(part.lines)):
            remarks.append(Remark(extent(part.lines[:welcome]), "greeting"))
            part = replace(part, lines=part.lines[welcome:])
        pieces += _split(part, SHORT_SHOW_ODDS if show_seconds < SHORT_SHOW else 0)
    while len(pieces) > 1 and (kind := _closing(pieces, speeches[-1].span.end)):
        remarks.append(Remark(extent(pieces.pop().lines), kind))
    ends = sorted([*(piece.lines[0].span.start for piece in pieces), lines[speeches[-1]][-1].span.end])
    stories = [story_of(piece.lines, end) for piece, end in zip(pieces, ends[1:], strict=True)]
    return [one for one in stories if one.lead.seconds >= SHORTEST_STORY], sorted(
        remarks, key=lambda r: r.span
    )


def story_of(lines: Sequence[Line], end: int) -> Story:
    """Its lead runs until the speaker is first interrupted."""
    stops = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        said = line.span.end - lines[0].span.start
        if not following or (
            following.span.start - line.span.end > INTERRUPTION and said > samples(SHORTEST_STORY)
        ):
            stops.append(Stop(line.span.end))
            break
        if following.pause >= SHORTEST_PAUSE:
            stops.append(Stop(line.span.end, round(following.new_sentence, 3)))
    confidence = 0.5 + 0.5 * math.tanh((lines[0].new_story + 2) / 4)
    return Story(lines[0].span.start, tuple(stops), max(end, stops[-1].at), round(confidence, 3))


def _passages(
    lines: Mapping[Speech, list[Line]], speeches: Sequence[Speech], anchors: frozenset[int]
) -> Iterator[Passage | Remark]:
    parts = stretches(speeches, anchors)
    passage: list[Line] = []
    away = 0.0  # seconds since the passage's last line
    for index, part in enumerate(parts):
        said = [line for speech in part.speeches for line in lines[speech]]
        asks = part.by_anchor and is_question(parts, index)
        if asks and passage:  # after a mere sound bite, only the same guest's return makes it a question
            same_guest = parts[index - 1].speeches[-1].voice == parts[index + 1].speeches[0].voice
            asks = same_guest and part.seconds < LONGEST_GREETING
        if asks:
            yield Remark(extent(said), "question")
        if asks or not part.by_anchor:
            away += part.seconds
            if passage and away >= SHORTEST_REPORT:
                yield Passage(passage, before_report=not part.speeches[0].after_music)
                passage = []
            continue
        away = 0
        for line in said:
            if not passage:
                line = replace(line, new_story=10.0)
            elif line.voice != passage[-1].voice and line.pause >= SHORTEST_PAUSE:
                line = replace(line, new_story=NEW_READER)
            elif line is said[0]:
                # The gap holds a sound bite, so its length says nothing.
                line = replace(line, new_story=min(line.new_story, 2) + AFTER_BITE)
            elif line.pause > INTERRUPTION:
                line = replace(line, new_story=max(line.new_story, NEW_READER))
            passage.append(line)
    if passage:
        yield Passage(passage, before_report=False)


def _split(passage: Passage, bias: float) -> list[Passage]:
    lines = passage.lines
    places, odds = [line.span.start for line in lines], [line.new_story + bias for line in lines]
    starts = story_starts(places, odds, lines[-1].span.end, passage.before_report)
    ends = [*starts[1:], len(lines)]
    return [
        Passage(lines[a:b], passage.before_report and b == len(lines))
        for a, b in zip(starts, ends, strict=True)
    ]


def _opening(speeches: Sequence[Speech], anchors: frozenset[int]) -> int:
    """How many speeches are greetings and headlines, which the theme tune then closes."""
    own = [index for index, speech in enumerate(speeches) if speech.voice in anchors]
    start, whole = speeches[own[0]].span.start, speeches[-1].span.end - speeches[own[0]].span.start
    count = 0
    for index in own[1:]:
        before = [speeches[other] for other in own if other < index]
        elapsed = speeches[index - 1].span.end - start
        if elapsed > min(samples(LONGEST_HEADLINES), max(whole // 4, samples(LONGEST_GREETING))):
            break
        if not speeches[index].after_music:
            continue
        later = [speeches[other] for other in own if other >= index]
        scored = min(one.bed for one in before) > 0.45 and fmean(one.bed for one in later) < 0.25
        reported = any(
            one.span.seconds >= SHORTEST_REPORT for one in speeches[own[0] : index] if one not in before
        )
        if elapsed < samples(LONGEST_GREETING) or (scored and not reported):
            count = index
    return count


def _welcome(lines: Sequence[Line]) -> int:
    """How many lines are a welcome: a few words, and then what sounds like a fresh start."""
    early = [
        (line.new_story, index)
        for index, line in enumerate(lines)
        if 1.5 < Span(lines[0].span.start, line.span.start).seconds < LONGEST_WELCOME
        and extent(lines[index:]).seconds > SHORTEST_LEAD
    ]
    odds, index = max(early, default=(0, 0))
    # Someone who reads at length after a theme tune has nearly always said hello first.
    expected = lines[0].pause > INTERRUPTION and extent(lines).seconds > LONG_READ
    return index if odds > (EXPECTED_WELCOME_ODDS if expected else WELCOME_ODDS) else 0


def _closing(pieces: Sequence[Passage], show_end: int) -> Aside | None:
    """What the last piece is, if it is no story."""
    last = pieces[-1]
    span = extent(last.lines)
    if last.before_report:
        return None
    if span.seconds < LONGEST_SIGN_OFF and show_end - span.end < samples(LONGEST_GREETING):
        return "sign-off"
    dry_show = fmean(line.bed for piece in pieces[:-1] for line in piece.lines) < 0.15
    if dry_show and show_end - span.start < samples(60) and fmean(line.bed for line in last.lines) > 0.6:
        return "headlines"
    return None
