"""Time within a recording, counted in whole samples so that nothing drifts."""

from dataclasses import dataclass
from typing import Self

RATE = 16_000


def samples(seconds: float) -> int:
    return round(seconds * RATE)


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """The samples from `start` up to, but not including, `end`."""

    start: int
    end: int

    @classmethod
    def from_seconds(cls, start: float, end: float) -> Self:
        return cls(samples(start), samples(end))

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def seconds(self) -> float:
        return self.length / RATE

    def overlap(self, other: "Span") -> int:
        return max(0, min(self.end, other.end) - max(self.start, other.start))
