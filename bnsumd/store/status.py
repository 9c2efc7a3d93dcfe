"""How things stand, for `bnsumd status`, the page and the metrics. It only reads."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Literal

from bnsumd.config import Config, Digest, Source
from bnsumd.config.schedule import Round, next_appointment
from bnsumd.extras import has_extra
from bnsumd.store import digests, editions, recordings, requests, settings, sources, timetable
from bnsumd.store.database import Database
from bnsumd.store.home import reserve_missing
from bnsumd.store.recordings import Recording
from bnsumd.store.sources import SourceRecord

Health = Literal["new", "ok", "degraded", "failing", "paused", "unused"]

DISK_FULL = "the disk is full, or nearly; work resumes when there is room"
EMPTY, EMPTY_SECONDS = "the feed lists no episodes", 86_400  # some are empty between their bulletins
UNUSED = "no digest takes it, so it is not fetched; name it in a digest's sources, or remove it"
NOT_NEWS = "does not sound like news (a long interview?), so only its opening is played"


@dataclass(frozen=True, slots=True)
class FailedRecording:
    id: int
    title: str
    error: str


@dataclass(frozen=True, slots=True)
class SourceStatus:
    name: str
    kind: str
    health: Health
    id: int | None = None
    error: str | None = None
    failing_since: float | None = None
    last_success: float | None = None
    next_try: float | None = None  # of a failing feed; other kinds are tried every minute or sooner
    warnings: tuple[str, ...] = ()
    sounds_like_news: bool = True
    waiting: int = 0  # stories
    provisional: int = 0  # of those, the ones in live audio that is still being recorded
    pending: int = 0  # recordings still to fetch or analyse
    failed: tuple[FailedRecording, ...] = ()


@dataclass(frozen=True, slots=True)
class DigestStatus:
    name: str
    next_edition: float  # in the past, if it is overdue
    last_edition: float | None
    paused: bool
    edition_asked: bool


@dataclass(frozen=True, slots=True)
class Report:
    """The state of things. Of several digests, it gives the soonest next edition and the latest past one."""

    sources: tuple[SourceStatus, ...]
    next_edition: float  # in the past, if it is overdue
    last_edition: float | None
    troubles: tuple[str, ...]  # of the daemon itself
    paused: bool = False  # everything is, as for a holiday
    edition_asked: bool = False  # the owner has asked for one now, and it is not made yet
    by_ear: str | None = None  # why stories are found without their words
    no_voice: str | None = None  # why the announcements are not spoken
    digests: tuple[DigestStatus, ...] = ()

    @property
    def degraded(self) -> bool:
        return bool(self.troubles) or any(source.health in ("degraded", "failing") for source in self.sources)


def report(config: Config, db: Database, now: float, only: Digest | None = None) -> Report:
    """Reports on all the digests, or on `only` and its sources."""
    known, records = sources.recognise(db, config.sources), digests.recognise(db, config)
    config = config.narrowed(only) if only else config
    ids = {digest: records[digest].id for digest in config.digests if digest in records}
    own = [_digest_status(db, ids.get(digest), digest, now) for digest in config.digests]
    work = _work_by_source(db, ids.values(), now)
    # Seen for ourselves, as the daemon may have no room to say so.
    is_full = config.storage.dir.exists() and reserve_missing(config.storage.dir) > 0
    return Report(
        sources=tuple(
            _source_status(db, each, known.get(each.name), work, config.followers(each), now)
            for each in config.sources
        ),
        next_edition=min(own, key=lambda each: (each.paused, each.next_edition)).next_edition,
        paused=all(each.paused for each in own),
        by_ear=_by_ear(config, db),
        no_voice=next(filter(None, (_no_voice(digest, db) for digest in config.digests)), None),
        edition_asked=any(each.edition_asked for each in own),
        last_edition=max(filter(None, (each.last_edition for each in own)), default=None),
        troubles=(*[DISK_FULL] * is_full, *settings.lines(db, settings.TROUBLES)),
        digests=tuple(own),
    )


def _digest_status(db: Database, id: int | None, digest: Digest, now: float) -> DigestStatus:
    last = editions.latest_with_stories(db, id) if id else None
    return DigestStatus(
        digest.name,
        _next_edition(id, digest, db, now),
        last.published_at if last else None,
        digest.is_paused(now),
        edition_asked=any(each.digest_id == id and not each.again for each in requests.waiting(db)),
    )


def _by_ear(config: Config, db: Database) -> str | None:
    if config.transcription.enabled is not False and not has_extra("asr"):
        return "the asr extra is not installed, so only publishers' transcripts give words"
    if config.sources and not any(map(config.transcribes, config.sources)):
        return "transcription is off, so only publishers' transcripts give words"
    return next(iter(settings.lines(db, settings.BY_EAR)), None)


def _no_voice(digest: Digest, db: Database) -> str | None:
    if not digest.announce:
        return None
    reasons = (
        settings.lines(db, settings.no_voice(digest))
        if has_extra("voice")
        else ["the voice extra is not installed"]
    )
    return next(iter(reasons), None)


def _next_edition(id: int | None, digest: Digest, db: Database, now: float) -> float:
    if isinstance(digest.paused, date) and digest.is_paused(now):
        now = datetime.combine(digest.paused, time.min, digest.zone).timestamp() - 1
        return next_appointment(digest.at, digest.zone, [Round(None, now)], now).slot
    return timetable.appointment(db, id, digest, now).slot


@dataclass(slots=True)
class _Work:
    pending: list[Recording] = field(default_factory=list)
    failed: list[Recording] = field(default_factory=list)
    waiting: int = 0
    provisional: int = 0


def _work_by_source(db: Database, digest_ids: Collection[int], now: float) -> defaultdict[int, _Work]:
    work = defaultdict[int, _Work](_Work)
    for recording in recordings.pending(db):
        work[recording.source_id].pending.append(recording)
    for recording in recordings.given_up(db, now):
        work[recording.source_id].failed.append(recording)
    for source_id, waiting, provisional in db.execute(
        "SELECT source_id, count(*), sum(state = 'live') FROM (SELECT DISTINCT id, recording_id FROM waiting"
        f" WHERE digest_id IN ({', '.join('?' * len(digest_ids))}))"
        " CROSS JOIN recordings ON recordings.id = recording_id GROUP BY source_id",
        tuple(digest_ids),
    ):
        work[source_id].waiting, work[source_id].provisional = waiting, provisional
    return work


def _source_status(
    db: Database,
    source: Source,
    record: SourceRecord | None,
    all_work: defaultdict[int, _Work],
    followers: list[Digest],
    now: float,
) -> SourceStatus:
    id = record.id if record else None
    if not followers:
        return SourceStatus(source.name, source.kind, "unused", id, warnings=(UNUSED,))
    if source.paused or all(digest.is_paused(now) for digest in followers):
        return SourceStatus(source.name, source.kind, "paused", id)
    if record is None:
        return SourceStatus(source.name, source.kind, "new")
    work = all_work[record.id]
    latest = recordings.latest_analysed(db, record.id, 5)
    last_transcribed = [recording for recording in latest if recording.words in ("done", "failed")][:1]
    warnings = [record.warning] if record.warning else []
    warnings += [f'"{r.title}" will be tried again: {r.error}' for r in work.pending if r.error]
    warnings += [f'"{r.title}" has no transcript: {r.error}' for r in last_transcribed if r.words == "failed"]
    recent = [r for r in latest if now - r.added_at < recordings.FAILURE_MATTERS_SECONDS]
    warnings += [f'"{r.title}" is damaged: {r.error}' for r in recent if r.error and r.words != "failed"]
    health: Health = "ok" if record.succeeded_at else "new"
    if warnings or any(not recording.reported for recording in work.failed):
        health = "degraded"
    if record.empty_since:
        warnings.append(EMPTY)
        health = "degraded" if now - record.empty_since > EMPTY_SECONDS else health
    is_news = source.kind in sources.LIVE_KINDS or _sounds_like_news(latest)
    return SourceStatus(
        name=source.name,
        kind=source.kind,
        health="failing" if record.failures else health,
        id=record.id,
        error=record.error,
        failing_since=record.failing_since,
        last_success=record.succeeded_at,
        next_try=record.due_at if record.failures and source.kind == "feed" else None,
        warnings=tuple(warnings if is_news else [*warnings, NOT_NEWS]),
        sounds_like_news=is_news,
        waiting=work.waiting,
        provisional=work.provisional,
        pending=len(work.pending),
        failed=tuple(FailedRecording(r.id, r.title, r.error or "") for r in work.failed),
    )


def _sounds_like_news(latest: list[Recording]) -> bool:
    """Most of the latest recordings decide, so that one special episode does not count against a show."""
    return 2 * sum(recording.is_news for recording in latest) >= len(latest)
