"""The list of recordings, newest first."""

from starlette.responses import Response

from bnsumd.store import browsing
from bnsumd.web.page.visit import Visit, view

PAGE = 40


@view
def recordings(visit: Visit) -> Response:
    source_id = visit.number("source")
    found = browsing.latest_recordings(visit.db, source_id, visit.number("before"), PAGE + 1)
    return visit.render(
        "recordings",
        recordings=[(each, browsing.fates(visit.db, each.id)) for each in found[:PAGE]],
        names=browsing.source_names(visit.db, {source_id or 0, *(each.source_id for each in found)}),
        source_id=source_id,
        before=found[PAGE - 1].id if len(found) > PAGE else None,
    )
