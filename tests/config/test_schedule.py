from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnsumd.config.schedule import HEAD_START, Round, next_appointment
from bnsumd.config.times import EditionTime, parse_edition_time

BERLIN = ZoneInfo("Europe/Berlin")
SEVEN = [EditionTime(time(7))]
DAY = 86_400


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN).timestamp()


def served(text):
    return Round(at(text), at(text) - 200)


def live_through(times, moments, rounds):
    """Holds a round at each of the moments when one is due, as the daemon would."""
    held = []
    for now in moments:
        appointment = next_appointment(times, BERLIN, [*rounds, *held], now)
        if appointment.begin <= now:
            held.append(Round(appointment.slot, now))
    return held


def test_work_begins_ahead_of_the_configured_time():
    appointment = next_appointment(SEVEN, BERLIN, [served("2026-05-04 07:00")], at("2026-05-04 12:00"))
    assert (appointment.slot, appointment.begin) == (
        at("2026-05-05 07:00"),
        at("2026-05-05 07:00") - HEAD_START,
    )


def test_a_new_installation_is_due_at_once_and_keeps_the_coming_time():
    start = int(at("2026-05-04 06:58"))
    first, second = live_through(SEVEN, range(start, start + 600), [])
    assert first.held_at == start
    assert start + 60 < second.held_at < second.slot == at("2026-05-04 07:00")


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["Mon-Fri 06:30", "Sat,Sun 09:00"], ["Fri 06:30", "Sat 09:00", "Sun 09:00", "Mon 06:30"]),
        (["weekdays 7h"], ["Fri 07:00", "Mon 07:00"]),
        (["Sun 9am"], ["Sun 09:00"]),
    ],
)
def test_each_day_has_its_own_times(typed, expected):
    start = int(at("2026-05-07 12:00"))
    moments = range(start, start + 4 * DAY, 900)
    held = live_through(list(map(parse_edition_time, typed)), moments, [Round(None, start)])
    assert [f"{datetime.fromtimestamp(each.slot, BERLIN):%a %H:%M}" for each in held] == expected


def test_a_week_of_downtime_gives_one_catch_up():
    back = int(at("2026-05-11 15:00"))
    held = live_through(SEVEN, range(back, back + 3600, 60), [served("2026-05-04 07:00")])
    assert held == [Round(at("2026-05-11 07:00"), back)]


def test_a_catch_up_just_before_the_next_time_serves_both():
    back = int(at("2026-05-11 06:57"))
    held = live_through(SEVEN, range(back, back + 600, 5), [served("2026-05-04 07:00")])
    assert held == [Round(at("2026-05-11 07:00"), back)]


@pytest.mark.parametrize("eve", ["2026-03-28", "2026-10-24"])
def test_a_time_that_the_clocks_skip_or_repeat_comes_once(eve):
    start = int(at(f"{eve} 12:00"))
    assert (
        len(live_through([EditionTime(time(2, 30))], range(start, start + DAY, 60), [served(f"{eve} 02:30")]))
        == 1
    )


@pytest.mark.parametrize("back", [600, 3600, DAY])
def test_a_clock_set_back_repeats_no_edition(back):
    now = int(at("2026-05-04 07:05"))
    assert live_through(SEVEN, range(now - back, now + 3600, 60), [served("2026-05-04 07:00")]) == []


def test_a_spell_in_the_far_future_does_not_silence_the_present():
    rounds = [served("2026-05-04 07:00"), served("2037-01-01 07:00")]
    assert next_appointment(SEVEN, BERLIN, rounds, at("2026-05-04 12:00")).slot == at("2026-05-05 07:00")


def test_moving_the_time_to_earlier_today_gives_no_extra_edition():
    appointment = next_appointment(
        [EditionTime(time(6))], BERLIN, [served("2026-05-04 07:00")], at("2026-05-04 12:00")
    )
    assert appointment.slot == at("2026-05-05 06:00")


@given(st.sets(st.builds(time, st.integers(0, 23), st.sampled_from([0, 20, 40])), min_size=1, max_size=4))
def test_a_running_daemon_serves_each_time_once_and_never_late(times):
    start = int(at("2026-05-04 23:50"))
    held = live_through(list(map(EditionTime, times)), range(start, start + DAY, 120), [Round(None, start)])
    assert [datetime.fromtimestamp(each.slot, BERLIN).time() for each in held] == sorted(times)
    assert all(each.slot - HEAD_START <= each.held_at <= each.slot for each in held)
