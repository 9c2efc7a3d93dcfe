"""Time zones as people name them. Advice names only zones that fit what was typed."""

import re
from datetime import date, datetime, timedelta
from difflib import get_close_matches
from zoneinfo import ZoneInfo, available_timezones

OFFSET = re.compile(r"(?:gmt|utc)?_?([-+−])_?(\d\d?)(?:[:.]?(\d\d))?")
MOST_EXAMPLES = 4
NEAR_SPELLING = 0.8  # difflib's usual 0.6 takes Beijing for Beirut


def zone_name(name: str) -> str:
    """The zone's name as the tz database spells it. Raises ValueError with a message for the user."""
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = {zone.lower(): zone for zone in available_timezones()}
    typed = name.lower().replace(" ", "_")
    if typed in zones:
        return zones[typed]
    by_rules: dict[object, str] = {}
    for zone in _fitting(typed, _places()):
        by_rules.setdefault(frozenset(_seasons(zone).items()), zone)
    if by_rules:
        listed = " or ".join(f'"{zone}"' for zone in list(by_rules.values())[:MOST_EXAMPLES])
        raise ValueError(f'"{name}" is not a time zone; name your own, like {listed}')
    raise ValueError(f'"{name}" is not a time zone; name the nearest large city, in the form Continent/City')


def _fitting(typed: str, zones: list[str]) -> list[str]:
    """The zones with that offset in winter, that abbreviation, or a city that is spelt much like it."""
    if offset := OFFSET.fullmatch(typed):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)) * (1 if offset[1] == "+" else -1)
        return [zone for zone in zones if min(_seasons(zone).values()) == shift]
    if abbreviated := [zone for zone in zones if typed.upper() in _seasons(zone)]:
        return abbreviated
    cities = {zone: zone.rpartition("/")[2].lower() for zone in zones}
    near = get_close_matches(typed.rpartition("/")[2], cities.values(), 1, NEAR_SPELLING)
    return [zone for zone, city in cities.items() if city in near]


def _seasons(zone: str) -> dict[str | None, timedelta]:
    """Its offsets in January and July, by their abbreviations."""
    moments = (datetime(date.today().year, month, 15, tzinfo=ZoneInfo(zone)) for month in (1, 7))
    return {moment.tzname(): moment.utcoffset() or timedelta() for moment in moments}


def _places() -> list[str]:
    """The cities' zones, best known first: those that Windows lists, and then those of large countries."""
    from babel.core import get_global

    listed, available = set(get_global("windows_zone_mapping").values()), available_timezones()
    ranked = sorted(
        (zone not in listed, -len(zones), zone)
        for zones in get_global("territory_zones").values()
        for zone in zones
    )
    # Etc/GMT+1 and its like have no summer time, and their sign is the reverse of the usual one.
    return [zone for *_, zone in ranked if zone in available and not zone.startswith("Etc/")]
