"""Gathers a decoder's many small frames into a few long stretches of mono audio."""

import math

import av
import numpy as np
from av.audio.frame import AudioFrame

from bnsumd.audio.mono import Downmix, Samples

Piece = tuple[Samples, int]  # mono, and its rate


class Gatherer:
    """Gives a piece for every `seconds` of frames, and wherever their rate or channels change."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._seconds = seconds
        self._fifo = av.AudioFifo()
        self._downmix = Downmix()

    def push(self, frame: AudioFrame) -> list[Piece]:
        frame.pts = None  # or the queue insists that timestamps are continuous
        try:
            self._fifo.write(frame)
        except ValueError:  # cheaper than comparing the layout of every frame
            pieces, self._fifo = self.finish(), av.AudioFifo()
            self._fifo.write(frame)
            return pieces
        return self.finish() if self._fifo.samples >= self._seconds * frame.sample_rate else []

    def finish(self) -> list[Piece]:
        if (frame := self._fifo.read()) is None:
            return []
        channels = frame.to_ndarray()
        if channels.dtype == np.uint8:
            channels = (channels ^ 0x80).view(np.int8)
        if not frame.format.is_planar:
            channels = channels.reshape(frame.samples, -1).T
        return [(self._downmix.push(channels, frame.sample_rate), frame.sample_rate)]
