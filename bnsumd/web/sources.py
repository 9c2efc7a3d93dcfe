"""The sources: how each is doing, and managing them."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import Response

from bnsumd import manage
from bnsumd.config import Source
from bnsumd.diarization.memory import marks
from bnsumd.store import browsing, memory, recordings
from bnsumd.store.browsing import Saving
from bnsumd.web.outlook import outlook
from bnsumd.web.site import Visit, config_view, owner_view, refused_on

WEEK = 7 * 86_400


def week(visit: Visit) -> tuple[dict[int, Saving], Saving]:
    """The time saved by each source, and in all."""
    savings = browsing.savings(visit.db, visit.record.id, visit.now - WEEK)
    each = savings.values()
    return savings, Saving(sum(one.whole for one in each), sum(one.played for one in each))


def may_change(visit: Visit, source: Source) -> bool:
    """Only the first digest's owner may change a shared source, or see its address and login."""
    return visit.manages_all or not visit.whole.is_shared(source)


def listing(visit: Visit) -> Response:
    config, ahead = visit.config, outlook(visit)
    savings, total = week(visit)
    known = [source.id for source in ahead.report.sources if source.id and visit.proof]
    return visit.render(
        "sources",
        outlook=ahead,
        savings=savings,
        heard=browsing.sources_with_recordings(visit.db),
        week=total,
        levels=_levels(visit),
        settings={
            source.name: manage.shown(source) | manage.access(source)
            for source in config.sources
            if may_change(visit, source)
        },
        shared={source.name for source in config.sources if visit.whole.is_shared(source)},
        unused=[each.name for each in visit.whole.sources if not visit.whole.followers(each)],
        paused_alone={source.name for source in config.sources if source.paused},
        voice_marks={id: marks(memory.load(visit.db, id)) for id in known},
    )


def _levels(visit: Visit) -> dict[int, int | None]:
    """Each live source's level in dBFS, or None while it is not being recorded."""
    heard = {id: visit.site.level(id) for id in browsing.live_sources(visit.db)}
    return {id: None if level is None else round(max(level, -100)) for id, level in heard.items()}


@owner_view
def try_now(visit: Visit) -> Response:
    recordings.try_source_now(visit.db, visit.source_id(), visit.now)
    visit.site.reload()
    return visit.done("sources", "It is being tried now.")


def _source(visit: Visit) -> Source:
    name = visit.request.query_params.get("source", "")
    for source in visit.config.sources:
        if source.name == name:
            return source
    raise HTTPException(409, f"{name} has been removed or renamed meanwhile.")


def _name(visit: Visit) -> str:
    """The name of the source to change. Refuses a visitor who may not change it."""
    if not may_change(visit, source := _source(visit)):
        raise HTTPException(403, "That source is shared, so it is changed from the first digest’s page.")
    return source.name


@config_view
def move(visit: Visit, path: Path) -> Response:
    """Moves a source past its neighbour on this page. Other digests' sources may lie between the two."""
    name, own = _name(visit), visit.config.sources
    beside = own.index(_source(visit)) + (-1 if visit.field("where") == "up" else 1)
    if 0 <= beside < len(own):
        manage.move(path, name, str(visit.whole.sources.index(own[beside]) + 1))
    return visit.done("sources")


@config_view
def pause(visit: Visit, path: Path) -> Response:
    if visit.field("paused") == "1":
        return visit.done("sources", f"{manage.pause(path, _name(visit))} is paused.")
    return visit.done("sources", f"{manage.resume(path, _name(visit))} is followed again.")


@config_view
@refused_on(listing)
def save(visit: Visit, path: Path) -> Response:
    manage.set_source(path, _name(visit), *visit.edits((*manage.SOURCE_KEYS, "address", *manage.LOGIN_KEYS)))
    return visit.done("sources", "Saved.")


@config_view
def remove(visit: Visit, path: Path) -> Response:
    """A source that other digests take only leaves this one."""
    if visit.whole.is_shared(source := _source(visit)):
        manage.follow(path, visit.digest.name, source.name, False)
    else:
        manage.remove(path, source.name)
    return visit.done("sources", f"{source.name} is removed.")
