"""Dates and durations as feeds write them."""

import re
from calendar import timegm

from feedparser.datetimes import _parse_date

# feedparser takes these for UTC. IST is left out: it is India's, Ireland's and Israel's.
ZONES = {
    **dict.fromkeys(("BST", "CET", "MEZ", "WEST", "WAT"), "+0100"),
    **dict.fromkeys(("CEST", "MESZ", "EET", "SAST", "CAT"), "+0200"),
    **dict.fromkeys(("EEST", "MSK", "EAT"), "+0300"),
    **dict.fromkeys(("AWST", "HKT", "SGT"), "+0800"),
    **dict.fromkeys(("JST", "KST"), "+0900"),
    **{"ACST": "+0930", "AEST": "+1000", "ACDT": "+1030", "AEDT": "+1100", "NZST": "+1200", "NZDT": "+1300"},
    **{"NDT": "-0230", "BRT": "-0300", "NST": "-0330", "AKDT": "-0800", "AKST": "-0900", "HST": "-1000"},
}
YEAR_3000 = 32_503_680_000


def read_date(text: str) -> float | None:
    """Unix seconds."""
    rest, _, zone = " ".join(text.split()).rpartition(" ")
    parsed = _parse_date(f"{rest} {ZONES.get(zone.upper(), zone)}".strip())
    return float(timegm(parsed)) if parsed and 0 < timegm(parsed) < YEAR_3000 else None


def read_duration(text: str) -> float | None:
    """Seconds, from "3723", "62:03" or "1:02:03"."""
    if not re.fullmatch(r"\d{1,6}(:\d{1,2}){0,2}(\.\d+)?", text.strip()):
        return None
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":")))) or None
