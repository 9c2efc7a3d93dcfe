"""Singing leaks through the network as brief, doubtful talk over music. This gives it back to the music."""

from collections.abc import Sequence

import numpy as np

from bnsumd.listening.segment import Segment
from bnsumd.span import Span, samples

LIKELY, LIKELY_OVER_MUSIC, SURE = 0.55, 0.66, 0.78  # mean probabilities of talk
TALK_BREAK = samples(1.5)
SHORTEST_OVER_MUSIC = samples(1.5)
FAINT = 20  # dB under the talk before it: a hum in a pause, not music


def without_song(segments: Sequence[Segment]) -> tuple[list[Segment], list[Span]]:
    """The phrases that are really talk, and the music with its singing."""
    phrases: list[Segment] = []
    music: list[Span] = []
    for island in _islands(segments):
        if island[0].voice is None and phrases and island[0].level < phrases[-1].level - FAINT:
            continue
        talk = _talk_in(island)
        for one in island:
            if talk and talk.overlap(one.span):
                phrases.append(one)
            elif one.voice is None or one.bed > 0.5:
                goes_on = music and one.span.start - music[-1].end < TALK_BREAK
                goes_on = goes_on and not (phrases and phrases[-1].span > music[-1])
                music.append(Span(music.pop().start, one.span.end) if goes_on else one.span)
    return phrases, music


def _islands(segments: Sequence[Segment]) -> list[list[Segment]]:
    """Each stretch of music by itself, and phrases that follow each other closely together."""
    islands: list[list[Segment]] = []
    for one in segments:
        last = islands[-1][-1] if islands else None
        if last and None not in (last.voice, one.voice) and one.span.start - last.span.end < TALK_BREAK:
            islands[-1].append(one)
        else:
            islands.append([one])
    return islands


def _talk_in(island: Sequence[Segment]) -> Span | None:
    """Less any doubtful phrases at its edges, where a tune fades in or out."""
    likely = [one.span for one in island if one.talk >= (LIKELY_OVER_MUSIC if one.bed > 0.5 else LIKELY)]
    if not likely:
        return None
    span = Span(likely[0].start, likely[-1].end)
    inside = [one for one in island if span.overlap(one.span)]
    talk, bed = np.average([(one.talk, one.bed) for one in inside], 0, [one.span.length for one in inside])
    return None if bed > 0.7 and (talk < SURE or span.length < SHORTEST_OVER_MUSIC) else span
