"""Joins neighbouring phrases into turns, most alike first, looking some seconds ahead."""

import numpy as np

from bnsumd.listening.features import FRAME_RATE
from bnsumd.listening.phrases import Phrase
from bnsumd.listening.prints import strangeness, unit

LOOKAHEAD = 8 * FRAME_RATE
LONGEST_WAIT = 25 * FRAME_RATE
SAME_TURN = 0.6  # strangeness


class TurnJoiner:
    def __init__(self) -> None:
        self._waiting: list[Phrase] = []

    def push(self, phrases: list[Phrase], now: int | None) -> list[list[Phrase]]:
        """The turns that have closed by frame `now`, or all of them. A long turn comes in parts."""
        self._waiting += phrases
        closed = []
        for turn in _joined(self._waiting):
            if now is not None and turn[-1].end > now - LOOKAHEAD:
                if turn[0].start < now - LONGEST_WAIT:
                    closed.append([turn[0], *(one for one in turn[1:] if one.end <= now - LOOKAHEAD)])
                break
            closed.append(turn)
        del self._waiting[: sum(map(len, closed))]
        return closed

    def waits_before(self, frame: int) -> bool:
        return bool(self._waiting) and self._waiting[0].start < frame


def _joined(phrases: list[Phrase]) -> list[list[Phrase]]:
    turns = [[phrase] for phrase in phrases]
    prints = np.array([phrase.print for phrase in phrases])
    seconds = np.array([phrase.seconds for phrase in phrases], np.float32)
    while len(turns) > 1:
        directions = unit(prints)
        apart = strangeness(np.vecdot(directions[:-1], directions[1:]), seconds[:-1], seconds[1:])
        first = int(apart.argmin())
        if apart[first] > SAME_TURN:
            break
        turns[first] += turns.pop(first + 1)
        for totals in (prints, seconds):
            totals[first] += totals[first + 1]
            totals[first + 1 : -1] = totals[first + 2 :]
        prints, seconds = prints[:-1], seconds[:-1]
    return turns
