"""Gathers a decoder's many small frames into a few long stretches of mono audio."""

from collections.abc import Iterator

import av
import numpy as np
from av.audio.frame import AudioFrame

from bnsumd.audio.mono import Downmix, Samples


class Gatherer:
    """Yields `(mono, rate)` for every `seconds` of frames, and wherever their rate or channels change."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._fifo = av.AudioFifo()
        self._downmix = Downmix()

    def push(self, frame: AudioFrame) -> Iterator[tuple[Samples, int]]:
        frame.pts = None  # or the queue insists that timestamps are continuous
        try:
            self._fifo.write(frame)
        except ValueError:  # cheaper than comparing the layout of every frame
            yield from self.finish()
            self._fifo.write(frame)
        if self._fifo.samples >= self._seconds * frame.sample_rate:
            yield from self.finish()

    def finish(self) -> Iterator[tuple[Samples, int]]:
        frame, self._fifo = self._fifo.read(), av.AudioFifo()
        if frame is None:
            return
        channels = frame.to_ndarray()
        if channels.dtype == np.uint8:
            channels = (channels ^ 0x80).view(np.int8)
        if not frame.format.is_planar:
            channels = channels.reshape(frame.samples, -1).T
        yield self._downmix.push(channels, frame.sample_rate), frame.sample_rate
