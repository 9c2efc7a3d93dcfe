"""A show as a table with a row for each phrase: each place where a sentence may start."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from bnsumd.diarization.features import HOP
from bnsumd.diarization.resegmentation import Speech
from bnsumd.diarization.segment import Segment, pack
from bnsumd.span import RATE, Span
from bnsumd.stories.weights import Array
from bnsumd.transcripts.transcript import Word

DRIFT = 0.6  # seconds by which a phrase may lie outside its sentence
FIRST_PAUSE = 5.0  # seconds of pause that are assumed before the show's first phrase


class Phrases:
    """Times are in seconds, except in `spans`. A written sentence that starts within a phrase divides it."""

    def __init__(
        self, speeches: Sequence[Speech], sentences: Sequence[Sequence[Word]] = (), until: float = math.inf
    ) -> None:
        """`until` is the recording's length in samples."""
        starts = [words[0].span.start for words in sentences]
        parts = [[part for one in speech.phrases for part in _divided(one, starts)] for speech in speeches]
        self.speeches, self.sentences, self._until = speeches, sentences, until
        self.segments = [part for own in parts for part in own]
        self.speech = np.repeat(np.arange(len(speeches)), [len(own) for own in parts])
        self.voice = np.array([speech.voice for speech in speeches])[self.speech]
        self.start, self.end = np.array([(one.span.start, one.span.end) for one in self.segments]).T / RATE
        self.length = self.end - self.start
        self.pause = np.r_[FIRST_PAUSE, self.start[1:] - self.end[:-1]]  # before each
        self.opens_speech = np.diff(self.speech, prepend=-1) > 0

    def __len__(self) -> int:
        return len(self.segments)

    @cached_property
    def spans(self) -> list[Span]:
        """Each phrase with some of the pause on either side, which is where a clip is cut."""
        spans, cut = [], 0
        for one in self.segments:
            start, cut = (
                max(one.span.start - one.margins[0], cut),
                int(min(one.span.end + one.margins[1], self._until)),
            )
            spans.append(Span(start, cut))
        return spans

    @cached_property
    def embeddings(self) -> Array:
        packed = b"".join(one.packed_embedding for one in self.segments)
        return np.frombuffer(packed, np.float16).astype(np.float32).reshape(len(self), -1)

    @cached_property
    def bed(self) -> Array:
        return np.array([one.bed for one in self.segments])

    @cached_property
    def sentence(self) -> Array:
        """The written sentence that each belongs to, or -1."""
        if not self.sentences:
            return np.full(len(self), -1)
        starts, ends = np.array([(one[0].span.start, one[-1].span.end) for one in self.sentences]).T / RATE
        middles = (self.start + self.end) / 2
        nearest = np.searchsorted((ends[:-1] + starts[1:]) / 2, middles)
        apart = np.maximum(starts[nearest] - middles, middles - ends[nearest])
        return np.where(apart < DRIFT, nearest, -1)


def shifted(values: Array, steps: int, fill: float) -> Array:
    """For each row, the value so many rows on, or back if negative."""
    padding = np.full((abs(steps), *values.shape[1:]), fill)
    if steps > 0:
        return np.concatenate([values, padding])[steps:]
    return np.concatenate([padding, values])[: len(values)]


def _divided(phrase: Segment, starts: Sequence[int]) -> Iterator[Segment]:
    """At just the places where the transcript starts a sentence, so that a cut and its words agree."""
    span = phrase.span
    inside = starts[bisect_right(starts, span.start + HOP) : bisect_left(starts, span.end - HOP)]
    if not inside:
        yield phrase
        return
    frames = span.length // HOP
    for first, last in pairwise([0, *sorted({round((at - span.start) / HOP) for at in inside}), frames]):
        yield replace(
            phrase,
            span=Span(span.start + first * HOP, span.start + last * HOP),
            margins=(phrase.margins[0] * (first == 0), phrase.margins[1] * (last == frames)),
            change=phrase.change * (first == 0),
            packed_embedding=pack(phrase.embedding * np.float32((last - first) / frames)),
            packed_contours=phrase.packed_contours[2 * first : 2 * last],
        )
