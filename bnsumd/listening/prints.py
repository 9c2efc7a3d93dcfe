"""Comparing voiceprints. A print is the network's voice output summed over seconds of talk."""

import numpy as np

from bnsumd.listening.features import Floats

NOISE = 0.22  # how far one second of talk strays from its voice, as a cosine distance
CLOSEST = 0.03  # how far even long turns of one voice lie apart


def unit(prints: Floats) -> Floats:
    scaled: Floats = prints / (np.sqrt(np.vecdot(prints, prints))[..., None] + 1e-9)
    return scaled


def strangeness(cosine: Floats, seconds: Floats | float, other_seconds: Floats | float) -> Floats:
    """The log of how much further apart two prints lie than those of one voice would, given their lengths."""
    expected = CLOSEST + NOISE / (seconds + 0.3) + NOISE / (other_seconds + 0.3)
    ratio: Floats = np.log((1.01 - cosine) / expected)
    return ratio
