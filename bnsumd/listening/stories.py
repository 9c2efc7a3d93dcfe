"""From segments to stories: a pure step that can be run again at any time."""

from collections import Counter
from itertools import groupby

from bnsumd.analysis import Analysis, Stop, Story, Turn, Voice
from bnsumd.listening.memory import Memory
from bnsumd.listening.segment import Hearing
from bnsumd.span import Span


def find_stories(
    hearing: Hearing, *, memory: Memory = (), anchors: int | None = None, live: bool = False
) -> Analysis:
    speech = [one for one in hearing.segments if one.voice is not None and one.span.seconds > 0.7]
    groups = [(voice or 0, list(group)) for voice, group in groupby(speech, lambda one: one.voice)]
    counts = Counter(voice for voice, group in groups if sum(one.span.seconds for one in group) > 5)
    hosts = {voice for voice, _ in counts.most_common(anchors or 1)}
    turns = [
        Turn(Span(group[0].span.start, group[-1].span.end), voice, voice in hosts) for voice, group in groups
    ]
    stories = [
        Story(turn.span.start, tuple(Stop(one.span.end) for one in group), turn.span.end)
        for turn, (_, group) in zip(turns, groups, strict=True)
        if turn.anchor and turn.span.seconds > 5
    ]
    voices = [
        Voice(voice, tuple(group[0].print.tolist()), group[0].span.seconds, voice in hosts)
        for voice, group in dict(groups).items()
    ]
    music = tuple(one.span for one in hearing.segments if one.voice is None)
    sentences = tuple(one.span for one in speech)
    return Analysis(hearing.length, tuple(voices), tuple(turns), music, (), sentences, tuple(stories))
