"""Shortens the frames that Whisper's encoder gives, since its decoder reads all of them for every token.

Neighbouring frames are much alike, so their mean serves as well as they do. The exception is a few frames
that are unlike any sound: the sinks, in which the decoder's attention rests when it needs nothing.
Words are misheard if those are blurred or left out.
"""

import math

import numpy as np
from numpy.typing import NDArray

Frames = NDArray[np.float32]

SINKS = 0.04  # their share of the encoder's frames


def condensed(frames: Frames, length: int, stride: int) -> tuple[Frames, NDArray[np.intp]]:
    """`length` frames in order of time, and where each starts among the given ones.

    The sinks get room enough to be kept whole if there are `stride` given frames for each new one.
    A clip that is too short for that is stretched evenly, so that a batch needs no padding.
    """
    norms = np.linalg.norm(frames, axis=1)
    by_likeness = np.argsort(frames @ frames.mean(0) / norms)
    room = math.ceil(SINKS * stride * length)
    sinks, sounds = map(np.sort, np.split(by_likeness, [min(room, math.ceil(SINKS * len(frames)))]))
    sinks = sinks[np.arange(room) * len(sinks) // room]
    parts, weights = _shares(len(sounds), length - room)
    firsts = sounds[parts[:, 0]]
    blends = (weights[:, None] @ frames[sounds[parts]])[:, 0]
    # A mean is shorter than its parts, and the decoder would pay it less attention.
    blends *= (norms[firsts] / np.linalg.norm(blends, axis=1))[:, None]
    starts = np.r_[firsts, sinks]
    order = np.argsort(starts, kind="stable")
    return np.vstack([blends, frames[sinks]])[order], starts[order]


def _shares(count: int, length: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Divides `count` frames into `length` equal stretches: the frames of each, and how much of them."""
    edges = np.linspace(0, count, length + 1)[:, None]
    parts = edges[:-1].astype(np.intp) + np.arange(math.ceil(count / length) + 1)
    overlaps = np.minimum(edges[1:], parts + 1) - np.maximum(edges[:-1], parts)
    return np.minimum(parts, count - 1), np.maximum(overlaps, 0).astype(np.float32)
