"""The stretches that a new recording shares with stored ones."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bnsumd.listening.features import FRAME_RATE, HOP
from bnsumd.listening.repeats.comparison import Comparison, loud_level
from bnsumd.listening.repeats.fingerprint import LAG, Fingerprint, Words
from bnsumd.listening.repeats.lookup import Lookup, Seed
from bnsumd.span import Span

# A jingle is in every bulletin. Past this many copies, only one a day is recorded.
ENOUGH_COPIES = 32
DAY = 24 * 3600
BURST = 3 * FRAME_RATE  # of interference
DRIFT = FRAME_RATE // 2  # between the clocks of two sound cards, over a whole programme

Run = tuple[int, int, int]  # start, end and shift, in frames


@dataclass(frozen=True)
class Stored:
    """A recording in the index. Few are ever compared, so its frames are read on demand."""

    id: int
    aired_at: float
    keys: Words
    frames: Callable[[], NDArray[np.void]]


@dataclass(frozen=True)
class Match:
    span: Span
    other: int
    shift: int


def find_matches(fingerprint: Fingerprint, index: Iterable[Stored]) -> list[Match]:
    """`index` runs from the newest recording to the oldest."""
    levels = fingerprint.frames["level"]
    lookup, loud = Lookup(fingerprint), loud_level(levels)
    copies, oldest = np.zeros(len(levels), np.int32), np.full(len(levels), np.inf)
    matches = []
    for stored in index:
        seeds = [
            seed
            for seed in lookup.seeds(stored.keys)
            if copies[seed.frame] < ENOUGH_COPIES or stored.aired_at <= oldest[seed.frame] - DAY
        ]
        if not seeds:
            continue
        for start, end, shift in _joined(_runs(Comparison(fingerprint, loud, stored.frames()), seeds)):
            # A frame also hears a little of what lies either side, so a copy's very edges never match.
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
