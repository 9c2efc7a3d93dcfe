"""Faults of a source that sends audio, but not good audio."""

from collections import deque

from bnsumd.sources.piece import SILENT_DB, Piece

DEAD_AIR_SECONDS = 30
CLIPPING_SECONDS = 3  # of pieces that clip, within about
CLIPPING_MEMORY_SECONDS = 120
DAY = 24 * 3600
MOST_LOSSES_COUNTED = 1000


class SignalWatch:
    """Counts in seconds of audio heard, so a lull between windows changes nothing."""

    def __init__(self) -> None:
        self.heard = 0.0
        self._sound_at = 0.0
        self._clipped = 0.0
        self._clipping_until = 0.0
        self._losses: deque[float] = deque(maxlen=MOST_LOSSES_COUNTED)

    def push(self, piece: Piece, now: float) -> None:
        self.heard += piece.seconds
        if piece.level > SILENT_DB:
            self._sound_at = self.heard
        self._clipped *= max(0.0, 1 - piece.seconds / CLIPPING_MEMORY_SECONDS)
        if piece.clipping:
            self._clipped += piece.seconds
            if self._clipped >= CLIPPING_SECONDS:
                self._clipping_until = self.heard + CLIPPING_MEMORY_SECONDS
        self.lost(piece.overflows, now)

    def lost(self, times: int, now: float) -> None:
        self._losses.extend([now] * times)

    def warnings(self, now: float) -> list[str]:
        while self._losses and self._losses[0] < now - DAY:
            self._losses.popleft()
        found = []
        if self.heard - self._sound_at >= DEAD_AIR_SECONDS:
            found.append("dead air: it sends only silence; check the tuner, the cable and the volume")
        if self.heard < self._clipping_until:
            found.append("clipping: the input is too loud; turn it down while watching `bnsumd devices`")
        if count := len(self._losses):
            times = "once" if count == 1 else f"{count} times"
            found.append(f"lost audio {times} in the last day: the machine did not keep up")
        return found
