"""Hindsight: with every voice known, settle who said each phrase, and which were only song."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from bnsumd.listening.features import Floats
from bnsumd.listening.prints import strangeness, unit
from bnsumd.listening.segment import Hearing, Segment
from bnsumd.span import RATE, Span, samples

SURE_TALK, LIKELY_TALK = 0.78, 0.66
TALK_BREAK = samples(1.5)
SHORTEST_OVER_MUSIC = 1.5  # seconds
FAINT = 20  # dB under the talk before it: a hum in a pause, not music
SWITCH = 3.0
SHARPNESS = 3.0
LONELY = 0.0
STRANGER = 1.1
FEW = 6
CHANGE_WEIGHT = 0.0
MERGE = 0.9
CHUNK = 1000  # phrases decoded at a time, which bounds memory


@dataclass(frozen=True, eq=False)
class Speech:
    """One voice's phrases, until another voice or music takes over."""

    voice: int
    phrases: Sequence[Segment]
    after_music: bool
    before_music: bool

    @cached_property
    def span(self) -> Span:
        return Span(self.phrases[0].span.start, self.phrases[-1].span.end)

    @cached_property
    def bed(self) -> float:
        return _average([one.bed for one in self.phrases], self.phrases)

    @cached_property
    def print(self) -> Floats:
        summed: Floats = np.sum([one.print for one in self.phrases], 0)
        return summed


def settle(hearing: Hearing) -> tuple[list[Speech], list[Span]]:
    """Who spoke when, and where there was music."""
    phrases, music = _without_song(hearing.segments)
    if not phrases:
        return [], music
    voices = np.array([hearing.voices.get(one.voice or 0, one.voice or 0) for one in phrases])
    for first in range(0, len(phrases), CHUNK):
        part = slice(first, first + CHUNK)
        voices[part] = _relabelled(phrases[part], voices[part])
    tunes = np.searchsorted([span.start for span in music], [one.span.start for one in phrases]).tolist()
    tunes = [0, *tunes, len(music)]
    speeches = []
    for (voice, tune), group in groupby(range(len(phrases)), lambda index: (voices[index], tunes[index + 1])):
        indices = list(group)
        own = phrases[indices[0] : indices[-1] + 1]
        speeches.append(Speech(int(voice), own, tunes[indices[0]] < tune, tune < tunes[indices[-1] + 2]))
    return speeches, music


def _average(values: Sequence[float], phrases: Sequence[Segment]) -> float:
    weighted = sum(value * one.span.length for value, one in zip(values, phrases, strict=True))
    return weighted / sum(one.span.length for one in phrases)


def _without_song(segments: Sequence[Segment]) -> tuple[list[Segment], list[Span]]:
    """Singing leaks through the network as brief, doubtful talk over music."""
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
    sure = [one.span for one in island if one.talk >= (LIKELY_TALK if one.bed > 0.5 else 0.55)]
    if not sure:
        return None
    talk = Span(sure[0].start, sure[-1].end)
    inside = [one for one in island if talk.overlap(one.span)]
    doubtful = (
        _average([one.talk for one in inside], inside) < SURE_TALK or talk.seconds < SHORTEST_OVER_MUSIC
    )
    return None if doubtful and _average([one.bed for one in inside], inside) > 0.7 else talk


def _relabelled(phrases: Sequence[Segment], voices: NDArray[np.intp]) -> NDArray[np.intp]:
    prints = np.array([one.print for one in phrases])
    seconds = np.linalg.norm(prints, axis=1)
    pauses = np.array([0, *(b.span.start - a.span.end for a, b in zip(phrases, phrases[1:]))]) / RATE
    switch = SWITCH - CHANGE_WEIGHT * np.array([one.change for one in phrases]).clip(-100, 150)
    for _ in range(2):
        ids, own = np.unique(voices, return_inverse=True)
        members = (own[:, None] == np.arange(len(ids))).astype(np.float32)
        totals, heard = members.T @ prints, seconds @ members
        cosines = unit(prints) @ unit(totals).T
        # A phrase is no evidence for its own voice.
        rows = np.arange(len(own))
        cosines[rows, own] = np.vecdot(unit(prints), unit(totals[own] - prints))
        apart = strangeness(cosines, seconds[:, None], 30.0)
        apart[rows, own] = np.where(heard[own] < FEW, np.minimum(apart[rows, own], LONELY), apart[rows, own])
        apart = np.column_stack([apart, np.full(len(own), STRANGER)])
        ids = np.append(ids, ids[-1] + 1000)
        voices = ids[_cheapest_path(apart * SHARPNESS * np.minimum(seconds, 3)[:, None], switch)]
    return voices


def _cheapest_path(costs: Floats, switch: NDArray[np.float64]) -> list[int]:
    """Viterbi, where changing to any other voice before phrase i costs switch[i]."""
    totals = np.zeros(costs.shape)
    totals[0] = costs[0]
    for index in range(1, len(costs)):
        previous = totals[index - 1]
        totals[index] = np.minimum(previous, previous.min() + switch[index]) + costs[index]
    best = totals.argmin(1).tolist()
    path = [best[-1]]
    for index in range(len(costs) - 2, -1, -1):
        stays = totals[index, path[-1]] <= totals[index, best[index]] + switch[index + 1]
        path.append(path[-1] if stays else best[index])
    return path[::-1]
