"""Where the speaker may have changed: ΔBIC between the two seconds before and after each tick."""

import numpy as np

from bnsumd.listening.bic import SlidingWindows, delta_bic, moments
from bnsumd.listening.features import Floats
from bnsumd.listening.frames import CEPSTRA, COLUMNS, TALK, TICK, VOICE

WIDTH = 12  # ticks
ORDERS = 12  # two seconds are too few frames for a covariance of all the cepstra
PENALTY_WEIGHT = 1.2
LEAST_TALK = 25  # frames on either side, below which there is nothing to compare


class ChangeCurve:
    """Gives for each tick, WIDTH ticks late: ΔBIC of the cepstra, and the distance between voiceprints."""

    def __init__(self) -> None:
        self._cepstra, self._prints = SlidingWindows(WIDTH), SlidingWindows(WIDTH)

    def push(self, table: Floats) -> Floats:
        ticks = table.reshape(-1, TICK, COLUMNS)
        talk = (ticks[..., TALK] > 0.5).astype(np.float32)
        before, after = self._cepstra.push(moments(ticks[..., CEPSTRA][..., :ORDERS], talk))
        old, new = self._prints.push((talk[:, None] @ ticks[..., VOICE])[:, 0].astype(np.float64))
        enough = np.minimum(before[:, 0, 0], after[:, 0, 0]) >= LEAST_TALK
        old, new = old[enough], new[enough]
        curve = np.zeros((len(enough), 2), np.float32)
        curve[enough, 0] = delta_bic(before[enough], after[enough], PENALTY_WEIGHT)
        curve[enough, 1] = 1 - np.vecdot(old, new) / np.sqrt(np.vecdot(old, old) * np.vecdot(new, new))
        return curve

    def finish(self) -> Floats:
        return self.push(np.zeros((WIDTH * TICK, COLUMNS), np.float32))
