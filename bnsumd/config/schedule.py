"""When an edition is due and when a live source listens. Moments are Unix times; no clock is read here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from math import inf
from typing import Literal

from bnsumd.config.times import HOUR, EditionTime, LiveWindow

# Work on an edition starts this long before its time, so that it is ready by then.
HEAD_START = 300.0
# A round up to this far in the future means that the clock was set back, and it still counts. One further
# ahead was held under a wild clock, and must not silence the days in between.
SET_BACK = 2 * 86_400.0
NEAR_MISS_SECONDS = 30 * 60
QUIET_MINUTE = 45  # in UTC; far from the bulletins on the hour and the half hour
SHORTEST_TAKE_SECONDS = 20 * 60
DAY_SECONDS = 24 * 3600

Stage = Literal["gathering", "rendering"] | None  # of the round that is being held, if one is


@dataclass(frozen=True, slots=True)
class Round:
    """One occasion on which the waiting stories were dealt with."""

    slot: float | None  # the configured time that it served
    held_at: float


@dataclass(frozen=True, slots=True)
class Appointment:
    slot: float
    begin: float


def next_appointment(
    times: Sequence[EditionTime], zone: tzinfo, rounds: Sequence[Round], now: float, since: float = -inf
) -> Appointment:
    """The edition to work on next; it is due if `begin` has come. Of many missed, only the last counts.

    The record of past rounds decides, never a timer. `since` is when the times were chosen: one that had
    passed by then was not missed.
    """
    slots = _slots_around(times, zone, now)
    last_held = max((past.held_at for past in rounds if past.held_at <= now + SET_BACK), default=-inf)
    served = {past.slot for past in rounds}
    latest = max(slot for slot in slots if slot <= now)
    unserved = [
        # Just after another round, a full head start would find nothing new.
        Appointment(slot, slot - min(HEAD_START, (slot - last_held) / 4))
        for slot in slots
        if slot >= latest and slot > max(last_held, since) and slot not in served
    ]
    # A catch-up within the next slot's head start would only be followed at once by another edition.
    due = [appointment for appointment in unserved if appointment.begin <= now]
    if due and rounds:
        return due[-1] if due[0].slot <= now else due[0]
    return unserved[0] if unserved else Appointment(slots[-1], now + SET_BACK)


def _slots_around(times: Sequence[EditionTime], zone: tzinfo, now: float) -> list[float]:
    """A time that the clocks repeat counts the first time round; one that they skip comes an hour on."""
    today = datetime.fromtimestamp(now, zone).date()
    days = [today + timedelta(days=offset) for offset in range(-8, 11)]
    return sorted(
        {
            datetime.combine(day, at.time, zone).timestamp()
            for day in days
            for at in times
            if day.weekday() in at.days
        }
    )


@dataclass(frozen=True, slots=True, order=True)
class Opening:
    start: float
    end: float


ALWAYS = Opening(-inf, inf)


def next_opening(windows: Sequence[LiveWindow], zone: tzinfo, now: float) -> Opening:
    """The stretch of listening that is under way, or else the next. Windows that touch are one stretch."""
    today = datetime.fromtimestamp(now, zone).date()
    days = [today + timedelta(offset) for offset in range(-2, 9)]
    openings = sorted(each for window in windows for day in days for each in _openings(window, day, zone))
    if not openings:
        return ALWAYS
    joined = openings[0]
    for opening in openings[1:]:
        if opening.start <= joined.end:
            joined = Opening(joined.start, max(joined.end, opening.end))
        elif joined.end > now:
            break
        else:
            joined = opening
    return joined


def daily_seconds(windows: Sequence[LiveWindow], zone: tzinfo, now: float) -> float:
    """How much the source hears in a day, counted from the present or next opening."""
    moment = max(now, next_opening(windows, zone, now).start)
    total, end = 0.0, moment + DAY_SECONDS
    while moment < end and (opening := next_opening(windows, zone, moment)).start < end:
        total += min(opening.end, end) - max(opening.start, moment)
        moment = opening.end
    return total


def take_end(start: float, window_end: float) -> float:
    """When to cut a take that goes on: hourly, unless that would leave a scrap at either end."""
    earliest = start + SHORTEST_TAKE_SECONDS
    end = earliest + (60 * QUIET_MINUTE - earliest) % 3600
    return end if window_end - end >= SHORTEST_TAKE_SECONDS else end + 3600


def near_misses(
    windows: Sequence[LiveWindow],
    editions: Sequence[EditionTime],
    zone: tzinfo,
    head_start: float,
    now: float,
) -> list[str]:
    """Warnings of windows whose news comes just too late for an edition.

    An edition is planned `head_start` seconds before it is due.
    """
    warnings: dict[tuple[LiveWindow, EditionTime], str] = {}
    for window in windows:
        for at in editions:
            for due in _slots_around([at], zone, now):
                opening = next_opening([window], zone, due - head_start)
                under_way = opening.start < due - head_start
                if _just_misses(opening, due, under_way, hourly=window.each_hour is not None):
                    enough = datetime.fromtimestamp(opening.end + head_start, zone)
                    warnings.setdefault(
                        (window, at),
                        f'the window "{window.text}" just misses the {at} edition, so its newest '
                        f"stories wait for the next one; an edition at {enough:%H:%M} would have them",
                    )
    return list(warnings.values())


def _just_misses(opening: Opening, due: float, under_way: bool, *, hourly: bool) -> bool:
    if under_way:
        return opening.end <= due + NEAR_MISS_SECONDS
    # An hourly window always has a turn soon after an edition, wherever the edition is put.
    return opening.start <= due + (0 if hourly else NEAR_MISS_SECONDS)


def _openings(window: LiveWindow, day: date, zone: tzinfo) -> Iterator[Opening]:
    if day.weekday() not in window.days:
        return
    if window.each_hour is None:
        start, end = (_moment(day, minute, zone) for minute in (window.start, window.end))
        # A start in the hour that spring skips falls an hour later, which may be after the end.
        yield Opening(start, end if end > start else start + 60 * (window.end - window.start))
        return
    first, last = window.each_hour
    for minute in range(first, window.end, HOUR):
        if minute >= window.start:
            for fold in (0, 1):  # the hour that autumn repeats has two bulletins
                start = _moment(day, minute, zone, fold)
                yield Opening(start, start + 60 * (last - first))


def _moment(day: date, minute: int, zone: tzinfo, fold: int = 0) -> float:
    local = datetime.combine(day, time(), zone) + timedelta(minutes=minute)
    return local.replace(fold=fold).timestamp()
