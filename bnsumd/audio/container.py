"""Reads one container through FFmpeg, packet by packet, decoding its sound track or only counting it.

Time is the count of decoded samples, never a header's word or a timestamp: both are wrong in joined and
variable-rate files. A damaged packet counts as silence of the usual length, so skipping agrees with decoding.
"""

import math
import os
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import IO, Any, cast

import av
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Discard, Disposition

from bnsumd.audio.damage import in_step
from bnsumd.audio.formats import SIGNATURES, Bytes, Start, find_start
from bnsumd.audio.frames import Block, FrameBuffer, decode_run

Packet = Any  # PyAV's own annotations of it change between releases

FORMATS = ",".join([*SIGNATURES, "loas", "ac3", "eac3"])  # FFmpeg recognises the last three itself
READ_SIZE = 1 << 17
# Each packet costs a trip through Python, so they are large, and one is enough to probe the codec.
WAV_OPTIONS = {"max_size": str(READ_SIZE), "max_probe_packets": "1"}
BRIEF_PROBE = {"formatprobesize": "262144", "analyzeduration": "500000"}
# Icecast chains Ogg streams, and FFmpeg would read on into the next with the old one's settings.
OGG_FIRST_PAGE, OGG_LATER_PAGE = b"OggS\0\x02", b"OggS\0\0"
# Bytes without a packet of the track, after which something else may have begun.
PATIENCE, PATIENCE_WITH_PICTURES = 2 * READ_SIZE, 32_000_000
SIDE_TRACK = Disposition.visual_impaired | Disposition.hearing_impaired | Disposition.comment

WARM_UP = 12  # packets, enough to refill an MP3 decoder's bit reservoir at any usual bit rate
LONG_PACKET = 0.15  # seconds; none of unknown length should be longer
VORBIS_SLIP = 0.03  # seconds; a greater jump in timestamps is a lost page, which decoding does not count
DAMAGE_LIMIT = 100  # errors in a row from the container, after which the rest counts as cut off
STRANGERS = 8  # packets in a row that are of another codec, and so no accident
FIXED_FRAMES = ("mp3", "mp2", "aac", "ac3", "eac3")
EXACT_CONTAINERS = ("ogg", "flac", "wav", "w64", "aiff")  # their packets state their true length
# The bits of a frame's first three bytes that fix its length.
MPEG_HEADER, ADTS_HEADER = 0xFFFE0C, 0xFFF63C


class View:
    """One container's bytes as a file. It has no name: FFmpeg would trust its extension or protocol."""

    def __init__(self, data: Bytes, start: Start, whole: bool = False) -> None:
        """`whole` takes in all that follows, too."""
        self.start = self.offset = start.offset
        self.is_live = data.size is None
        self.end = data.size or sys.maxsize
        self.patience, self.unused = math.inf, 0  # in bytes, read since the last packet
        self._data = data
        head = data.read(start.offset, 1024)
        stated = int.from_bytes(head[4:8], "little")
        is_sized = start.format == "wav" and 0 < stated < 0x7FFF0000
        self.is_missized = is_sized and not self.is_live and self.end != start.offset + 8 + stated
        self._is_chained = start.format == "ogg" and not whole
        self._header_end = start.offset + max(head.find(OGG_LATER_PAGE), 1)  # each track has a first page
        self._seekable = not self.is_live and (whole or start.format not in ("ogg", "mpegts"))
        if start.format == "mov" and self._seekable:
            self.end = _mp4_end(data, start.offset) or self.end

    def read(self, size: int) -> bytes:
        if self.unused > self.patience:
            looked, self.unused = self.unused, 0
            if self.is_live or find_start(self._data, self.offset - looked, looked):
                self.end = self.offset
        if (size := min(size, self.end - self.offset)) <= 0:
            return b""
        spare = len(OGG_FIRST_PAGE) if self._is_chained else 0  # it may lie across two reads
        chunk = self._data.read(self.offset, size + spare, least=spare + 1)
        size = min(size, len(chunk) - spare if len(chunk) > spare else len(chunk))
        after_header = max(self._header_end - self.offset, 0)
        if self._is_chained and (at := chunk.find(OGG_FIRST_PAGE, after_header)) >= 0:
            self.end = self.offset + at
        chunk = chunk[: min(size, self.end - self.offset)]
        self.offset += len(chunk)
        self.unused += len(chunk)
        return chunk

    def seekable(self) -> bool:
        return self._seekable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.offset = max((self.start, self.offset, self.end)[whence] + offset, self.start)
        return self.tell()

    def tell(self) -> int:
        return self.offset - self.start


def open_container(view: View, name: str | None) -> InputContainer:
    options = {"protocol_whitelist": "none", "format_whitelist": name or FORMATS}
    if view.is_live or name == "mpegts":
        options |= BRIEF_PROBE
    elif name == "wav":
        options |= WAV_OPTIONS
    return av.open(
        cast(IO[bytes], view),
        "r",
        name,
        container_options=options,
        metadata_errors="ignore",
        buffer_size=READ_SIZE,
    )


