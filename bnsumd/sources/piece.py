"""What every live source yields."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from threading import Event

import numpy as np

from bnsumd.audio.mono import Samples

PIECE_SECONDS = 0.5
FLOOR_DB = -100.0
SILENT_DB = -55.0


@dataclass(frozen=True, slots=True)
class Piece:
    """A moment of mono audio that follows the one before without a gap."""

    mono: Samples
    rate: int
    clipping: bool = False
    overflows: int = 0  # times that the driver dropped a few samples

    @property
    def seconds(self) -> float:
        return len(self.mono) / self.rate

    @property
    def level(self) -> float:
        """RMS in dBFS, less any constant offset, which cheap cards add to silence."""
        return float(10 * np.log10(self.mono.var() + 10 ** (FLOOR_DB / 10)))


def verdict(level: float, clipping: bool) -> str:
    return f"{level:.0f} dBFS{', clipping' if clipping else ', silent' if level <= SILENT_DB else ''}"


# One connection. It ends when the event is set, and raises BnsumdError where the audio has a gap.
Connect = Callable[[Event], Iterator[Piece]]
