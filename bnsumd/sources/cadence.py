"""Tells a rolling newscast from a run of distinct items by titles, times and lengths, in seconds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

LONGEST_BULLETIN = 16 * 60
SOONEST, LATEST = 14 * 60, 6.5 * 3600  # from one bulletin to the next
CLOCK, CLOCK_SLACK = 30 * 60, 4 * 60
CONVINCING = 4  # points of evidence

# Two numbers (a date, or hours and minutes), or an hour with its unit.
_TIME = re.compile(r"\d\D{1,12}\d|\d{4}|\d\s?(?:[ap]\.?m|h|uhr|uur|horas?|heures?|o'clock|gmt|utc)\b")


@dataclass(frozen=True, slots=True)
class Airing:
    title: str
    aired_at: float
    seconds: float


def rolling_evidence(airings: Sequence[Airing]) -> int:
    """Up to 4 points; 0 for what is too long or too rare to be a newscast. Takes the oldest first."""
    if len(airings) < 2:
        return 0
    gaps = [later.aired_at - earlier.aired_at for earlier, later in pairwise(airings)]
    length = median(airing.seconds for airing in airings)
    if length > LONGEST_BULLETIN or median(gaps) > LATEST:
        return 0
    on_the_clock = _most([gap >= SOONEST and (gap + CLOCK_SLACK) % CLOCK <= 2 * CLOCK_SLACK for gap in gaps])
    one_length = _most([abs(airing.seconds - length) <= length / 4 for airing in airings])
    return on_the_clock + one_length + _title_points(airings)


def _title_points(airings: Sequence[Airing]) -> int:
    """2 if the titles differ in nothing or in a time, 1 if in some other number, else 0."""
    titles = [airing.title.casefold() for airing in airings]
    shapes = [re.sub(r"\d+\s?(?:[ap]\.?m\b)?", "#", title) for title in titles]
    # Neighbours are compared, because a weekday or a month in the title changes once a day at most.
    if not _most([earlier == later for earlier, later in pairwise(shapes)]):
        return 0
    return 2 if len(set(titles)) == 1 or _most([bool(_TIME.search(title)) for title in titles]) else 1


def _most(facts: Sequence[bool]) -> bool:
    return 3 * sum(facts) >= 2 * len(facts)
