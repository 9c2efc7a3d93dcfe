"""Live audio on disk: mono Ogg Vorbis, a third the size of FLAC and playable wherever it is cut off."""

import io
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import soundfile

from bnsumd.audio.mono import Samples

SYNC_SECONDS = 5
COMPRESSION = 0.5  # Vorbis quality 5: about 80 kbit/s at 44.1 kHz
PAGE_HEADER = struct.Struct("<6xq12xB")  # the samples so far, and the length of the table of sizes


class Spool:
    """Encodes in memory and appends in batches, to spare an SD card. The file starts with the first batch."""

    def __init__(self, path: Path, rate: int) -> None:
        self.path, self.rate = path, rate
        self.frames = 0
        self._synced = 0
        # libsndfile would not tell of a full disk if it wrote the file itself.
        self._pending = io.BytesIO()
        self._encoder = soundfile.SoundFile(
            self._pending, "w", rate, 1, "VORBIS", format="OGG", compression_level=COMPRESSION
        )

    @property
    def seconds(self) -> float:
        return self.frames / self.rate

    @property
    def on_disk(self) -> bool:
        return self._synced > 0

    def write(self, mono: Samples) -> None:
        for start in range(0, len(mono), self.rate):  # the encoder puts a whole write on the stack
            self._encoder.write(mono[start : start + self.rate])
        self.frames += len(mono)
        if self.frames - self._synced >= SYNC_SECONDS * self.rate:
            self.sync()

    def sync(self) -> None:
        if not self.on_disk and not any(frames > 0 for frames, _ in _pages(self._pending)):
            self._pending.seek(0, os.SEEK_END)
            return  # headers alone are not a recording
        if not (batch := self._pending.getvalue()):
            return
        self._pending.seek(0)
        self._pending.truncate()
        with self.path.open("ab") as file:
            file.write(batch)
            file.flush()
            os.fsync(file.fileno())
        self._synced = self.frames

    def close(self) -> None:
        self._encoder.close()
        self.sync()


def read_from(path: Path, frame: int) -> Iterator[Samples]:
    """The rest of a closed spool file, at its own rate."""
    with soundfile.SoundFile(path) as file:
        file.seek(frame)
        while len(block := file.read(file.samplerate, dtype="float32")):
            yield block


def nearest_page_end(path: Path, frame: int) -> tuple[int, int]:
    """Where the file can be cut, in frames and in bytes. A page lasts about half a second."""
    with path.open("rb") as file:
        return min((page for page in _pages(file) if page[0] > 0), key=lambda page: abs(page[0] - frame))


def _pages(file: BinaryIO) -> Iterator[tuple[int, int]]:
    """For each Ogg page, the frames and the bytes up to its end."""
    file.seek(0)
    while len(header := file.read(PAGE_HEADER.size)) == PAGE_HEADER.size:
        frames, sizes = PAGE_HEADER.unpack(header)
        yield frames, file.seek(sum(file.read(sizes)), os.SEEK_CUR)
