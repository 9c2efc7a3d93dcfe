"""Pitch from the spectrum that the features need anyway, by matching combs of harmonics (as SWIPE' does)."""

import numpy as np

from bnsumd.listening.features import WINDOW, Floats
from bnsumd.span import RATE

PITCH_BINS = 64  # up to 1,600 Hz
CANDIDATES = np.geomspace(65, 420, 112, dtype=np.float32)
VOICED = 0.2


def _combs() -> Floats:
    hertz = np.arange(PITCH_BINS)[:, None] * RATE / WINDOW
    harmonic = hertz / CANDIDATES
    combs = np.zeros_like(harmonic)
    # With teeth at prime harmonics only, half the true pitch matches a single tooth.
    for order in (1, 2, 3, 5, 7, 11, 13, 17, 19, 23):
        distance = np.abs(harmonic - order)
        combs += np.cos(2 * np.pi * harmonic) * np.select([distance < 0.25, distance < 0.75], [1, 0.5])
    combs /= np.sqrt(hertz + 1)
    scaled: Floats = (combs / np.linalg.norm(combs.clip(0), axis=0)).astype(np.float32)
    return scaled


_COMBS = _combs()


def pitch(power: Floats) -> Floats:
    """Hertz for each row of the lowest PITCH_BINS powers; 0 where the frame is not voiced."""
    loudness = np.sqrt(np.sqrt(power))
    match = loudness @ _COMBS
    best = match.argmax(1)
    voiced = match[np.arange(len(best)), best] > VOICED * np.linalg.norm(loudness, axis=1)
    hertz: Floats = CANDIDATES[best] * voiced
    return hertz
