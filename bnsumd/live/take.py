"""An unbroken stretch of live audio: one spool file and one row of `recordings`.

The spool is mono Ogg Vorbis, a third the size of FLAC and playable wherever it is cut off.
"""

import io
import os
import secrets
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

import soundfile

from bnsumd import log
from bnsumd.analysis import Analysis
from bnsumd.audio.mono import Resampler, Samples
from bnsumd.config import Config, Source
from bnsumd.live.provisional import LONGEST_LEAD, Provisional
from bnsumd.span import RATE, samples
from bnsumd.store import fates, memory, recordings, stories
from bnsumd.store.database import Database, transaction
from bnsumd.store.home import Home
from bnsumd.store.recordings import hand_over

HIGHEST_RATE = 48_000
SYNC_SECONDS = 5
COMPRESSION = 0.5  # Vorbis quality 5: about 80 kbit/s at 44.1 kHz
PAGE_HEADER = struct.Struct("<6xq12xB")  # the samples so far, and the length of the table of sizes


@dataclass(frozen=True)
class Station:
    """A live source, and where what it sends is kept."""

    id: int
    source: Source
    config: Config
    home: Home
    db: Database


class Take:
    """While it grows, its row is `live` and its stories provisional. Closed, it is analysed like any file."""

    def __init__(self, station: Station, rate: int, aired_at: float) -> None:
        self.aired_at = aired_at
        self._station = station
        rate = min(rate, HIGHEST_RATE)
        name = f"{station.id}-{aired_at:.0f}-{secrets.token_hex(2)}.ogg"
        self._spool = Spool(station.home.spool / name, rate)
        self._for_spool, self._for_diarizer = Resampler(rate, "HQ"), Resampler()
        self._provisional = Provisional(lambda: memory.load(station.db, station.id), station.source.anchors)
        self._id: int | None = None
        self._shown: list[int] = []

    @property
    def seconds(self) -> float:
        return self._spool.seconds

    @property
    def worth_cutting(self) -> bool:
        return bool(self._shown) or self._provisional.length > LONGEST_LEAD

    def push(self, mono: Samples, rate: int) -> None:
        self._spool.write(self._for_spool.push(mono, rate))
        self._register()
        self._provisional.push(self._for_diarizer.push(mono, rate))
        self._show()

    def close(self) -> None:
        try:
            self._spool.write(self._for_spool.finish())
            self._spool.close()
        finally:  # on a full disk, what was written before is still good
            self._register()

    def cut(self) -> "Take":
        """Closes this take just before any lead that is under way, and moves the rest to the next."""
        resume = max(self._provisional.finish(), self._settled(), samples(1))
        self._spool.write(self._for_spool.finish())
        self._spool.close()
        self._show()
        rate, path = self._spool.rate, self._spool.path
        frame = resume * rate // RATE
        kept_frames, kept_bytes = nearest_page_end(path, frame)
        frame = min(frame, kept_frames)
        # By the clock rather than by counting: over months a card drifts by minutes.
        following = Take(self._station, rate, time.time() - (self.seconds - frame / rate))
        for block in read_from(path, frame):
            following.push(block, rate)
        following._spool.sync()  # before its audio leaves this file
        following._register()
        os.truncate(path, kept_bytes)
        hand_over(self._station.db, self._station.id, but=following._id)
        return following

    def _settled(self) -> int:
        """The furthest that any digest has got."""
        return max(fates.turns(self._station.db, self._id or 0).values(), default=0)

    def _register(self) -> None:
        station, path = self._station, self._spool.path
        if self._id is None and self._spool.on_disk:
            self._id = recordings.add(
                station.db,
                station.id,
                "live",
                title=f"Live, {datetime.fromtimestamp(self.aired_at, station.config.digest.zone):%a %H:%M}",
                aired_at=self.aired_at,
                now=time.time(),
                path=str(path.relative_to(station.home.root)),
            )

    def _show(self) -> None:
        found = self._provisional.stories
        outline = [round(edge / RATE) for story in found for edge in (story.start, story.lead.end)]
        if outline == self._shown or self._id is None:
            return
        if len(outline) > len(self._shown):
            log.info("heard a story", source=self._station.source.name)
        self._shown = outline
        # An edition settles a recording up to its length, which must leave out any lead under way.
        analysis = Analysis(found[-1].lead.end if found else 0, stories=found)
        with transaction(db := self._station.db):
            # It is not live if its source was paused meanwhile, or a new daemon has taken it over.
            if recordings.is_live(db, self._id):
                stories.save_analysis(db, self._id, analysis)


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
