"""A recording as the listener hears it, and excerpts of it at full quality."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from bnsumd.audio.container import NotAudioError, check_shape, open_recording
from bnsumd.audio.mono import Resampler, Samples
from bnsumd.audio.mp3 import Mp3Reader
from bnsumd.audio.reader import Reader
from bnsumd.span import RATE, Span

MAX_HOURS = 24
BLOCK_SECONDS = 2.0  # long enough to hide Python's overhead, short enough to stay in the processor's cache
OVERRUN = 1.0  # seconds by which an excerpt may reach past the end, where it is silent
MARGIN = 0.25  # seconds decoded on either side of an excerpt, for the resampler and the mix-down to settle


def blocks(path: Path) -> Iterator[Samples]:
    """The whole recording as mono at 16 kHz. A file that is cut off gives what it holds."""
    limit = MAX_HOURS * 3600
    too_long = NotAudioError(f"{path.name} is longer than the limit of {MAX_HOURS} hours: split it")
    if stated_seconds(path) > limit and _lasts(path, limit):
        raise too_long
    with _reading(path) as reader:
        resampler = Resampler()
        while pieces := reader.read(BLOCK_SECONDS):
            if reader.position > limit:
                raise too_long
            for mono, rate in pieces:
                check_shape(path, rate)
                yield resampler.push(mono, rate)
        if not reader.position:
            raise NotAudioError(f"{path.name} holds no sound that can be decoded")
        yield resampler.finish()


def stated_seconds(path: Path) -> float:
    """The length that the file claims, or 0. Good enough for a progress bar, and no more."""
    with open_recording(path) as (container, _):
        return max(container.duration or 0, 0) / av.time_base


def excerpts(path: Path, spans: Sequence[Span], rate: int = RATE) -> Iterator[Samples]:
    """Each of `spans`, which are in order of their starts, as mono at `rate`. The rest is not decoded."""
    with _reading(path) as reader:
        resampler = Resampler(rate)
        held, first = np.zeros(0, np.float32), 0  # what has been decoded and not yet passed, and its place
        for span in spans:
            start, end = span.start * rate // RATE, span.end * rate // RATE
            if (before := span.start / RATE - MARGIN) > reader.position:
                reader.skip_to(before)
                resampler.finish()
                held, first = held[:0], round(reader.position * rate)
            parts = [held]
            while (wanted := span.end / RATE + MARGIN - reader.position) > 0:
                pieces = reader.read(min(wanted, BLOCK_SECONDS))
                parts += [resampler.push(*piece) for piece in pieces] or [resampler.finish()]
                if not pieces:
                    break
                while reader.position < before and parts:  # in a format that cannot be skipped
                    first += len(parts.pop())
            held, first = np.concatenate(parts)[start - first :], start
            if end - start - len(held) > OVERRUN * rate:
                raise NotAudioError(f"{path.name} is shorter than when it was analysed")
            excerpt = np.zeros(end - start, np.float32)
            excerpt[: len(held)] = held[: len(excerpt)]
            yield excerpt


@contextmanager
def _reading(path: Path) -> Iterator[Reader | Mp3Reader]:
    # Once glibc has seen a large block freed, it keeps smaller ones for reuse. Otherwise it hands every
    # block's arrays back to the kernel and faults them in again, which costs a tenth of a summary's time.
    np.empty(1 << 24, np.uint8)
    with open_recording(path) as (container, descriptor):
        is_mp3 = container.format.name == container.streams.audio[0].codec.canonical_name == "mp3"
        yield Mp3Reader(container, descriptor) if is_mp3 else Reader(container)


def _lasts(path: Path, seconds: float) -> bool:
    """Checks a header's claim, quickly."""
    with _reading(path) as reader:
        reader.skip_to(seconds)
        while reader.position <= seconds and reader.read(BLOCK_SECONDS):
            pass
        return reader.position > seconds
