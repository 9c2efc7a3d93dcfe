"""What the page may say of the next edition: whether it is being made, and if none can be, why."""

from dataclasses import dataclass, replace

from bnsumd.store import browsing, editions, requests, sources, status
from bnsumd.store.editions import Edition
from bnsumd.store.requests import Request
from bnsumd.store.status import Report, SourceStatus
from bnsumd.text import count
from bnsumd.web.site import Visit

HELD_UP = "some work is held up; `bnsumd status` says why"
FRESH_SECONDS = 3600  # for which the page tells of the first edition, or of what came of asking for one


@dataclass(frozen=True, slots=True)
class Outlook:
    report: Report
    making: bool
    cutting: bool  # news is being cut again, which leaves the next edition as it is
    latest: Edition | None  # with stories
    is_first_fresh: bool
    asked: Request | None  # if it was answered lately, and no edition has come since
    idle: dict[str, str]  # before the first edition: by source, why it has given nothing to play


def outlook(visit: Visit) -> Outlook:
    db, now, id = visit.db, visit.now, visit.record.id
    # This is read first. Otherwise a round that ends meanwhile would seem neither under way nor done.
    is_at_work = bool(visit.site.stage(id))
    report, latest = status.report(visit.whole, db, now, visit.digest), editions.latest_with_stories(db, id)
    if report.troubles and len(visit.whole.digests) > 1 and not visit.manages_all:
        report = replace(report, troubles=(HELD_UP,))  # the cause may name another digest's source
    has_new_source = any(source.health == "new" for source in report.sources)
    is_unheard = has_new_source or sources.with_pending_audio(db, id)
    is_first_coming = bool(not latest and is_unheard and not report.troubles)
    is_due = bool(report.sources) and report.next_edition <= now
    making = not report.paused and (is_at_work or report.edition_asked or is_due or is_first_coming)
    asked = requests.latest(db, id)
    if not (asked and asked.receipt and now - asked.asked_at < FRESH_SECONDS) or (
        latest and latest.published_at > asked.asked_at and latest.id != asked.receipt.edition_id
    ):
        asked = None
    is_fresh = bool(latest and now - latest.published_at < FRESH_SECONDS and browsing.is_first(db, latest))
    idle = {} if latest or making else {source.name: _why_idle(visit, source) for source in report.sources}
    cutting = any(each.digest_id == id and each.again for each in requests.waiting(db))
    return Outlook(report, making, cutting, latest, is_fresh, asked, idle)


def _why_idle(visit: Visit, source: SourceStatus) -> str:
    failures = (f'"{each.title}" could not be used: {each.error}' for each in reversed(source.failed))
    if trouble := next(filter(None, (source.error, *source.warnings, *failures)), None):
        return trouble
    if source.health == "paused":
        return "it is paused"
    if source.kind in sources.LIVE_KINDS:
        return "it is being listened to, and no bulletin has ended yet"
    for newest in (
        browsing.latest_recordings(visit.db, visit.record.id, source.id, None, 1) if source.id else ()
    ):
        fates = browsing.tally(visit.db, visit.record.id, newest.id)
        if "stale" in fates:
            days = count(int(visit.now - newest.aired_at) // 86_400, "day", "days")
            return f"its newest episode is {days} old, so it is no longer news"
        return f"its newest episode gave nothing to play{f': {newest.error}' if newest.error else ''}"
    return "no episode has come from it yet"
