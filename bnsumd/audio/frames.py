"""Reads MP3 and AAC that come without a container, as nearly every podcast and station does.

FFmpeg hands over one frame of 26 ms at a time, and passes on frames that are cut short. A header gives its
frame's size, so runs of whole frames can be measured here, then decoded in one call or skipped.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple, cast

import av
import numpy as np
from av.audio.codeccontext import AudioCodecContext
from av.audio.frame import AudioFrame

from bnsumd.audio.formats import Bytes, Framing, find_start
from bnsumd.audio.mono import Channels, Downmix, Samples

Block = tuple[Samples, int]  # mono, and its rate

WINDOW = 1 << 16  # bytes read at a time
WARM_UP = 0.3  # seconds, to refill the bit reservoir, on which a frame may draw
MOST_PADDING, PADDING_BYTES = 0.2, 4096  # that an encoder adds at the end, in seconds and with a tag
DECODER_DELAY = 529  # samples
WILD, WILD_REACH = 4.0, 2048  # no sound is 12 dB over full scale: the frames around such a sample are damaged
TAG = re.compile(rb"ID3|TAG|APETAGEX|LYRICS|\Z")

_TYPES = {"u8": "u1", "s16": "i2", "s32": "i4", "s64": "i8", "flt": "f4", "dbl": "f8"}


class FrameBuffer:
    """Gathers a decoder's many small frames into a block, or several if their rate or channels change."""

    def __init__(self, lossy: bool) -> None:
        self._lossy = lossy
        self._fifo = av.AudioFifo()
        self._downmix = Downmix()
        self._blocks: list[Block] = []

    def extend(self, frames: Iterable[AudioFrame]) -> None:
        for frame in frames:
            frame.pts = None  # or the queue insists that timestamps are continuous
            try:
                self._fifo.write(frame)
            except ValueError:  # cheaper than comparing the layout of every frame
                self._mix()
                self._fifo = av.AudioFifo()
                self._fifo.write(frame)

    def add_silence(self, samples: int, rate: int) -> None:
        self._mix()
        self._blocks.append((np.zeros(samples, np.float32), rate))

    def take(self) -> list[Block]:
        self._mix()
        blocks, self._blocks = self._blocks, []
        return blocks

    def _mix(self) -> None:
        if (frame := self._fifo.read()) is None:
            return
        mono = self._downmix.push(_channels(frame), frame.sample_rate)
        if self._lossy and max(mono.max(), -mono.min()) > WILD:
            for stretch in np.unique(np.flatnonzero(np.abs(mono) > WILD) // WILD_REACH) * WILD_REACH:
                mono[max(stretch - WILD_REACH, 0) : stretch + 2 * WILD_REACH] = 0
        self._blocks.append((mono, frame.sample_rate))


class Run(NamedTuple):
    """Whole frames that follow one another."""

    codec: AudioCodecContext
    framing: Framing
    data: bytes
    edges: list[int]


class FrameReader:
    """Counts time in frames, so a damaged frame is silence and skipping agrees with decoding."""

    def __init__(self, data: Bytes, offset: int, framing: Framing) -> None:
        self.ended = False
        self.resume = offset  # where the next frame is; once ended, where to look for more sound
        self._data, self._framing, self._codec = data, framing, _decoder(framing)
        self._buffer = FrameBuffer(lossy=True)
        self._time = self._stated = 0.0
        self._read_gapless_header()

    @property
    def position(self) -> float:
        return max(self._time, 0.0)

    def read(self, seconds: float) -> list[Block]:
        """The next `seconds` or a little more; less at the end, and then nothing."""
        early, until = -self._time, self.position + seconds
        while self._time < until and (run := self._next(until - self._time + 0.15)):
            frames, count = decode_run(run.codec, run.data), len(run.edges) - 1
            if len(frames) == count:
                self._buffer.extend(frames)
            else:
                self._salvage(run)
        blocks, late = self._buffer.take(), self._time - self._stated
        if blocks and early > 0:
            blocks[0] = blocks[0][0][round(early * blocks[0][1]) :], blocks[0][1]
        if blocks and self._stated and 0 < late < MOST_PADDING and self._is_near_end():
            blocks[-1] = blocks[-1][0][: -round(late * blocks[-1][1]) or None], blocks[-1][1]
        return blocks

    def skip_to(self, position: float) -> None:
        """Stops within a frame before `position`, or at the end, ready to read on."""
        for until, decoding in (
            (min(position, WARM_UP), True),
            (position - WARM_UP, False),
            (position, True),
        ):
            while run := self._next(until - self._time):
                if decoding:  # the first frames too, since they may hold the only list of the channels
                    decode_run(run.codec, run.data)

    def close(self) -> None:
        self.ended = True

    def _next(self, seconds: float) -> Run | None:
        """Passes `seconds` at most."""
        while not self.ended and (most := int(seconds * self._framing.rate / self._framing.samples)) > 0:
            data = self._data.read(self.resume, WINDOW, least=1)
            if len(edges := self._framing.edges(data, most)) > 1:
                run: Run | None = Run(self._codec, self._framing, data[: edges[-1]], edges)
                self.resume += edges[-1]
            else:
                run = self._lone_frame()
            if run:
                self._time += (len(run.edges) - 1) * run.framing.samples / run.framing.rate
                return run
        return None

    def _lone_frame(self) -> Run | None:
        """A frame is whole if something begins where it ends. One that was spliced would play as noise."""
        data, framing = self._data, self._framing
        size = framing.size_at(data, self.resume)
        run, end = Run(self._codec, framing, data.read(self.resume, size), [0, size]), self.resume + size
        if framing.size_at(data, end):
            self.resume = end
            return run
        is_last = len(run.data) == size > 0 and TAG.match(data.read(end, 8))
        start = find_start(data, end if is_last else self.resume + 1)
        self.resume = start.offset if start else self.resume + data.most_junk
        if not (start and isinstance(start.format, Framing)):
            self.ended = True
        elif start.format is not framing:
            self._framing, self._codec = start.format, _decoder(start.format)
        if is_last or (size and self.resume == end):
            return run
        run.codec.flush_buffers()
        return None

    def _salvage(self, run: Run) -> None:
        for start, end in pairwise(run.edges):
            if len(frames := decode_run(run.codec, run.data[start:end])) == 1:
                self._buffer.extend(frames)
            else:
                self._buffer.add_silence(run.framing.samples, run.framing.rate)

    def _read_gapless_header(self) -> None:
        """An MP3's first frame may hold no sound, but its length and what the encoder added at either end."""
        framing = self._framing
        frame = self._data.read(self.resume, framing.size_at(self._data, self.resume))
        if framing.container == "aac" or not (
            header := re.search(rb"(Xing|Info)\0\0\0[\0-\x0f]", frame[:46])
        ):
            return
        self.resume += len(frame)
        flags, fields = header[0][-1], frame[header.end() :]
        lame = fields[sum(size for bit, size in enumerate((4, 4, 100, 4)) if flags >> bit & 1) :]
        if lame.startswith((b"LAME", b"Lavf", b"Lavc")):
            delay, padding = divmod(int.from_bytes(lame[21:24]), 1 << 12)
            length = int.from_bytes(fields[:4]) * framing.samples - delay - padding
            self._time = -(delay + DECODER_DELAY) / framing.rate
            self._stated = (flags & 1) * length / framing.rate

    def _is_near_end(self) -> bool:
        """A header may lie, or adverts may have been added since it was written."""
        return self._data.size is not None and self._data.size - self.resume < PADDING_BYTES


def _decoder(framing: Framing) -> AudioCodecContext:
    name = {"mp3": "mp3float", "aac": "aac"}[framing.container]
    return cast(AudioCodecContext, av.CodecContext.create(name, "r"))


def decode_run(codec: AudioCodecContext, data: bytes) -> list[AudioFrame]:
    try:
        return codec.decode(av.Packet(data))
    except av.FFmpegError:
        return []


def _channels(frame: AudioFrame) -> Channels:
    """Views of the frame's own memory, as a copy would cost as much as the mixing."""
    kind, count = _TYPES[frame.format.packed.name], frame.layout.nb_channels
    if frame.format.is_planar and count >= 8:  # PyAV miscounts that many planes
        (frame,) = av.AudioResampler(frame.format.packed).resample(frame)
    planes: tuple[Any, ...] = frame.planes
    channels: Channels
    if frame.format.is_planar:
        channels = [np.frombuffer(plane, kind, frame.samples) for plane in planes]
    else:
        channels = np.frombuffer(planes[0], kind, frame.samples * count).reshape(-1, count).T
    return (np.asarray(channels) ^ 0x80).view(np.int8) if kind == "u1" else channels
