"""The edition times in force and since when, so that saving a time that has passed makes no edition."""

from dataclasses import dataclass
from math import inf
from zoneinfo import ZoneInfo, available_timezones

from bnsumd.config import Digest
from bnsumd.config.schedule import Appointment, Round, next_appointment
from bnsumd.config.times import parse_edition_time
from bnsumd.store import codec, digests, editions
from bnsumd.store.database import Database


@dataclass(frozen=True, slots=True)
class Timetable:
    times: tuple[str, ...]
    zone: str
    since: float | None = None


def appointment(db: Database, digest_id: int | None, digest: Digest, now: float) -> Appointment:
    """The digest's next edition. `digest_id` is None if the daemon has not seen the digest yet."""
    if digest_id is None:
        return next_appointment(digest.at, digest.zone, [], now)
    return _next(editions.rounds(db, digest_id), _in_force(db, digest_id, digest, now), digest.zone, now)


def adopt(db: Database, digest_id: int, digest: Digest, now: float) -> None:
    digests.update(db, digest_id, timetable=codec.dump(Timetable, _in_force(db, digest_id, digest, now)))


def _in_force(db: Database, digest_id: int, digest: Digest, now: float) -> Timetable:
    """An edition that was overdue under the old times stays due under the new ones."""
    times, zone = tuple(map(str, digest.at)), str(digest.zone)
    if (stored := digests.get(db, digest_id).timetable) is None:
        return Timetable(times, zone)
    old = codec.load(Timetable, stored)
    if (old.times, old.zone) == (times, zone):
        return old
    # A machine's own zone may have no name.
    old_zone = ZoneInfo(old.zone) if old.zone in available_timezones() else digest.zone
    is_overdue = _next(editions.rounds(db, digest_id), old, old_zone, now).slot <= now
    return Timetable(times, zone, old.since if is_overdue else now)


def _next(rounds: list[Round], timetable: Timetable, zone: ZoneInfo, now: float) -> Appointment:
    # A change that lies in the future was made under a wrong clock, and must not silence the days until then.
    since = timetable.since if timetable.since and timetable.since <= now else -inf
    return next_appointment([*map(parse_edition_time, timetable.times)], zone, rounds, now, since)
