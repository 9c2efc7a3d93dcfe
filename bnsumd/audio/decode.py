"""A recording as the listener hears it."""

from collections.abc import Iterator
from pathlib import Path

import av

from bnsumd.audio.frames import Gatherer
from bnsumd.audio.mono import Resampler, Samples
from bnsumd.errors import BnsumdError


def _pieces(path: Path) -> Iterator[tuple[Samples, int]]:
    gatherer = Gatherer(4)
    try:
        with av.open(
            str(path), options={"protocol_whitelist": "file"}, metadata_errors="ignore"
        ) as container:
            for packet in container.demux(container.streams.audio[0]):
                try:
                    frames = packet.decode()
                except av.InvalidDataError:
                    continue
                for frame in frames:
                    yield from gatherer.push(frame)
    except av.FFmpegError as error:
        raise BnsumdError(f"{path.name} is not audio") from error
    yield from gatherer.finish()


def blocks(path: Path) -> Iterator[Samples]:
    """The whole of a file, or of a folder of spool files, as mono at 16 kHz."""
    resampler = Resampler()
    for part in sorted(path.iterdir()) if path.is_dir() else [path]:
        for mono, rate in _pieces(part):
            yield resampler.push(mono, rate)
    yield resampler.finish()
