"""Finds the stretches that a new recording shares with stored ones: shared keys, then frame by frame."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bnsumd.diarization.features import FRAME_RATE, HOP
from bnsumd.repeats.fingerprint import BITS, CELL, KEY_BITS, KEY_MASK, LAG, STRIDE, Fingerprint, Keys
from bnsumd.span import Span

NEAR = 4 * FRAME_RATE


class Seed(NamedTuple):
    frame: int
    shift: int  # frames to add, to reach the same sound in the other recording


class KeyTable:
    """The keys of a new recording, sorted so that those of each stored one can be looked up."""

    def __init__(self, fingerprint: Fingerprint) -> None:
        frames = fingerprint.frames
        # The index keeps only each cell's safest key, so the less safe frames would seldom match.
        margins = frames["margin"].astype(np.float32)
        safe = np.flatnonzero(margins > np.median(margins)) if len(frames) else np.zeros(0, np.intp)
        keys = frames["bits"][safe] & KEY_MASK
        first, second = (np.uint32(1) << frames["shaky"][safe]).T
        variants = np.concatenate([keys, keys ^ first, keys ^ second, keys ^ first ^ second])
        order = np.argsort(variants)
        self._keys, self._frames = variants[order], np.tile(safe.astype(np.int32), 4)[order]
        self._present = np.zeros(1 << KEY_BITS, np.bool_)
        self._present[variants] = True
        self._present[0] = False

    def seeds(self, stored: Keys) -> list[Seed]:
        """The places where two keys, close in time, agree on the shift. A single match is mostly chance."""
        (cells,) = self._present[stored & KEY_MASK].nonzero()
        if len(cells) < 2:
            return []
        keys = stored[cells] & KEY_MASK
        first = np.searchsorted(self._keys, keys)
        # A tone or a short loop has the same key everywhere, and must not cost the square of its length.
        counts = np.minimum(np.searchsorted(self._keys, keys, "right") - first, 32)
        ranks = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        here = self._frames[np.repeat(first, counts) + ranks]
        there = np.repeat(cells * CELL + (stored[cells] >> KEY_BITS), counts)
        shifts = there - here
        found: set[Seed] = set()
        for parity in (0, 1):  # neighbouring shifts are the same alignment
            bins = (shifts + parity) // 2
            order = np.lexsort((there, bins))
            gaps = np.diff(there[order])
            paired = order[1:][(np.diff(bins[order]) == 0) & (gaps >= CELL // 2) & (gaps <= NEAR)]
            found.update(map(Seed, here[paired].tolist(), shifts[paired].tolist()))
        return sorted(found)


Scores = NDArray[np.float64]

STEPS = FRAME_RATE // STRIDE  # in a second
# Of the sure bits, a copy gets about 3% wrong; new words over the same music, 25% or more.
TOLERATED = 0.12
LEAST_GAIN = 0.09 * STEPS  # the least total score of a match: that of one second of a loud, clean copy
GREATEST_LOSS = 0.25 * STEPS  # the fall in score that ends a match: that of most of a second of other sound
SILENT = -75  # dB


def loud_level(levels: NDArray[np.int8]) -> float:
    audible = levels[levels > SILENT]
    return float(np.percentile(audible, 75)) if len(audible) else 0.0


class Comparison:
    """A new recording beside a stored one. A step is a frame of the stored one.

    A step counts as much as the louder side is loud. So a voice outweighs the music in its pauses, and
    silence neither makes nor breaks a match.
    """

    def __init__(self, new: Fingerprint, loud: float, stored: NDArray[np.void]) -> None:
        self._new, self._loud = new.frames, loud
        self._stored, self._stored_loud = stored, loud_level(stored["level"])

    def grow(self, seed: Seed) -> tuple[int, int, int] | None:
        """The start and end, in frames of the new recording, and the exact shift of the copy at a seed."""
        at = min((seed.frame + seed.shift) // STRIDE, len(self._stored))
        shift = self._align(at, seed.shift)
        (before, gain_before), (after, gain_after) = self._reach(shift, at, -1), self._reach(shift, at, 1)
        if gain_before + gain_after < LEAST_GAIN:
            return None
        return (at - before) * STRIDE - shift, (at + after) * STRIDE - shift, shift

    def _align(self, at: int, shift: int) -> int:
        """A key lasts a few frames, so a seed's shift may be out by as many."""
        steps = np.arange(max(0, at - STEPS), min(len(self._stored), at + STEPS))
        shifts = shift + np.arange(-4, 5)
        new = self._new["bits"][np.clip(steps * STRIDE - shifts[:, None], 0, len(self._new) - 1)]
        return int(shifts[np.bitwise_count(new ^ self._stored["bits"][steps]).sum(axis=1).argmin()])

    def _reach(self, shift: int, at: int, direction: int) -> tuple[int, float]:
        """How many steps to go for the best total, giving up once it has fallen far behind its best."""
        steps = 4 * STEPS
        while True:
            first = at if direction > 0 else at - steps
            scores = self._scores(shift, first, first + steps)[::direction]
            totals = np.concatenate([[0], np.cumsum(scores)])
            lost = np.flatnonzero(np.maximum.accumulate(totals) - totals > GREATEST_LOSS)
            if len(lost):
                best = int(totals[: lost[0]].argmax())
                return best, float(totals[best])
            steps *= 4

    def _scores(self, shift: int, start: int, end: int) -> Scores:
        """A score for each step, above zero where the sound agrees.

        Steps outside either recording score below.
        """
        scores = np.full(end - start, -0.5)
        first = max(start, 0, -(-shift // STRIDE))
        last = min(end, len(self._stored), -(-(len(self._new) + shift) // STRIDE))
        if first < last:
            stored = self._stored[first:last]
            new = self._new[first * STRIDE - shift :: STRIDE][: last - first]
            wrong = np.bitwise_count((new["bits"] ^ stored["bits"]) & new["sure"]) / (BITS / 2)
            louder = np.maximum(new["level"] - self._loud, stored["level"] - self._stored_loud)
            scores[first - start : last - start] = (TOLERATED - wrong) * 10 ** (np.minimum(louder, 0) / 20)
        return scores


# A jingle is in every bulletin. Past this many copies, only one a day is recorded.
ENOUGH_COPIES = 32
DAY = 24 * 3600
BURST = 3 * FRAME_RATE  # the longest interference that a match bridges
DRIFT = FRAME_RATE // 2  # how far the clocks of two sound cards may drift apart over a programme

Run = tuple[int, int, int]  # start, end and shift, in frames


@dataclass(frozen=True)
class IndexEntry:
    """A recording in the index. Few are ever compared, so its frames are read on demand."""

    id: int
    aired_at: float
    keys: Keys
    frames: Callable[[], NDArray[np.void]]


@dataclass(frozen=True)
class Match:
    span: Span
    other: int
    shift: int


def find_matches(fingerprint: Fingerprint, index: Iterable[IndexEntry]) -> list[Match]:
    """`index` runs from the newest recording to the oldest."""
    levels = fingerprint.frames["level"]
    table, loud = KeyTable(fingerprint), loud_level(levels)
    copies, oldest = np.zeros(len(levels), np.int32), np.full(len(levels), np.inf)
    matches = []
    for stored in index:
        seeds = [
            seed
            for seed in table.seeds(stored.keys)
            if copies[seed.frame] < ENOUGH_COPIES or stored.aired_at <= oldest[seed.frame] - DAY
        ]
        if not seeds:
            continue
        for start, end, shift in _joined(_runs(Comparison(fingerprint, loud, stored.frames()), seeds)):
            # A copy's edges are added back. They never match, as a frame also covers nearby sound.
            start, end = max(0, start - LAG // 2), min(len(levels), end + LAG // 2)
            matches.append(Match(Span(start * HOP, end * HOP), stored.id, shift * HOP))
            copies[start:end] += 1
            oldest[start:end] = stored.aired_at
    return matches


def _runs(comparison: Comparison, seeds: list[Seed]) -> list[Run]:
    runs: list[Run] = []
    current: list[Run] = []
    for seed in seeds:
        current = [run for run in current if run[1] + LAG > seed.frame]
        # Music that loops matches itself at many shifts; a few of them say enough.
        if len(current) >= 4 or any(abs(shift - seed.shift) <= DRIFT for _, _, shift in current):
            continue
        if run := comparison.grow(seed):
            runs.append(run)
            current.append(run)
    return runs


def _joined(runs: list[Run]) -> list[Run]:
    """One run for each copy, across a drift of the clock or a burst of interference."""
    joined: list[Run] = []
    for start, end, shift in sorted(runs):
        for i, (first, last, earlier_shift) in enumerate(joined):
            gap = start - last
            if abs(shift - earlier_shift) <= DRIFT and gap <= min(BURST, (end - first) // 8):
                joined[i] = (first, max(last, end), earlier_shift)
                break
        else:
            joined.append((start, end, shift))
    return joined
