"""Segmentation: cuts the stream into phrases and music, at pauses and at peaks of ΔBIC.

Positions here are in frames.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bnsumd.diarization.bic import SlidingWindows, delta_bic, moments
from bnsumd.diarization.embeddings import unit
from bnsumd.diarization.features import FRAME_RATE, Floats, running_max
from bnsumd.diarization.frames import BATCH, CEPSTRA, COLUMNS, ENERGY, MUSIC, TALK, TICK, VOICE

WIDTH = 12  # ticks that are compared on either side of a possible change
ORDERS = 12  # cepstra that are used; two seconds have too few frames for a covariance of them all
PENALTY_WEIGHT = 1.2
LEAST_TALK = 25  # frames on either side, below which there is nothing to compare


class ChangeCurve:
    """Gives for each tick, WIDTH ticks late: ΔBIC of the cepstra, and the distance between embeddings."""

    def __init__(self) -> None:
        self._cepstra, self._embeddings = SlidingWindows(WIDTH), SlidingWindows(WIDTH)

    def push(self, table: Floats) -> Floats:
        ticks = table.reshape(-1, TICK, COLUMNS)
        talk = (ticks[..., TALK] > 0.5).astype(np.float32)
        before, after = self._cepstra.push(moments(ticks[..., CEPSTRA][..., :ORDERS], talk))
        old, new = self._embeddings.push((talk[:, None] @ ticks[..., VOICE])[:, 0].astype(np.float64))
        enough = np.minimum(before[:, 0, 0], after[:, 0, 0]) >= LEAST_TALK
        old, new = old[enough], new[enough]
        curve = np.zeros((len(enough), 2), np.float32)
        curve[enough, 0] = delta_bic(before[enough], after[enough], PENALTY_WEIGHT)
        curve[enough, 1] = 1 - np.vecdot(old, new) / np.sqrt(np.vecdot(old, old) * np.vecdot(new, new))
        return curve

    def finish(self) -> Floats:
        return self.push(np.zeros((WIDTH * TICK, COLUMNS), np.float32))


SHORTEST_PAUSE = 7
SHORTEST_TALK = 8
SHORTEST_MUSIC = FRAME_RATE
LONGEST = 10 * FRAME_RATE
PEAK_REACH = 5  # ticks either side that a change must stand above
UNLIKE = 0.25  # how unlike the two sides must be for a cut where there is no pause
BIC_SCALE = 300  # the ΔBIC that counts as much as wholly unlike embeddings
SNAP = 12  # how far such a cut may move to reach the frame that is least like talk
MARGIN = 40  # how far into the pause before or after a phrase a clip may be cut
ROOM = 15  # the best distance from a phrase to the cut, which leaves room for a fade
STRAY = 0.4  # dB by which a cut must be quieter for each frame that it lies from that best distance
AUDIBLE = -60  # dB
TALKING = np.inf  # stands in for the energy of a frame of talk, so that no cut falls there


@dataclass(frozen=True)
class Phrase:
    start: int
    frames: Floats
    is_music: bool = False
    change: float = 0.0
    margins: tuple[int, int] = (0, 0)  # to the quietest frame before it and after it

    @property
    def end(self) -> int:
        return self.start + len(self.frames)

    @cached_property
    def talking(self) -> Floats:
        return (self.frames[:, TALK] > 0.5).astype(np.float32)

    @cached_property
    def seconds(self) -> float:
        """Of talk."""
        return float(self.talking.sum()) / FRAME_RATE

    @cached_property
    def embedding(self) -> Floats:
        summed: Floats = unit(self.talking @ self.frames[:, VOICE]) * self.seconds
        return summed


def runs(mask: NDArray[np.bool_], bridge: int = 0) -> list[list[int]]:
    """The [start, end] of each run of True, with gaps shorter than `bridge` closed."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    if len(edges):
        kept = np.concatenate([[True], (edges[2::2] - edges[1:-1:2] >= bridge).repeat(2), [True]])
        edges = edges[kept]
    found: list[list[int]] = edges.reshape(-1, 2).tolist()
    return found


