"""Dates and durations as feeds write them."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache
from itertools import product

from dateutil import parser

# Hours east of UTC. IST is left out: it is India's, Ireland's and Israel's.
ZONES = {
    **dict.fromkeys(("BST", "CET", "MEZ", "WEST", "WAT"), 1),
    **dict.fromkeys(("CEST", "MESZ", "EET", "SAST", "CAT"), 2),
    **dict.fromkeys(("EEST", "MSK", "EAT"), 3),
    **dict.fromkeys(("AWST", "HKT", "SGT"), 8),
    **{"JST": 9, "KST": 9, "ACST": 9.5, "AEST": 10, "ACDT": 10.5, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"NDT": -2.5, "BRT": -3, "ADT": -3, "NST": -3.5, "AST": -4, "AKDT": -8, "AKST": -9, "HST": -10},
    **{"EDT": -4, "EST": -5, "ET": -5, "CDT": -5, "CST": -6, "CT": -6},
    **{"MDT": -6, "MST": -7, "MT": -7, "PDT": -7, "PST": -8, "PT": -8},
}
ENGLISH_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# For a feed that states no language, or another than that of its dates. Each takes memory, so not all.
LANGUAGES = "de es fr it pt nl ru pl sv da nb fi cs tr el hu ro uk ca id ar he hi zh"
STANDARD = re.compile(rf"\w+, \d\d? (?i:{'|'.join(ENGLISH_MONTHS)}) [12]\d{{3}} [\d:]{{8}} (GMT|[+-]\d{{4}})")
WORD = r"(?P<month>[^\d\s.,/-]{2,20}|\d\d?月)"
DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
DAY_FIRST = re.compile(rf"(?<![\d:]){DAY}[ -](?:de )?{WORD}[., -]+(?:de )?(?P<year>\d{{4}}|\d\d)(?![\d:])")
MONTH_FIRST = re.compile(rf"{WORD}\.? {DAY},? (?P<year>\d{{4}})\b")
YEAR_FIRST = re.compile(r"(?P<year>\d{4})[-/.年년] ?(?P<month>\d\d?)[-/.月월] ?(?P<day>\d\d?)[日일T]?")
NUMBERS = re.compile(r"(?<![\d:.-])(\d\d?)([./ -])(\d\d?)\2(\d{4})\b")
YEARS = range(1990, 2200)  # a missing date is often written as 1970, year 1 or year 9999


def read_date(text: str, language: str = "") -> float | None:
    """Unix seconds. A date with no zone, or one that is not known, is taken for UTC."""
    text = " ".join(text[:100].split())
    try:
        if re.fullmatch(r"\d{10}(\d{3})?", text):
            return float(text[:10])
        if STANDARD.fullmatch(text):  # nearly all are, and this takes a tenth of the time
            with suppress(ValueError):
                return _timestamp(parsedate_to_datetime(text))
        # dateutil reads GMT+2 as POSIX does, with the sign reversed.
        day, rest = _split_day(re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", text), language)
        if not day:
            return _timestamp(parser.parse(rest, default=datetime.min, tzinfos=_offset))
        return _at(day, rest)
    except (ValueError, ArithmeticError):
        return None


def end_of_year(text: str) -> float | None:
    """The end of the year that a date names, for a date that cannot be read otherwise."""
    year = re.search(r"(?<![\d+])20\d\d(?!\d)", text[:100])
    return datetime(int(year[0]) + 1, 1, 1, tzinfo=UTC).timestamp() if year else None


def _at(day: date, time: str) -> float | None:
    """A time or a zone that cannot be read must not cost the day: old news would pass for new."""
    with suppress(ValueError, ArithmeticError):
        clock = parser.parse(f"2000-01-01 {time}", fuzzy=True, tzinfos=_offset)
        return _timestamp(datetime.combine(day, clock.timetz()))
    found = re.search(r"(?<![\d+-])([01]?\d|2[0-4])[:.]([0-5]\d)", time)
    passed = timedelta(hours=int(found[1]), minutes=int(found[2])) if found else timedelta()
    return _timestamp(datetime(day.year, day.month, day.day) + passed)


def _timestamp(moment: datetime) -> float | None:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment.year in YEARS else None


def _split_day(text: str, language: str) -> tuple[date | None, str]:
    """The day and what follows it. dateutil knows only English, and takes a Spanish Tuesday for March."""
    if named := YEAR_FIRST.search(text) or DAY_FIRST.search(text) or MONTH_FIRST.search(text):
        year = int(named["year"]) if len(named["year"]) == 4 else datetime.strptime(named["year"], "%y").year
        month = _month(named["month"].casefold().removesuffix("月"), language)
        if (day := int(named["day"])) <= 31:  # a 31st of September is a slip for the 30th
            day = min(day, monthrange(year, month)[1])
        return date(year, month, day), text[named.end() :]
    if numbers := NUMBERS.search(text):
        first, second = int(numbers[1]), int(numbers[3])
        if numbers[2] == "/" and first != second and max(first, second) <= 12:
            raise ValueError("day and month could be either way round")
        month, day = (first, second) if second > 12 else (second, first)
        return date(int(numbers[4]), month, day), text[numbers.end() :]
    return None, text


def _month(word: str, language: str) -> int:
    if word.isdecimal():
        return int(word)
    if word in ENGLISH_MONTHS:
        return ENGLISH_MONTHS.index(word) + 1
    for each in (re.split("[-_]", language.lower())[0][:3], "en", *LANGUAGES.split()):
        if len(months := {number for name, number in _month_names(each) if name.startswith(word)}) == 1:
            return months.pop()
    raise ValueError("not a month")


@cache
def _month_names(language: str) -> list[tuple[str, int]]:
    from babel import Locale, localedata

    if not (language.isalpha() and localedata.exists(language)):
        return []
    months = Locale(language).months
    forms = product(("format", "stand-alone"), ("wide", "abbreviated"))
    return [(name.casefold(), number) for use, width in forms for number, name in months[use][width].items()]


def _offset(zone: str | None, seconds: int | None) -> int:
    return seconds or round(ZONES.get(zone or "", 0) * 3600)


def read_duration(text: str) -> float | None:
    """Seconds, from "3723", "62:03" or "1:02:03"."""
    if not re.fullmatch(r"\d{1,6}(:\d{1,2}){0,2}(\.\d+)?", text.strip()):
        return None
    return sum(float(part) * 60**place for place, part in enumerate(reversed(text.split(":")))) or None
