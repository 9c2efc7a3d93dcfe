"""Frame by frame, how far two recordings are the same sound."""

import numpy as np
from numpy.typing import NDArray

from bnsumd.listening.features import FRAME_RATE
from bnsumd.listening.repeats.fingerprint import BITS, STRIDE, Fingerprint
from bnsumd.listening.repeats.lookup import Seed

Scores = NDArray[np.float64]

STEPS = FRAME_RATE // STRIDE  # in a second
# Of the sure bits, a copy gets about 3% wrong; new words over the same music, 25% or more.
TOLERATED = 0.12
LEAST_GAIN = 0.09 * STEPS  # a second of a loud, clean copy
GREATEST_LOSS = 0.25 * STEPS  # most of a second of something else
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
        """Above zero where the sound agrees. Beyond either recording, nothing does."""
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
