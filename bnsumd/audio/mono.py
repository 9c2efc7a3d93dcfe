"""One mono signal at one rate, from audio with any channels at any rate."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from bnsumd.span import RATE

Samples = NDArray[np.float32]
Channels = list[NDArray[Any]] | NDArray[Any]

POLARITY_MEMORY = 1.0  # seconds
POLARITY_STRIDE = 127  # a sample of the samples is evidence enough
POLARITY_CEILING = 0.03  # a louder one counts no more, or a burst of damage would outvote many seconds
INVERTED, UPRIGHT = -0.7, 0.3  # correlations; between the two, a channel stays as it was


class Downmix:
    """The mean of the channels, turning over any that is wired in reverse and would cancel the others."""

    def __init__(self) -> None:
        self._products = np.zeros((0, 0))
        self._signs = np.ones(0, np.float32)

    def push(self, channels: Channels, rate: int) -> Samples:
        """Each channel is floats, or signed integers at their full scale."""
        kind = channels[0].dtype
        unit = 2.0 ** (1 - 8 * kind.itemsize) if kind.kind == "i" else 1.0
        if isinstance(channels, np.ndarray) and kind.kind == "i":  # twice as fast while they are interleaved
            channels = channels.astype(np.float32)
        first, *others = rows = list(channels)
        scale = unit / len(rows)
        with np.errstate(invalid="ignore", over="ignore"):
            signs = self._polarity(rows, rate, POLARITY_CEILING / unit) if others else [1]
            mono = first
            for sign, other in zip(signs[1:], others, strict=True):
                mono = (np.add if sign == signs[0] else np.subtract)(mono, other, dtype=np.float32)
            mono = np.multiply(mono, scale * signs[0], out=mono if others else None, dtype=np.float32)
            if not math.isfinite(mono @ mono):  # one damaged float would poison every running sum
                mono = np.nan_to_num(mono).clip(-1, 1)
        return np.asarray(mono)

    def _polarity(self, channels: Sequence[NDArray[Any]], rate: int, ceiling: float) -> Samples:
        count, length = len(channels), len(channels[0])
        if count != len(self._signs):
            self._products, self._signs = np.zeros((count, count)), np.ones(count, np.float32)
        few = np.array([channel[::POLARITY_STRIDE] for channel in channels], np.float64)
        few /= np.maximum(np.abs(few).max(0), ceiling)
        if not math.isfinite((products := few @ few.T).trace()):
            return self._signs
        self._products *= math.exp(-length / rate / POLARITY_MEMORY)
        self._products += products
        if self._products.min() >= 0 and self._signs.min() > 0:  # as usual, no channel opposes another
            return self._signs
        power = self._products.diagonal()
        loudest = power.argmax()
        correlation = self._products[loudest] / (np.sqrt(power * power[loudest]) + 1e-20)
        sign = self._signs[loudest]
        self._signs[correlation < INVERTED] = -sign
        self._signs[correlation > UPRIGHT] = sign
        return self._signs


class Resampler:
    """Brings mono audio to one rate without shifting it in time. The incoming rate may change."""

    def __init__(self, rate: int = RATE, quality: str = "MQ") -> None:
        self._rate, self._quality = rate, quality
        self._from = rate
        self._stream: soxr.ResampleStream | None = None

    def push(self, mono: Samples, rate: int) -> Samples:
        if rate != self._from:
            rest = self.finish()
            self._from = rate
            if rate != self._rate:
                self._stream = soxr.ResampleStream(rate, self._rate, 1, "float32", self._quality)
            return np.concatenate([rest, self.push(mono, rate)])
        return mono if self._stream is None else np.asarray(self._stream.resample_chunk(mono))

    def finish(self) -> Samples:
        """The few samples that the filter still holds."""
        rest = np.zeros(0, np.float32)
        stream, self._stream, self._from = self._stream, None, self._rate
        return rest if stream is None else np.asarray(stream.resample_chunk(rest, last=True))
