"""Search, with a way to hear each hit."""

from starlette.responses import Response

from bnsumd.edition import wording
from bnsumd.store import browsing, recordings
from bnsumd.store.search import find
from bnsumd.web.page import playback
from bnsumd.web.page.visit import Visit, view

PAGE = 20
LONGEST_QUERY = 200


@view
def search(visit: Visit) -> Response:
    query = visit.request.query_params.get("q", "")[:LONGEST_QUERY].strip()
    hits = find(visit.db, query, PAGE + 1, visit.number("before"))
    results = [
        (
            hit,
            recording,
            playback.address(visit, recording, hit.at or 0),
            wording.link(recording.link, hit.at or 0),
        )
        for hit in hits[:PAGE]
        if (recording := recordings.get(visit.db, hit.recording_id))
    ]
    config = visit.site.config
    return visit.render(
        "search",
        query=query,
        results=results,
        names=browsing.source_names(visit.db, {result[1].source_id for result in results}),
        before=hits[PAGE - 1].id if len(hits) > PAGE else None,
        transcribes=any(map(config.transcribes, config.sources)),
    )
