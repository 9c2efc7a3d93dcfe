"""From segments to stories: a pure step that can be run again at any time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from bnsumd.analysis import Analysis, Remark, Story, Turn, Voice
from bnsumd.listening import formats
from bnsumd.listening.anchors import SHORTEST_LEAD, find_anchors, voiceprints
from bnsumd.listening.lines import Line, beds, lines_of, sentences
from bnsumd.listening.memory import Memory
from bnsumd.listening.running_order import running_order, story_of
from bnsumd.listening.segment import Hearing
from bnsumd.listening.speakers import Speech, settle
from bnsumd.span import samples

LONGEST_OPENING = samples(60)
LEAST_TO_SAY = 3.0  # seconds


@dataclass(frozen=True, slots=True)
class _Show:
    anchors: frozenset[int] = frozenset()
    stories: list[Story] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    is_news: bool = True


def find_stories(
    hearing: Hearing, *, memory: Memory = (), anchors: int | None = None, live: bool = False
) -> Analysis:
    """`anchors` is how many there are, if known. `live` audio is a station's output, not one show."""
    speeches, music = settle(hearing)
    if not speeches:
        return Analysis(hearing.length, music=tuple(music))
    turns: list[Turn] = []
    shows, spoken, over_music = [], [], []
    for part in formats.shows(speeches, live):
        lines = lines_of(hearing, part)
        hosts = find_anchors(part, memory, anchors)
        if not live:
            shows.append(_recorded_show(lines, part, hosts))
        elif hosts and formats.is_bulletin(part, hosts, memory, hearing.length):
            shows.append(_Show(hosts, *running_order(lines, part, hosts)))
        else:
            shows.append(_Show())
        turns += [Turn(speech.span, speech.voice, speech.voice in shows[-1].anchors) for speech in part]
        spoken += [span for speech in part for span in sentences(lines[speech])]
        over_music += [span for speech in part for span in beds(lines[speech])]
    is_news = any(show.is_news for show in shows)
    told = [show for show in shows if show.is_news] or shows[:1]
    return Analysis(
        hearing.length,
        voices=_voices(speeches, turns),
        turns=tuple(turns),
        music=tuple(music),
        beds=tuple(over_music),
        sentences=tuple(spoken),
        stories=tuple(story for show in told for story in show.stories),
        remarks=tuple(remark for show in shows for remark in show.remarks),
        is_news=is_news,
    )


def _recorded_show(
    lines: Mapping[Speech, list[Line]], speeches: Sequence[Speech], hosts: frozenset[int]
) -> _Show:
    stories, remarks = running_order(lines, speeches, hosts) if hosts else ([], [])
    is_news = formats.sounds_like_news(speeches, len(stories))
    if stories and is_news and not formats.is_single_item(speeches, hosts):
        return _Show(hosts, stories, remarks)
    start = stories[0].start if stories and is_news else 0
    later = [speech for speech in speeches if speech.span.end > start]
    first = next((speech for speech in later if speech.seconds >= SHORTEST_LEAD), later[0])
    said = [line for speech in later if speech.voice == first.voice for line in lines[speech]]
    said = [line for line in said if line.span.start >= start]
    said = [line for line in said if line.span.start < said[0].span.start + LONGEST_OPENING]
    opening = replace(story_of(said, lines[speeches[-1]][-1].span.end), confidence=1.0)
    return _Show(hosts, [opening] if opening.lead.seconds >= LEAST_TO_SAY else [], remarks, is_news)


def _voices(speeches: Sequence[Speech], turns: Sequence[Turn]) -> tuple[Voice, ...]:
    seconds: dict[int, float] = defaultdict(float)
    for turn in turns:
        seconds[turn.voice] += turn.span.seconds
    anchors = {turn.voice for turn in turns if turn.anchor}
    return tuple(
        Voice(
            voice,
            tuple(round(value, 4) for value in print.tolist()),
            round(seconds[voice], 2),
            voice in anchors,
        )
        for voice, print in voiceprints(speeches).items()
    )
