"""An edition with its chapters, beside the others."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from bnsumd.edition.entry import AUDIO, Entry
from bnsumd.store import browsing, codec, editions, recordings, status
from bnsumd.store.editions import Edition
from bnsumd.web.page.owner import unlock
from bnsumd.web.page.playback import kept_file
from bnsumd.web.page.sources import week
from bnsumd.web.page.visit import Visit, view

LISTED = 7


@view
def latest(visit: Visit) -> Response:
    if (key := visit.request.query_params.get("key")) is not None:
        return unlock(visit, key)
    return _show(visit, editions.latest(visit.db))


@view
def edition(visit: Visit) -> Response:
    if found := editions.select(visit.db, "id = ?", visit.number("id")):
        return _show(visit, found[0])
    raise HTTPException(404, "There is no such edition. Old ones are forgotten after a year.")


def _show(visit: Visit, shown: Edition | None) -> Response:
    db = visit.db
    # A window around the one shown, so that following the last link walks back through all of them.
    newer = editions.select(db, "id > ? ORDER BY id LIMIT 2", shown.id if shown else 0)[::-1]
    older = editions.select(db, "id <= ? ORDER BY id DESC LIMIT ?", shown and shown.id, LISTED - len(newer))
    entries = {each.id: codec.load(Entry, each.entry) for each in (*newer, *older)}
    used = {mark.recording for mark in entries[shown.id].chapters} if shown else set()
    originals = list(filter(None, (recordings.get(db, id) for id in used)))
    return visit.render(
        "edition",
        edition=shown,
        entry=shown and entries[shown.id],
        audio=shown and shown.online and shown.name + AUDIO,
        leads=browsing.leads(db, shown.id) if shown else {},
        titles={each.id: each.title for each in originals},
        kept={each.id for each in originals if kept_file(visit, each)},
        entries=entries,
        report=status.report(visit.site.config, db, visit.now),
        week=week(visit)[1],
    )
