"""Finds where audio starts in a file or a stream, and in what format, by the bytes alone."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

SCAN = 4096  # bytes searched at a time
REACH = 1200  # bytes that the longest signature spans
PROOF = 3  # frames in a row, before a header that follows a tag or damage is believed
KEPT = 2_000_000  # bytes of a stream's past, to which a reader may go back

# How each kind of container begins, by FFmpeg's name for it. There is no playlist among them, because a
# recording must not be able to name another file or an address.
SIGNATURES = {
    "ogg": rb"OggS\0\x02",
    "flac": rb"fLaC[\0\x80]\0\0\x22",
    "matroska": rb"\x1aE\xdf\xa3.{1,8}B",
    "mov": rb"\0\0..ftyp",
    "wav": rb"R(?:IFF|IFX|F64)....WAVE",
    "w64": rb"riff\x2e\x91\xcf\x11",
    "aiff": rb"FORM....AIF[FC]",
    "caf": rb"caff\0\x01\0\0",
    "au": rb"\.snd\0\0",
    "avi": rb"RIFF....AVI ",
    "flv": rb"FLV\x01.\0\0\0",
    "asf": rb"0&\xb2u\x8ef\xcf\x11",
    "mpeg": rb"\0\0\x01\xba.{8,17}\0\0\x01[\xbb-\xef]",
    # The table of programmes, followed by packets of one of three sizes.
    "mpegts": rb"G[\x40\x60]\0(?=(?:.{185}G..){5}|(?:.{189}G..){5}|(?:.{201}G..){5})",
}
_SIGNATURES = {name: re.compile(pattern, re.S) for name, pattern in SIGNATURES.items()}
_CANDIDATE = re.compile(b"|".join([rb"\xff(?=[\xe2-\xff][\0-\xef])", *SIGNATURES.values()]), re.S)
_ID3 = re.compile(rb"ID3[\x02-\x04]\0.[\0-\x7f]{4}", re.S)


class FileBytes:
    most_junk = 64_000_000  # bytes that are searched for the next sound
    first = 0

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self.size = os.fstat(descriptor).st_size

    def read(self, offset: int, size: int, least: int = 0) -> bytes:
        return os.pread(self._descriptor, size, offset) if offset < self.size else b""


class StreamBytes:
    """A failure reads as the end, so that the decoder gives up all that it holds."""

    most_junk = 256_000
    size = None

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.error: Exception | None = None
        self.ended = False
        self.first = 0  # the offset of the earliest byte that is still held
        self._chunks, self._held = chunks, bytearray()

    def read(self, offset: int, size: int, least: int = 0) -> bytes:
        """Waits for `least` bytes, or else for all."""
        try:
            while self.first + len(self._held) < offset + (least or size):
                stale = min(max(offset - KEPT - self.first, 0), len(self._held))
                del self._held[:stale]
                self.first += stale
                self._held += next(self._chunks)
        except StopIteration:
            self.ended = True
        except Exception as error:
            self.error = error
        at = offset - self.first
        return bytes(self._held[at : at + size]) if at >= 0 else b""


Bytes = FileBytes | StreamBytes


@dataclass(frozen=True, slots=True, eq=False)
class Framing:
    """What stays the same throughout a run of MPEG audio or ADTS frames, which need no container."""

    container: str  # as FFmpeg calls it
    rate: int
    samples: int  # in a frame
    sizes: dict[int, int]  # of a frame in bytes, by bytes two and three of its header; 0 if it says so itself

    def edges(self, data: bytes, most: int) -> list[int]:
        """Where each of up to `most` frames starts, and the one after them, for as long as they follow on."""
        edges, sizes, at = [], self.sizes, 0
        try:
            for _ in range(most + 1):
                size = sizes[data[at + 1] << 8 | data[at + 2]] or _adts_size(data, at)
                if data[at] != 0xFF or not size:
                    break
                edges.append(at)
                at += size
        except LookupError:  # the end of the data, or not a header of this kind
            pass
        return edges

    def size_at(self, data: Bytes, offset: int) -> int:
        """Of the frame there, or 0 if there is none."""
        head = data.read(offset, 6)
        return (self.sizes[head[1] << 8 | head[2]] or _adts_size(head, 0)) if self.edges(head, 0) else 0


@dataclass(frozen=True, slots=True)
class Start:
    offset: int
    format: Framing | str | None  # a container by name, or one that FFmpeg must recognise


def find_start(data: Bytes, offset: int, within: int | None = None) -> Start | None:
    """The first at or after `offset`, past any tags, web page or damage."""
    after_tags = offset
    while _ID3.match(header := data.read(after_tags, 10)) and after_tags - offset < data.most_junk:
        length = id3_size(header)
        after_tags += 10 + (length if data.size or length < KEPT / 2 else 0)
    if start := start_at(data, after_tags):
        return start
    for at in range(offset, after_tags + (within or data.most_junk), SCAN):
        if not (window := data.read(at, SCAN + REACH)):
            break
        for match in _CANDIDATE.finditer(window):
            if match.start() < SCAN and (start := start_at(data, at + match.start())):
                return start
    return None


def start_at(data: Bytes, offset: int) -> Start | None:
    head = data.read(offset, 3)
    if framing := _FRAMINGS.get(int.from_bytes(head) - 0xFF0000):
        at = offset
        for _ in range(PROOF):
            if not (size := framing.size_at(data, at)):
                return None
            at += size
        return Start(offset, framing)
    if head[:1] == b"\xff":
        return None
    head = data.read(offset, REACH)
    return next((Start(offset, name) for name, pattern in _SIGNATURES.items() if pattern.match(head)), None)


def id3_size(header: bytes) -> int:
    """Of the tag that follows its ten bytes of header."""
    return sum(byte << 7 * place for place, byte in enumerate(reversed(header[6:10])))


def _adts_size(data: bytes, at: int) -> int:
    size = (data[at + 3] & 3) << 11 | data[at + 4] << 3 | data[at + 5] >> 5
    return size if size > 7 else 0


def _mpeg_framings() -> Iterator[Framing]:
    low = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
    # By the header's code for the layer: samples and bit rates in MPEG-1, then in the later versions.
    layers = {
        1: ((1152, (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)), (576, low)),
        2: ((1152, (32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384)), (1152, low)),
        3: ((384, tuple(range(32, 449, 32))), (384, (32, 48, 56, *low[7:], 176, 192, 224, 256))),
    }
    for version, divisor in ((3, 1), (2, 2), (0, 4)):
        for layer, kinds in layers.items():
            (samples, bit_rates), slot = kinds[divisor > 1], 4 if layer == 3 else 1
            for rate_code, full_rate in enumerate((44_100, 48_000, 32_000)):
                rate, key = full_rate // divisor, 0xE000 | version << 11 | layer << 9 | rate_code << 2
                sizes = {
                    key | code << 4 | flags: (samples * kilobits * 125 // rate // slot + (flags >> 1 & 1))
                    * slot
                    for code, kilobits in enumerate(bit_rates, 1)
                    for flags in (0, 1, 2, 3, 256, 257, 258, 259)  # private 1, padded 2, no checksum 256
                }
                yield Framing("mp3", rate, samples, sizes)


def _adts_framings() -> Iterator[Framing]:
    rates = (96_000, 88_200, 64_000, 48_000, 44_100, 32_000, 24_000, 22_050, 16_000, 12_000, 11_025, 8000)
    for profile in range(4):
        for code, rate in enumerate(rates):
            keys = (0xF000, 0xF100, 0xF800, 0xF900)  # either version, with or without a checksum
            sizes = {key | profile << 6 | code << 2 | flags: 0 for key in keys for flags in range(4)}
            yield Framing("aac", rate, 1024, sizes)


_FRAMINGS = {key: each for each in (*_mpeg_framings(), *_adts_framings()) for key in each.sizes}
