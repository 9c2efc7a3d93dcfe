"""The one decoder, for recordings and live streams, whatever their format and damage.

It reads on where podcasts and stations join audio: MP3 or AAC at another rate, chained Ogg streams, and
the MP4s or transport streams of an HLS episode with adverts.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import av
import numpy as np
from av.container import InputContainer

from bnsumd.audio.container import ContainerReader, View, open_container
from bnsumd.audio.formats import Bytes, FileBytes, Framing, Start, StreamBytes, find_start
from bnsumd.audio.frames import Block, FrameReader
from bnsumd.audio.mono import Resampler, Samples
from bnsumd.errors import BnsumdError
from bnsumd.span import RATE, Span, samples
from bnsumd.text import clock

T = TypeVar("T")

MAX_HOURS = 24
RATES, MOST_CHANNELS = range(4000, 768_001), 64  # beyond these, a second of sound could fill the memory
BLOCK_SECONDS = 2.0  # long enough to hide Python's overhead, short enough to stay in the processor's cache
OVERRUN = 1.0  # seconds by which an excerpt may reach past the end, where it is silent
MARGIN = 0.25  # seconds decoded on either side of an excerpt, for the resampler and the mix-down to settle
OPENING = 1 << 16  # bytes within which a start is looked for, before FFmpeg is asked for the rarer formats
SILENT = 10 ** (-60 / 20)  # RMS
SILENT_SECONDS = 120  # after which another sound track is tried
MOST_TRACKS = 8
WHOLE = 0.9  # of its stated length: a file with less is cut short


class NotAudioError(BnsumdError):
    """The file cannot be used as a recording, and trying again will not help."""


class Decoder:
    """Reads one part after another. A new part begins where audio was joined on, or after bad damage."""

    def __init__(self, data: Bytes, name: str, track: int = 0) -> None:
        self.tracks = 1  # how many the first part has
        self._data, self._name, self._track = data, name, track
        self._known: int | None = None
        self._before = 0.0  # seconds in the parts that have ended
        first = _first_start(data)
        self._start: Start | None = first  # of the part, and None after the last
        self._step = 1
        self._part = self._open(first)
        if isinstance(self._part, ContainerReader):
            self.tracks = len(self._part.tracks)
            if not self.tracks and not first.offset:
                self.close()
                raise NotAudioError(f"{name} has no sound track that can be decoded")

    @property
    def position(self) -> float:
        """In seconds."""
        return self._before + (self._part.position if self._part else 0)

    def read(self, seconds: float) -> list[Block]:
        """The next `seconds` or a little more; less at the end of a part, and nothing after the last."""
        while not (decoded := self._part.read(seconds) if self._part else []) and self._advance():
            pass
        for _, rate in decoded:
            self._check(rate)
        return decoded

    def skip_to(self, position: float) -> None:
        """Stops before `position`: just before, unless the format cannot be skipped."""
        while True:
            if self._part:
                self._part.skip_to(position - self._before)
            if (self._part and not self._part.ended) or not self._advance():
                return

    def close(self) -> None:
        self._before = self.position
        if self._part:
            self._part.close()
        self._part = None

    def _advance(self) -> bool:
        data, last, part = self._data, self._start, self._part
        self.close()
        if last is None:
            return False
        if part and part.position:
            offset, self._step = part.resume, 1
        else:  # ever further each time, so that a long stretch of starts that give no sound is soon passed
            offset, self._step = last.offset + self._step, self._step * 2
        start = find_start(data, max(offset, data.first)) if self._step < data.most_junk else None
        self._start, self._part = start, self._open(start) if start else None
        return start is not None

    def _open(self, start: Start) -> FrameReader | ContainerReader | None:
        if isinstance(start.format, Framing):
            return FrameReader(self._data, start.offset, start.format)
        try:
            part = ContainerReader(self._data, start, self._track, self._known)
        except av.FFmpegError:
            return None
        if part.tracks and part.track.rate:
            self._known = part.track.id
            self._check(part.track.rate, part.track.channels)
        return part

    def _check(self, rate: int, channels: int = 1) -> None:
        if rate not in RATES or channels > MOST_CHANNELS:
            claim = f"{channels} channels" if rate in RATES else f"{rate} samples a second"
            raise NotAudioError(f"{self._name} claims {claim}, which cannot be right")


def live_blocks(chunks: Iterator[bytes], seconds: float) -> Iterator[Block]:
    """A stream as it arrives, at its own rate. Raises what `chunks` raised, after all the sound before."""
    data, name = StreamBytes(chunks), "what the address sends"
    with closing(Decoder(data, name)) as decoder:
        while decoded := decoder.read(seconds):
            yield from (block for block in decoded if len(block[0]))
    if data.error:
        raise data.error
    if not decoder.position:
        raise NotAudioError(f"{name} is not audio that can be read; is it a stream's?")
    if not data.ended:
        raise NotAudioError(f"{name} is no longer audio that can be read")


def blocks(path: Path) -> Iterator[Samples]:
    """The whole recording as mono at 16 kHz. A file that is cut off gives what it holds."""
    limit = MAX_HOURS * 3600
    too_long = NotAudioError(f"{path.name} is longer than the limit of {MAX_HOURS} hours: split it")
    if stated_seconds(path) > limit and _lasts(path, limit):
        raise too_long
    with _decoding(path) as decoder:
        resampler = Resampler()
        while decoded := decoder.read(BLOCK_SECONDS):
            if decoder.position > limit:
                raise too_long
            for mono, rate in decoded:
                yield resampler.push(mono, rate)
        if not decoder.position:
            raise NotAudioError(f"{path.name} {_diagnosis(path)}")
        yield resampler.finish()


def stated_seconds(path: Path) -> float:
    """The length that the file claims, or 0. Good enough for a progress bar, and no more."""
    return _stated(path, lambda container: max(container.duration or 0, 0) / av.time_base) or 0


def cut_warning(path: Path, length: int) -> str | None:
    """Whether the file holds much less than its header says. `length` is what was decoded."""

    def promised(container: InputContainer) -> float:
        seconds = max(container.duration or 0, 0) / av.time_base
        size = sum(track.bit_rate or 0 for track in container.streams.audio[:1]) * seconds / 8
        # With no length in the header, FFmpeg guesses one from the file's size and the first bit rate.
        return 0 if size and size < path.stat().st_size / WHOLE else seconds

    whole = samples(_stated(path, promised) or 0)
    return f"it is cut short, at {clock(length)} of {clock(whole)}" if length < WHOLE * whole else None


def stated_chapters(path: Path) -> list[tuple[float, str]]:
    """The start in seconds and the title of each chapter in the file's tags."""
    return [
        (float(one["start"] * (one["time_base"] or 0)), one["metadata"].get("title", ""))
        for one in _stated(path, InputContainer.chapters, with_tags=True) or ()
    ]


