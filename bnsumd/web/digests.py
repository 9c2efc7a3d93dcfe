"""The digests, for the owner of the first: each one's address and sources, and adding and removing them."""

from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import Response

from bnsumd import manage
from bnsumd.config import Digest
from bnsumd.config.address import FEED_FILE
from bnsumd.store import digests
from bnsumd.web.editions import feed_address, qr_code
from bnsumd.web.site import Visit, config_view, refused_on

NEW_KEYS = ("name", "at", "minutes")


def _require_manager(visit: Visit) -> None:
    if not visit.manages_all:
        raise HTTPException(403, "Digests are managed from the first one’s page, once that is unlocked.")


def listing(visit: Visit) -> Response:
    _require_manager(visit)
    rows = []
    for digest, record in digests.recognise(visit.db, visit.whole).items():
        address = feed_address(visit, record.token, FEED_FILE)
        rows.append((digest, manage.shown(digest), record, address, qr_code(address)))
    return visit.render("digests", rows=rows, sources=visit.whole.sources, blank=dict.fromkeys(NEW_KEYS, ""))


def _takes_new(visit: Visit) -> bool:
    return visit.field("which") == "all"


def _ticked(visit: Visit) -> list[str]:
    return [name for name in visit.form.getlist("source") if isinstance(name, str)]


def _meant(visit: Visit) -> Digest:
    _require_manager(visit)
    for digest in visit.whole.digests:
        if digest.name == visit.request.query_params.get("digest"):
            return digest
    raise HTTPException(409, "That digest has been removed or renamed meanwhile.")


@config_view
@refused_on(listing)
def add(visit: Visit, path: Path) -> Response:
    _require_manager(visit)
    typed = {key: visit.field(key) for key in NEW_KEYS}
    name = manage.add_digest(path, typed, _ticked(visit), and_new=_takes_new(visit))
    return visit.done("digests", f"{name} is added. Its first edition has the latest news.")


@config_view
def choose_sources(visit: Visit, path: Path) -> Response:
    manage.choose_sources(path, _meant(visit).name, _ticked(visit), and_new=_takes_new(visit))
    return visit.done("digests", "Saved.")


@config_view
def remove(visit: Visit, path: Path) -> Response:
    name = manage.remove_digest(path, _meant(visit).name)
    return visit.done("digests", f"{name} is removed, and its address no longer works.")
