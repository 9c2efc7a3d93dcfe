"""Tells a rolling newscast, whose bulletins retell the same stories, from a feed of distinct items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from bnsumd.analysis import Story
from bnsumd.edition.values import Recording
from bnsumd.span import RATE

LONGEST_BULLETIN = 16 * 60  # seconds, like those below
SOONEST, LATEST = 14 * 60, 6.5 * 3600  # from one bulletin to the next
CLOCK, CLOCK_SLACK = 30 * 60, 4 * 60
LIVE_BREAK = 5 * 60  # this long with no story ends a bulletin on live radio
CONVINCING = 4  # points of evidence

# Two numbers (a date, or hours and minutes), or an hour with its unit.
_TIME = re.compile(r"\d\D{1,12}\d|\d{4}|\d\s?(?:[ap]\.?m|h|uhr|uur|horas?|heures?|o'clock|gmt|utc)\b")


@dataclass(frozen=True, slots=True)
class Bulletin:
    title: str
    aired_at: float
    seconds: float
    stories: tuple[tuple[int, Story], ...]  # each with its recording's id


def is_rolling(recordings: Sequence[Recording]) -> bool:
    """Whether these recordings of one source look like a rolling newscast."""
    return _roll(_bulletins(recordings))


def superseded(recordings: Sequence[Recording]) -> set[tuple[int, Story]]:
    """The stories of one source that a newer bulletin replaces, each with its recording's id."""
    source, bulletins = recordings[0].source, _bulletins(recordings)
    if source.rolling is None and _roll(bulletins):
        # A documentary in a newscast's feed is no bulletin: it neither replaces one nor is replaced.
        bulletins = [bulletin for bulletin in bulletins if bulletin.seconds <= 2 * LONGEST_BULLETIN]
    elif not source.rolling or not bulletins:
        return set()
    # The newest take may have been cut short by the edition itself, or be a stray remark between songs.
    usual = median(len(bulletin.stories) for bulletin in bulletins)
    while source.live and len(bulletins[-1].stories) < usual / 2:
        bulletins.pop()
    return {story for bulletin in bulletins[:-1] for story in bulletin.stories}


def _bulletins(recordings: Sequence[Recording]) -> list[Bulletin]:
    """Oldest first. A live take may hold several, and a dropout spreads one over several takes."""
    found: list[Bulletin] = []
    for recording in sorted(recordings, key=lambda recording: (recording.aired_at, recording.id)):
        stories = tuple((recording.id, story) for story in recording.stories)
        if recording.source.live:
            for keyed in stories:
                start, end = (recording.aired_at + at / RATE for at in (keyed[1].start, keyed[1].end))
                if found and start - found[-1].aired_at - found[-1].seconds < LIVE_BREAK:
                    last = found.pop()
                    found.append(Bulletin("", last.aired_at, end - last.aired_at, (*last.stories, keyed)))
                else:
                    found.append(Bulletin("", start, end - start, (keyed,)))
        elif stories:
            found.append(
                Bulletin(recording.title, recording.aired_at, recording.analysis.length / RATE, stories)
            )
    return found


def _roll(bulletins: Sequence[Bulletin]) -> bool:
    if len(bulletins) < 2:
        return False
    gaps = [later.aired_at - earlier.aired_at for earlier, later in pairwise(bulletins)]
    length = median(bulletin.seconds for bulletin in bulletins)
    if length > LONGEST_BULLETIN or median(gaps) > LATEST:
        return False
    on_the_clock = _most([gap >= SOONEST and (gap + CLOCK_SLACK) % CLOCK <= 2 * CLOCK_SLACK for gap in gaps])
    one_length = _most([abs(bulletin.seconds - length) <= length / 4 for bulletin in bulletins])
    several_stories = min(2, median(len(bulletin.stories) for bulletin in bulletins) - 1)
    return on_the_clock + one_length + several_stories + _title_points(bulletins) >= CONVINCING


def _title_points(bulletins: Sequence[Bulletin]) -> int:
    """2 if the titles differ in nothing or in a time, 1 if in some other number, else 0."""
    titles = [bulletin.title.casefold() for bulletin in bulletins]
    shapes = [re.sub(r"\d+\s?(?:[ap]\.?m\b)?", "#", title) for title in titles]
    # Neighbours are compared, because a weekday or a month in the title changes once a day at most.
    if not _most([earlier == later for earlier, later in pairwise(shapes)]):
        return 0
    return 2 if len(set(titles)) == 1 or _most([bool(_TIME.search(title)) for title in titles]) else 1


def _most(facts: Sequence[bool]) -> bool:
    return 3 * sum(facts) >= 2 * len(facts)