def _stated(path: Path, ask: Callable[[InputContainer], T], with_tags: bool = False) -> T | None:
    with _bytes_of(path) as data, suppress(av.FFmpegError):
        start = _first_start(data)
        name = start.format.container if isinstance(start.format, Framing) else start.format
        with open_container(
            View(data, Start(0, name) if with_tags else start, whole=True), name
        ) as container:
            return ask(container)
    return None


def excerpts(path: Path, spans: Sequence[Span], rate: int = RATE) -> Iterator[Samples]:
    """Each of `spans`, which are in order of their starts, as mono at `rate`. The rest is not decoded."""
    with _decoding(path) as decoder:
        resampler = Resampler(rate)
        held, first = np.zeros(0, np.float32), 0  # what has been decoded and not yet passed, and its place
        for span in spans:
            start, end = span.start * rate // RATE, span.end * rate // RATE
            if (before := span.start / RATE - MARGIN) > decoder.position:
                decoder.skip_to(before)
                resampler.finish()
                held, first = held[:0], round(decoder.position * rate)
            parts = [held]
            while (wanted := span.end / RATE + MARGIN - decoder.position) > 0:
                decoded = decoder.read(min(wanted, BLOCK_SECONDS))
                parts += [resampler.push(*block) for block in decoded] or [resampler.finish()]
                if not decoded:
                    break
                while decoder.position < before and parts:  # in a format that cannot be skipped
                    first += len(parts.pop())
            held, first = np.concatenate(parts)[start - first :], start
            if end - start - len(held) > OVERRUN * rate:
                raise NotAudioError(f"{path.name} is shorter than when it was analysed")
            excerpt = np.zeros(end - start, np.float32)
            excerpt[: len(held)] = held[: len(excerpt)]
            yield excerpt


@contextmanager
def _bytes_of(path: Path) -> Iterator[FileBytes]:
    if not path.is_file():
        raise BnsumdError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    with path.open("rb", buffering=0) as file:
        yield FileBytes(file.fileno())


@contextmanager
def _decoding(path: Path) -> Iterator[Decoder]:
    # Once glibc has seen a large block freed, it keeps smaller ones for reuse. Otherwise it hands every
    # block's arrays back to the kernel and faults them in again, which costs a tenth of a summary's time.
    np.empty(1 << 24, np.uint8)
    with _bytes_of(path) as data:
        decoder = Decoder(data, path.name)
        if decoder.tracks > 1:
            decoder.close()
            tracks = range(min(decoder.tracks, MOST_TRACKS))
            track = next((each for each in tracks if _has_sound(Decoder(data, path.name, each))), 0)
            decoder = Decoder(data, path.name, track)
        with closing(decoder):
            yield decoder


def _first_start(data: Bytes) -> Start:
    return find_start(data, 0, OPENING) or Start(0, None)


def _has_sound(decoder: Decoder) -> bool:
    with closing(decoder):
        while decoder.position < SILENT_SECONDS and (decoded := decoder.read(BLOCK_SECONDS)):
            if any(len(mono) and mono.std() > SILENT for mono, _ in decoded):
                return True
    return False


def _lasts(path: Path, seconds: float) -> bool:
    """Checks a header's claim, quickly."""
    with _decoding(path) as decoder:
        decoder.skip_to(seconds)
        while decoder.position <= seconds and decoder.read(BLOCK_SECONDS):
            pass
        return decoder.position > seconds


def _diagnosis(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(512)
    text = head.lower().lstrip(b"\xef\xbb\xbf \t\r\n")
    if not head:
        return "is empty"
    if text.startswith(b"<") and (b"<rss" in text or b"<feed" in text):
        return "is a feed, not audio: follow it with `bnsumd add`"
    if text.startswith((b"#extm3u", b"[playlist]", b"ffconcat", b"http://", b"https://")):
        return "is a playlist, not audio: follow a live stream with `bnsumd add`"
    if text.startswith(b"<"):
        return "is a web page (HTML), not audio: an error or a login page was probably saved in its place"
    if head[4:8] == b"ftyp":
        return "is an MP4 file that is cut off before its index: fetch it again"
    return "is not audio, or is too damaged to read (MP3, AAC, M4A, Ogg, Opus, FLAC, WAV and video all work)"