class ContainerReader:
    def __init__(self, data: Bytes, start: Start, track: int, known: int | None) -> None:
        """Raises FFmpegError if it cannot be opened.

        `track` counts from the likeliest to be the main one, unless one has the id `known` from before.
        """
        self.position = 0.0  # seconds
        self.resume = start.offset + 1  # once ended, where to look for more sound
        self._data, self._view = data, View(data, start)
        name = start.format if isinstance(start.format, str) else None
        self._container = container = open_container(self._view, name)
        name = name or container.format.name
        self.tracks = sorted((each for each in container.streams.audio if each.codec_context), key=_rank)
        self.ended = not self.tracks
        if self.ended:
            return
        same = [each for each in self.tracks if each.id == known]
        self.track = stream = (same or self.tracks[track:] or self.tracks)[0]
        for other in container.streams:
            if other.index != stream.index:
                other.discard = Discard.all
        self._codec = stream.codec_context
        self._buffer = FrameBuffer(lossy=not self._codec.codec.lossless)
        self._last: AudioFrame | None = None
        codec = self._codec.codec.canonical_name
        self._fixed = codec in FIXED_FRAMES
        self._may_slip = self._view.is_missized and codec.startswith("pcm") and codec.endswith("le")
        self._indexed = name == "mov" and self._fixed and self._view.seekable()
        self._has_runs = self._indexed and codec == "aac" and bool(self._codec.extradata)
        if self._has_runs:  # a decoder of our own, since each seek empties the track's
            self._codec = av.CodecContext.create("aac", "r")
            self._codec.extradata = stream.codec_context.extradata
        # Damage can hide a header from FFmpeg's parser, and a packet must hold what it seems to hold.
        self._most_frames = 1 if self._fixed or codec == "flac" else None
        if codec == "flac":
            self._codec.options = {"err_detect": "crccheck+explode"}
        exact = name in EXACT_CONTAINERS and codec.startswith(("vorbis", "opus", "flac", "pcm"))
        self._tick = float(stream.time_base or 0) if exact else 0.0
        is_adts = codec == "aac" and not self._codec.extradata
        self._mask = MPEG_HEADER if codec in ("mp3", "mp2") else ADTS_HEADER if is_adts else 0
        if name != "mov":
            # A multiplex or padding spreads the packets out, which shows in how much it took to open.
            least = PATIENCE_WITH_PICTURES if container.streams.video else PATIENCE
            self._view.patience, self._view.unused = max(least, 8 * (self._view.unused - READ_SIZE)), 0
        self._packets = self._rest = self._demux(name, is_pcm=codec.startswith("pcm"))

    def read(self, seconds: float) -> list[Block]:
        """The next `seconds` or a little more; less at the end, and then nothing."""
        if self.ended:
            return []
        for packet in self._packets:
            if frames := self._decode(packet):
                if self._has_runs:
                    frames += self._run_after(packet, int(seconds / self._usual(packet)))
                self._buffer.extend(frames)
                seconds -= len(frames) * frames[0].samples / frames[0].sample_rate
            elif self._last and (lost := self._usual(packet)):
                self._buffer.add_silence(round(lost * self._last.sample_rate), self._last.sample_rate)
                seconds -= lost
            if seconds <= 0:
                break
        blocks = self._buffer.take()
        self.position += sum(len(mono) / rate for mono, rate in blocks)
        return blocks

    def skip_to(self, position: float) -> None:
        """Stops before the packet that would pass `position`, or at the end, ready to read on.

        Stays where it is in a format whose packets cannot be measured without decoding them.
        """
        if self.ended or not (self._fixed or self._tick):
            return
        passed: deque[Packet] = deque(maxlen=WARM_UP)
        mask, header, settling, usual, end = self._mask, -1, 0, 0.0, 0
        for packet in self._packets:
            if not self._fixed:
                # FFmpeg misjudges the first Vorbis packet of a page, but not where it ends.
                start, end = end, (packet.pts or 0) + (packet.duration or 0)
                usual = self._usual(packet)
                if abs((end - start) * self._tick - usual) < VORBIS_SLIP:
                    usual = (end - start) * self._tick
            if self.position + usual + LONG_PACKET > position:
                self._packets = chain([packet], self._rest)  # put back
                break
            found = mask and int.from_bytes(memoryview(packet)[:3]) & mask
            # The start, a join, a change of rate, or trimming for gapless play: only decoding can tell.
            if found != header or not self._last or packet.has_sidedata("skip_samples"):
                header, settling = found, 4
            if settling:
                settling -= 1
                self._warm_up(passed)
                decoded = sum(frame.samples / frame.sample_rate for frame in self._decode(packet))
                usual = self._usual(packet)
                self.position += decoded or (usual if self._last else 0)
            elif self._indexed and usual and self._jump(packet, usual, position):
                passed.clear()
            else:
                passed.append(packet)
                self.position += usual if packet.size else 0
        self._warm_up(passed)

    def close(self) -> None:
        self.ended = True
        self._container.close()

    def _demux(self, name: str, is_pcm: bool) -> Iterator[Packet]:
        view, packets = self._view, _packets(self._container, self.track)
        for packet in _of_one_codec(packets) if name == "mpegts" and self._fixed else packets:
            if name == "flac" and not packet.duration:
                continue  # damaged, and of unknown length
            view.unused = 0
            if (place := packet.pos) is not None:
                # The last packet may have swallowed what follows, but samples must not be taken for headers.
                self.resume = view.start + place + (packet.size if is_pcm else 1)
            else:
                self.resume += packet.size
            yield packet
        if name == "mov" and view.seekable():
            self.resume = view.end  # past what is left of its other tracks
        self.ended = True

    def _run_after(self, packet: Packet, count: int) -> list[AudioFrame]:
        """Decodes the next `count` packets of an MP4 in one call, which is a fifth quicker.

        They must lie end to end and be undamaged. Otherwise the rest of the file is read packet by packet.
        """
        index = self.track.index_entries
        first = index.search_timestamp(packet.dts or 0, any_frame=True) + 1
        run = index[first : min(first + count, len(index) - WARM_UP)]  # the last few may be trimmed
        if len(run) <= WARM_UP:
            return []
        start, end = (packet.pos or 0) + packet.size, run[-1].pos + run[-1].size
        frames: list[AudioFrame] = []
        if run[0].pos == start and sum(each.size for each in run if not each.is_discard) == end - start:
            frames = decode_run(self._codec, self._data.read(self._view.start + start, end - start))
        if len(frames) != len(run):
            self._has_runs = False
            return []
        # A seek may land early or fail, so the packets up to the run's end are then passed one by one.
        with suppress(av.FFmpegError):
            self._container.seek(run[-3].timestamp, stream=self.track, any_frame=True)
        next((each for each in self._rest if (each.pos or 0) + each.size >= end), None)
        return frames

    def _jump(self, packet: Packet, usual: float, position: float) -> bool:
        """Passes many packets at once. An MP4's index lists each, so they are still counted."""
        index = self.track.index_entries
        here = index.search_timestamp(packet.dts or 0, any_frame=True)
        there = min(here + int((position - self.position) / usual), len(index)) - 4 * WARM_UP
        if here < 0 or there < here + WARM_UP:
            return False
        try:
            self._container.seek(index[there].timestamp, stream=self.track, any_frame=True)
        except av.FFmpegError:
            return False
        if (landed := next(self._rest, None)) and landed.size:
            self.position += (index.search_timestamp(landed.dts, any_frame=True) - here + 1) * usual
        return True

    def _warm_up(self, passed: deque[Packet]) -> None:
        while passed:
            self._decode(passed.popleft())

    def _decode(self, packet: Packet) -> list[AudioFrame]:
        if self._may_slip and packet.size:
            kind, bits = self._codec.name[4], int(self._codec.name[5:7])  # as in pcm_s16le
            packet.update(in_step(bytes(packet), bits // 8, self.track.channels, kind == "f"))
        try:
            frames = self._codec.decode(packet)[: self._most_frames]
        except av.FFmpegError:
            return []
        if frames:
            self._last = frames[-1]
        return frames

    def _usual(self, packet: Packet) -> float:
        """The seconds that a packet holds, as far as can be told without decoding it."""
        if self._fixed and self._last and packet.size:
            return (self._codec.frame_size or self._last.samples) / self._last.sample_rate
        return float(min((packet.duration or 0) * self._tick, 60))


def _rank(track: AudioStream) -> tuple[bool, ...]:
    """FFmpeg's own choice is the one with the most channels. A rate is known only if a packet was seen."""
    return not track.rate, bool(track.disposition & SIDE_TRACK), not track.disposition & Disposition.default


def _packets(container: InputContainer, track: AudioStream) -> Iterator[Packet]:
    failures = 0
    while failures < DAMAGE_LIMIT:
        try:
            for packet in container.demux(track):
                failures = 0
                yield packet
        except av.FFmpegError:
            failures += 1
        except IndexError:  # PyAV's, at the very end, if a transport stream has gained a track
            return
        else:
            return


def _of_one_codec(packets: Iterator[Packet]) -> Iterator[Packet]:
    """An advert in a transport stream may change a track's codec, which shows in how each frame begins."""
    usual, strangers = None, []
    for packet in packets:
        head = int.from_bytes(memoryview(packet)[:2]) if packet.size else 0
        sync = head & 0xFFE6 if head >= 0xFF00 else head >> 8
        strangers.append(packet)
        if sync == (usual := usual or sync) or not packet.size:
            yield from strangers
            strangers = []
        elif len(strangers) == STRANGERS:
            return


def _mp4_end(data: Bytes, start: int) -> int | None:
    """Where another MP4 begins, as an advert does in an episode that was downloaded by HLS."""
    at = start
    while len(box := data.read(at, 16)) == 16 and box[4:8].isalnum() and (at == start or box[4:8] != b"ftyp"):
        if (size := int.from_bytes(box[8:] if box[:4] == b"\0\0\0\1" else box[:4])) < 8:
            return None
        at += size
    return following.offset if (following := find_start(data, at, READ_SIZE)) else None
