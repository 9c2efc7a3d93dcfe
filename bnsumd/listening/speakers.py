"""Hindsight: with every voice known, settle who said each phrase."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from bnsumd.listening.features import Floats
from bnsumd.listening.prints import strangeness, unit
from bnsumd.listening.segment import Hearing, Segment
from bnsumd.listening.song import without_song
from bnsumd.span import Span

SWITCH = 2.5  # what a change of speaker costs
CHANGE_WEIGHT = 0.008  # less this for each unit of ΔBIC there
SHARPNESS = 3.0  # what a unit of strangeness costs for each second of a phrase
MOST_SECONDS = 3.0  # a longer phrase is hardly surer
STRANGER = 1.1  # the strangeness from which a phrase is none of the known voices
STRANGER_IDS = 1_000_000
FEW_SECONDS = 6.0  # of a voice, too few to judge one of its phrases by the others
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
    def seconds(self) -> float:
        return self.span.seconds

    @cached_property
    def bed(self) -> float:
        return fmean([one.bed for one in self.phrases], [one.span.length for one in self.phrases])

    @cached_property
    def print(self) -> Floats:
        summed: Floats = np.sum([one.print for one in self.phrases], 0)
        return summed


def settle(hearing: Hearing) -> tuple[list[Speech], list[Span]]:
    """Who spoke when, and where there was music."""
    phrases, music = without_song(hearing.segments)
    if not phrases:
        return [], music
    voices = np.array([hearing.voices.get(one.voice or 0, one.voice or 0) for one in phrases])
    for first in range(0, len(phrases), CHUNK):
        part = slice(first, first + CHUNK)
        voices[part] = _relabelled(phrases[part], voices[part], first)
    tunes = np.searchsorted([span.start for span in music], [one.span.start for one in phrases]).tolist()
    tunes = [0, *tunes, len(music)]
    speeches = []
    for (voice, tune), group in groupby(range(len(phrases)), lambda index: (voices[index], tunes[index + 1])):
        indices = list(group)
        own = phrases[indices[0] : indices[-1] + 1]
        speeches.append(Speech(int(voice), own, tunes[indices[0]] < tune, tune < tunes[indices[-1] + 2]))
    return speeches, music


def _relabelled(phrases: Sequence[Segment], voices: NDArray[np.intp], first: int) -> NDArray[np.intp]:
    prints = np.array([one.print for one in phrases])
    seconds, rows = np.linalg.norm(prints, axis=1), np.arange(len(phrases))
    switch = SWITCH - CHANGE_WEIGHT * np.array([one.change for one in phrases]).clip(-100, 100)
    for attempt in range(2):
        ids, own = np.unique(voices, return_inverse=True)
        members = (own[:, None] == np.arange(len(ids))).astype(np.float32)
        totals, slight = members.T @ prints, (seconds @ members)[own] < FEW_SECONDS
        cosines = unit(prints) @ unit(totals).T
        # A phrase is no evidence for its own voice.
        cosines[rows, own] = np.vecdot(unit(prints), unit(totals[own] - prints))
        apart = strangeness(cosines, seconds[:, None], 30.0)
        apart[rows[slight], own[slight]] = np.minimum(apart[rows[slight], own[slight]], 0)
        costs = np.column_stack([apart, np.full(len(rows), STRANGER)])
        costs *= SHARPNESS * np.minimum(seconds, MOST_SECONDS)[:, None]
        voices = np.append(ids, STRANGER_IDS + first + attempt)[_cheapest_path(costs, switch)]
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
