"""The editions: one with its chapters, and how to subscribe to them all."""

from collections.abc import Mapping
from ipaddress import ip_address, ip_network
from math import nan
from typing import Literal
from urllib.parse import quote, urlsplit

from starlette.exceptions import HTTPException
from starlette.responses import Response

from bnsumd.analysis import Story
from bnsumd.config.address import FEED_FILE, FULL_FEED_FILE, base_url, is_loopback
from bnsumd.edition.rss import AUDIO, Entry
from bnsumd.store import browsing, codec, editions, fates, recordings, requests
from bnsumd.store.editions import Edition
from bnsumd.web import settings, sources
from bnsumd.web.files import kept_file, stretch
from bnsumd.web.outlook import outlook
from bnsumd.web.site import Visit, owner_view, refused_on, view

PAGE = 30
OTHER_PAGES = {"sources": sources.listing, "settings": settings.show}  # on which an edition can be asked for
Reach = Literal["machine", "home", "tailnet", "anywhere"]
HOME_DOMAINS = (".local", ".lan", ".home", ".home.arpa", ".internal", ".localdomain", ".fritz.box")
TAILNET = (ip_network("100.64.0.0/10"), ip_network("fd7a:115c:a1e0::/48"))


@view
def latest(visit: Visit) -> Response:
    if (key := visit.request.query_params.get("key")) is not None:
        return settings.unlock_with(visit, key) or visit.refuse(HTTPException(403, settings.WRONG_KEY))
    return _show(visit, editions.latest(visit.db, visit.record.id))


@view
def edition(visit: Visit) -> Response:
    if found := editions.get(visit.db, visit.record.id, visit.number("id")):
        return _show(visit, found)
    raise HTTPException(404, "There is no such edition. Old ones are forgotten after a year.")


def _show(visit: Visit, shown: Edition | None) -> Response:
    db, entry = visit.db, shown and codec.load(Entry, shown.entry)
    used = {mark.recording for mark in entry.chapters} if entry else set()
    originals = list(filter(None, (recordings.get(db, id) for id in used)))
    return visit.render(
        "edition",
        edition=shown,
        entry=entry,
        audio=shown and shown.online and shown.name + AUDIO,
        older=shown and next(iter(editions.up_to(db, visit.record.id, shown.id - 1, 1)), None),
        newer=shown and next(iter(editions.after(db, visit.record.id, shown.id, 1)), None),
        stories=_stories(visit, shown, entry) if shown and entry else {},
        full=full.name + AUDIO if shown and (full := editions.in_full(db, shown)) and full.online else None,
        links={each.id: each.link for each in originals},
        kept={each.id: each for each in originals if kept_file(visit, each)},
        stretch=stretch,
        words={each.words for each in originals},
        outlook=outlook(visit),
        week=sources.week(visit)[1],
    )


def _stories(visit: Visit, shown: Edition, entry: Entry) -> Mapping[tuple[int, int], Story]:
    """The edition's stories, by recording and the start of the clip.

    An edition that was cut again records no fates, so its stories are looked up by position.
    """
    if shown.kind == "regular":
        return fates.played(visit.db, shown.id)
    places = ((mark.recording, mark.at) for mark in entry.chapters)
    return {
        place: story for place in places if (story := browsing.story_at(visit.db, visit.record.id, *place))
    }


@view
def listing(visit: Visit) -> Response:
    found = editions.up_to(visit.db, visit.record.id, (visit.number("before") or 2**62) - 1, PAGE + 1)
    return visit.render(
        "editions",
        entries=[(each, codec.load(Entry, each.entry)) for each in found[:PAGE]],
        before=found[PAGE - 1].id if len(found) > PAGE else None,
    )


@owner_view
def make_now(visit: Visit) -> Response:
    return _ask(visit, None)


def _page_asked_on(visit: Visit) -> Response:
    if show := OTHER_PAGES.get(visit.field("page")):
        return show(visit)
    return _show(visit, editions.latest(visit.db, visit.record.id))


@owner_view
@refused_on(_page_asked_on)
def cut_again(visit: Visit) -> Response:
    return _ask(visit, requests.Again(_number(visit.field("hours")), _number(visit.field("minutes"))))


def _number(typed: str) -> float:
    """What is no number lies in no range, and so is refused in the same words."""
    try:
        return float(typed.replace(",", "."))
    except ValueError:
        return nan


def _ask(visit: Visit, again: requests.Again | None) -> Response:
    """Stays on the page where it was asked for, which then shows what comes of it."""
    requests.ask(visit.db, visit.record.id, visit.now, again)
    page = visit.field("page")
    return visit.done(page if page in OTHER_PAGES else "./")


def feed_address(visit: Visit, token: str, file: str) -> str:
    address = visit.site.base_url(visit.request, token)
    # A browser on this machine says nothing of whether the feed is shared.
    return (base_url(visit.config.server, token) if reach(address) == "machine" else address) + file


def qr_code(address: str) -> str:
    import segno  # seldom needed, so an idle daemon does not carry it

    return str(
        segno.make(address, error="m").svg_inline(omitsize=True, light="#fff", title="The feed's QR code")
    )


@view
def subscribe(visit: Visit) -> Response:
    server, in_full = visit.config.server, visit.digest.in_full and "full" in visit.request.query_params
    address = feed_address(visit, visit.record.token, FULL_FEED_FILE if in_full else FEED_FILE)
    # A daemon that listens on loopback is reached only through a proxy, of which this request may be proof.
    public = urlsplit(server.public_url or "")
    is_closed = is_loopback(server.host) and public.hostname not in (None, visit.request.url.hostname)
    is_direct = (public.scheme, public.port) == ("http", server.port)
    where = "machine" if is_closed and is_direct else reach(address)
    return visit.render(
        "subscribe",
        address=address,
        reach=where,
        is_closed=is_closed,
        code=qr_code(address),
        in_full=in_full,
        has_public_url=bool(server.public_url),
        apps={} if where == "machine" else app_links(address),
    )


def app_links(address: str) -> dict[str, dict[str, str]]:
    """By kind of phone, the links that open the feed in an app which can reach it."""
    scheme, _, bare = address.partition("://")
    is_secure, quoted = scheme == "https", quote(address, safe="")
    # AntennaPod takes a bare address for HTTP, and a browser drops the colon of a scheme in a host's place.
    # So an HTTPS address goes in the form of the app's web link, which the app unwraps without fetching it.
    for_antennapod = f"antennapod.org/deeplink/subscribe?url={quoted}" if is_secure else bare
    iphone = {"Apple Podcasts": f"podcast://{bare}"}
    android = {
        "AntennaPod": f"antennapod-subscribe://{for_antennapod}",
        "Podcast Addict": f"podcastaddict://{bare}",
    }
    if reach(address) == "anywhere":  # these fetch from their own servers
        iphone["Overcast"] = f"overcast://x-callback-url/add?url={quoted}"
        iphone["Pocket Casts"] = f"pktc://subscribe/{address if is_secure else bare}"
        android["Pocket Casts"] = f"pktc://subscribe{'https' if is_secure else ''}/{bare}"
    return {"an iPhone": iphone, "Android": android}


def reach(address: str) -> Reach:
    host = (urlsplit(address).hostname or "").rstrip(".")
    if is_loopback(host):
        return "machine"
    try:
        ip = ip_address(host)
    except ValueError:
        if host.endswith((".ts.net", ".beta.tailscale.net")):
            return "tailnet"
        return "home" if "." not in host or host.endswith(HOME_DOMAINS) else "anywhere"
    return "tailnet" if any(ip in network for network in TAILNET) else "anywhere" if ip.is_global else "home"
