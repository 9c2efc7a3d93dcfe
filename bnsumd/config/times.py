"""Days and times as people write them: "Sat,Sun 9am", "Mon-Fri 06:00-06:30", "hourly :00-:06"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import time

HOUR = 60
DAY = 24 * HOUR
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
EVERY_DAY = frozenset(range(7))
DAY_GROUPS = {"daily": "mon-sun", "weekdays": "mon-fri", "weekends": "sat-sun", "weekend": "sat-sun"}

CLOCK = r"\d{1,2}(?:[:.h]\d\d(?::00)?|h)?(?: ?[ap]m)?"
DAYS_AND_TIME = re.compile(rf"(?P<days>[a-z, -]*?) ?(?P<at>{CLOCK})")
# A comma parts two times only after a time, since days have commas too: "Sat,Sun 09:00".
BETWEEN_TIMES = re.compile(r"(?<=[\dmh.])\s*(?:,|&|(?<=\s)and\b)", re.IGNORECASE)
HOURLY = re.compile(r"\bhourly :?(\d\d?)-:?(\d\d?)(?![\d:])")
DAYS_AND_HOURS = re.compile(rf"(?P<days>[a-z, -]*?) ?(?:(?P<start>{CLOCK})-(?P<end>{CLOCK}))?")


@dataclass(frozen=True, slots=True)
class LiveWindow:
    """Times are minutes on the local clock. An end past midnight, or past the hour, counts on."""

    text: str
    days: frozenset[int]  # on which it opens; Monday is 0
    start: int
    end: int
    each_hour: tuple[int, int] | None = None  # only this part of each hour from `start` to `end`


@dataclass(frozen=True, slots=True)
class EditionTime:
    time: time
    days: frozenset[int] = EVERY_DAY  # Monday is 0

    def __str__(self) -> str:
        """As it can be typed: "07:00", or "Mon-Fri 06:30"."""
        runs: list[list[str]] = []
        for day in sorted(self.days if self.days != EVERY_DAY else ()):
            if day - 1 not in self.days:
                runs.append([])
            runs[-1].append(WEEKDAYS[day][:3].title())
        days = ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(run) for run in runs)
        return f"{days} {self.time:%H:%M}".strip()

    def __format__(self, pattern: str) -> str:
        return format(self.time, pattern) if pattern else str(self)


def split_times(text: str) -> list[str]:
    """Each with its own days. In "Mon-Fri 06:30, 18:00" they hold for both. A semicolon ends them."""
    times = []
    for clause in re.split("[;\n]", text):
        days = ""
        for part in filter(None, map(str.strip, BETWEEN_TIMES.split(clause))):
            times.append(days + part if part[0].isdigit() else part)
            days = re.split(r"\d", times[-1])[0]
    return times


def join_times(times: Sequence[EditionTime]) -> str:
    """Writes times so that `split_times` reads them back. If any has days, a daily one says "daily"."""
    has_days = any(at.days != EVERY_DAY for at in times)
    return ", ".join(f"daily {at}" if has_days and at.days == EVERY_DAY else str(at) for at in times)


def parse_edition_time(text: str) -> EditionTime:
    """Raises ValueError with a message for the user."""
    try:
        match = DAYS_AND_TIME.fullmatch(_plain(text))
        if not match or (minute := _clock(match["at"])) >= DAY:
            raise ValueError("is not a time of day")
        return EditionTime(time(*divmod(minute, HOUR)), _days(match["days"]))
    except ValueError as error:
        raise ValueError(f'"{text}" {error}; write it like "07:00" or "Mon-Fri 06:30"') from None


def parse_window(text: str) -> LiveWindow:
    """Raises ValueError with a message for the user."""
    try:
        return _parse(text)
    except ValueError as error:
        raise ValueError(
            f'the window "{text}" {error}; write it like "Mon-Fri 06:00-06:30" or "hourly :00-:06"'
        ) from None


def _plain(text: str) -> str:
    spaced = re.sub(r"(?<![a-z])([ap])\.?m\b\.?", r"\1m", " ".join(text.lower().split()))
    listed = re.sub(r"(?<=[a-z])(?: ?[/&] ?| and (?=[a-z])|:? at |: )", " ", spaced)  # "Sat and Sun at 9"
    return re.sub(r" ?[-–—−] ?| to ", "-", listed)


def _parse(text: str) -> LiveWindow:
    plain = _plain(text)
    hourly = HOURLY.search(plain)
    rest = DAYS_AND_HOURS.fullmatch(" ".join(HOURLY.sub("", plain, count=1).split()))
    if not plain or not rest or "hourly" in rest["days"]:
        raise ValueError("cannot be read")
    start, end = 0, DAY
    if rest["start"]:
        if rest["end"].endswith("pm") and not rest["start"].endswith("m"):
            raise ValueError("needs am or pm on both times")
        start, end = _stretch(_clock(rest["start"]), _clock(rest["end"]), DAY)
    each_hour = _stretch(int(hourly[1]), int(hourly[2]), HOUR) if hourly else None
    return LiveWindow(text, _days(rest["days"]), start, end, each_hour)


def _stretch(start: int, end: int, period: int) -> tuple[int, int]:
    if start >= period or end > period:
        raise ValueError("has a time that is not on the clock")
    if start == end:
        raise ValueError("ends when it starts")
    return start, end if end > start else end + period


def _clock(text: str) -> int:
    hour, minute, *_ = (*map(int, re.findall(r"\d+", text)), 0)
    if minute >= HOUR or (text.endswith("m") and not 1 <= hour <= 12):
        raise ValueError(f"has {text}, which is not on the clock")
    if text.endswith("m"):
        hour = hour % 12 + (12 if text.endswith("pm") else 0)
    return hour * HOUR + minute


def _days(text: str) -> frozenset[int]:
    days: set[int] = set()
    for part in text.replace(",", " ").split():
        first, dash, last = DAY_GROUPS.get(part, part).partition("-")
        start, end = _day(first), _day(last if dash else first)
        days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    return frozenset(days) or EVERY_DAY


def _day(name: str) -> int:
    for number, weekday in enumerate(WEEKDAYS):
        if len(name) >= 2 and f"{weekday}s".startswith(name):
            return number
    raise ValueError(f'has "{name}", which is not a day')
