"""From shared keys to the few places where two recordings are worth comparing."""

from typing import NamedTuple

import numpy as np

from bnsumd.listening.features import FRAME_RATE
from bnsumd.listening.repeats.fingerprint import CELL, KEY_BITS, KEY_MASK, Fingerprint, Words

NEAR = 4 * FRAME_RATE


class Seed(NamedTuple):
    frame: int
    shift: int  # frames to add, to reach the same sound in the other recording


class Lookup:
    """The keys of a new recording, to hold against those of each stored one."""

    def __init__(self, fingerprint: Fingerprint) -> None:
        frames = fingerprint.frames
        # The index keeps the safest key of each cell, which a copy's shakier half hardly ever holds.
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

    def seeds(self, stored: Words) -> list[Seed]:
        """Where two keys, close in time, agree on the shift. One alone is mostly chance."""
        cells = np.flatnonzero(self._present[stored & KEY_MASK])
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
            lanes = (shifts + parity) // 2
            order = np.lexsort((there, lanes))
            gaps = np.diff(there[order])
            paired = order[1:][(np.diff(lanes[order]) == 0) & (gaps >= CELL // 2) & (gaps <= NEAR)]
            found.update(map(Seed, here[paired].tolist(), shifts[paired].tolist()))
        return sorted(found)
