import math
from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest

from bnsumd.config.schedule import ALWAYS, daily_seconds, near_misses, next_opening, take_end
from bnsumd.config.times import EditionTime, parse_window

BERLIN = ZoneInfo("Europe/Berlin")


def openings(texts, start, count, zone=BERLIN):
    """The next openings, each as its local start and its real length in minutes."""
    windows, now = [parse_window(text) for text in texts], datetime.fromisoformat(start)
    moment, found = now.replace(tzinfo=zone).timestamp(), []
    for _ in range(count):
        opening = next_opening(windows, zone, moment)
        local = datetime.fromtimestamp(opening.start, zone)
        found.append((f"{local:%a %H:%M}", (opening.end - opening.start) / 60))
        moment = opening.end
    return found


def test_no_windows_means_always():
    assert next_opening([], BERLIN, 0) == ALWAYS


def test_weekdays_skip_the_weekend():
    found = openings(["Mon-Fri 06:00-06:30"], "2026-01-09 06:10", 2)
    assert found == [("Fri 06:00", 30), ("Mon 06:00", 30)]


def test_a_window_across_midnight_belongs_to_the_day_it_opens():
    assert openings(["Fri 23:30-00:30"], "2026-01-10 00:10", 2) == [("Fri 23:30", 60)] * 2


def test_hourly_across_the_hour_and_within_hours():
    found = openings(["22:00-00:30 hourly :58-:05"], "2026-01-10 00:01", 3)
    assert found == [("Fri 23:58", 7), ("Sat 22:58", 7), ("Sat 23:58", 7)]


def test_hourly_follows_the_local_hour():
    assert openings(["hourly :00-:06"], "2026-01-10 09:10", 1, ZoneInfo("Asia/Kolkata")) == [("Sat 10:00", 6)]


def test_windows_that_touch_are_one():
    assert openings(["06:06-06:30", "hourly :00-:06"], "2026-01-10 05:30", 1) == [("Sat 06:00", 30)]


@pytest.mark.parametrize(
    ("text", "start", "expected"),
    [
        ("hourly :00-:06", "2026-03-29 00:30", [("Sun 01:00", 6), ("Sun 03:00", 6), ("Sun 04:00", 6)]),
        ("hourly :00-:06", "2026-10-25 01:30", [("Sun 02:00", 6), ("Sun 02:00", 6), ("Sun 03:00", 6)]),
        ("02:30-03:15", "2026-03-29 00:30", [("Sun 03:30", 45), ("Mon 02:30", 45)]),
        ("02:00-02:30", "2026-10-25 00:30", [("Sun 02:00", 30), ("Mon 02:00", 30)]),
        ("01:00-04:00", "2026-10-25 00:30", [("Sun 01:00", 240), ("Mon 01:00", 180)]),
    ],
)
def test_clock_changes(text, start, expected):
    assert openings([text], start, len(expected)) == expected


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("Mon-Fri 06:30-07:00", "07:10"),
        ("Sun 07:15-07:30", "07:40"),
        ("hourly :00-:06", "07:16"),
        ("hourly :30-:35", None),
        ("06:00-06:30", None),
        ("05:00-12:00", None),
        ("18:00-18:30", None),
    ],
)
def test_a_window_that_just_misses_an_edition(text, mend):
    warnings = near_misses([parse_window(text)], [EditionTime(time(7))], BERLIN, 600, 1_768_000_000)
    assert [f"an edition at {mend}" in warning for warning in warnings] == ([True] if mend else [])


@pytest.mark.parametrize(
    ("texts", "minutes"),
    [([], 1440), (["hourly :00-:06"], 144), (["Sun 06:00-06:30", "Sun 18:00-18:10"], 40)],
)
def test_how_much_is_heard_in_a_day(texts, minutes):
    assert daily_seconds([parse_window(text) for text in texts], BERLIN, 1_768_000_123) == 60 * minutes


@pytest.mark.parametrize(
    ("start", "window_end", "cut"),
    [(0, math.inf, 45), (44, math.inf, 105), (45, math.inf, 105), (0, 60, 105)],
)
def test_a_long_take_is_cut_at_a_quarter_to_the_hour(start, window_end, cut):
    assert take_end(60 * start, 60 * window_end) == 60 * cut
