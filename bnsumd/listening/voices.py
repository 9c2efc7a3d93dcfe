"""Online clustering of turns into voices."""

import numpy as np

from bnsumd.listening.features import Floats


class Voices:
    def __init__(self) -> None:
        self._prints: list[Floats] = []

    def assign(self, print: Floats) -> int:
        scores = [float(print @ one / np.linalg.norm(print) / np.linalg.norm(one)) for one in self._prints]
        if scores and max(scores) > 0.65:
            best = int(np.argmax(scores))
            self._prints[best] = self._prints[best] + print
            return best
        self._prints.append(print)
        return len(self._prints) - 1