class PhraseCutter:
    def __init__(self) -> None:
        held = 2 * BATCH + 2 * LONGEST + WIDTH * TICK
        self._frames, self._curve = RingBuffer(held, COLUMNS), RingBuffer(held // TICK, 2)
        self._changes = ChangeCurve()
        self._done = 0

    def push(self, table: Floats) -> list[Phrase]:
        self._frames.extend(table)
        self._curve.extend(self._changes.push(table))
        return self._cut(final=False)

    def finish(self) -> list[Phrase]:
        self._curve.extend(self._changes.finish())
        return self._cut(final=True)

    def _cut(self, final: bool) -> list[Phrase]:
        origin = max(self._done - MARGIN, 0) // TICK * TICK
        frames = self._frames.read(origin, min(self._curve.end * TICK, self._frames.end))
        curve = self._curve.read(origin // TICK, self._curve.end)
        talking, done = frames[:, TALK] > 0.5, self._done - origin
        energy = frames[:, ENERGY].copy()
        energy[:done][talking[:done]] = TALKING
        talking[:done] = False
        settled = len(frames) if final else len(frames) - PEAK_REACH * TICK
        peaks, phrases = _peaks(curve), []
        spoken = [run for run in runs(talking, SHORTEST_PAUSE) if run[1] - run[0] >= SHORTEST_TALK]
        # A breath can briefly pass for talk, so only a long enough run of talk ends a pause.
        for start, end in spoken:
            energy[start:end] = TALKING
        quiet_until = settled
        for start, end in (part for a, b in spoken for part in _split(frames[:, TALK], a, b, peaks)):
            if end > settled:
                quiet_until = min(start, settled)
                break
            phrases += _music(frames, origin, done, start)
            change = curve[max((done + start) // 2 // TICK - 1, 0) : start // TICK + 2, 0].max()
            before, after = energy[max(start - MARGIN, 0) : start], energy[end : end + MARGIN]
            margins = _margin(before[::-1]), _margin(after)
            phrases.append(Phrase(origin + start, frames[start:end], False, float(change), margins))
            done = end
        if final or quiet_until - done > LONGEST:
            phrases += _music(frames, origin, done, quiet_until)
            done = quiet_until
        self._done = origin + done
        return phrases


def _margin(pause: Floats) -> int:
    """How far into the pause the quietest frame lies: past a word's last sound, and not in a breath."""
    talk = pause == TALKING
    energy = pause[: talk.argmax() if talk.any() else None]
    if len(energy) < 3:
        return len(energy) // 2
    around = (energy[:-2] + energy[1:-1] + energy[2:]) / 3
    return 1 + int((around + STRAY * np.abs(np.arange(len(around)) - ROOM)).argmin())


def _peaks(curve: Floats) -> list[int]:
    unlike = curve[:, 1] + curve[:, 0] / BIC_SCALE
    highest = running_max(np.pad(unlike, PEAK_REACH), PEAK_REACH)
    peaks: list[int] = (np.flatnonzero((unlike == highest) & (unlike > UNLIKE)) * TICK).tolist()
    return peaks


def _split(talk: Floats, start: int, end: int, peaks: list[int]) -> Iterator[tuple[int, int]]:
    """Also cuts a run of talk at peaks of change, since edited news often changes voice with no pause."""
    inside = [peak for peak in peaks if start + 2 * SNAP < peak < end - 2 * SNAP]
    cuts = [peak - SNAP + int(talk[peak - SNAP : peak + SNAP].argmin()) for peak in inside]
    for first, last in pairwise([start, *cuts, end]):
        while last - first > LONGEST:
            earliest = first + LONGEST // 2
            cut = earliest + int(talk[earliest : first + LONGEST - FRAME_RATE].argmin())
            yield first, cut
            first = cut
        yield first, last


def _music(frames: Floats, origin: int, start: int, end: int) -> list[Phrase]:
    if end - start < SHORTEST_MUSIC:
        return []
    gap = frames[start:end]
    playing = runs((gap[:, MUSIC] > 0.5) & (gap[:, ENERGY] > AUDIBLE), SHORTEST_MUSIC)
    return [
        Phrase(origin + start + a, gap[a:b], is_music=True) for a, b in playing if b - a >= SHORTEST_MUSIC
    ]


class RingBuffer:
    def __init__(self, rows: int, columns: int) -> None:
        self._rows = np.zeros((rows, columns), np.float32)
        self.end = 0

    def extend(self, rows: Floats) -> None:
        self._rows[np.arange(self.end, self.end + len(rows)) % len(self._rows)] = rows
        self.end += len(rows)

    def read(self, start: int, end: int) -> Floats:
        """A copy of the rows from `start` up to `end`."""
        if not self.end - len(self._rows) <= start <= end <= self.end:
            raise IndexError(f"rows {start} to {end} are not held")
        return self._rows.take(np.arange(start, end), axis=0, mode="wrap")
