"""The published folder and the kept recordings over HTTP, with HEAD, ranges and 304."""

import re
from functools import lru_cache
from hashlib import sha256
from html import escape
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.staticfiles import NotModifiedResponse, StaticFiles
from starlette.types import Scope

from bnsumd.config.address import FEED_FILE, FULL_FEED_FILE
from bnsumd.edition.rss import AUDIO, COVER, Entry
from bnsumd.span import RATE
from bnsumd.store import browsing, codec
from bnsumd.store.recordings import Recording
from bnsumd.web.site import Site, Visit, view

MEDIA_TYPES = {
    ".xml": "application/rss+xml; charset=utf-8",
    ".mp3": "audio/mpeg",
    ".json": "application/json+chapters",
    ".vtt": "text/vtt",
    ".jpg": "image/jpeg",
    ".png": "image/png",
}
# Web players fetch chapters and transcripts from another origin. Whoever has the address may read.
HEADERS = {"Cache-Control": "private, no-cache", "Access-Control-Allow-Origin": "*"}
# An edition's files never change. AntennaPod stores the chapters at download, for when the server is out of
# reach, but does not use a copy that is marked no-cache.
EDITION_HEADERS = HEADERS | {"Cache-Control": "private, max-age=31536000, immutable"}
GONE = "This recording’s audio is no longer kept."
# A download's name says nothing of its format.
FORMATS = (
    (rb"....ftyp", "m4a", "audio/mp4"),
    (rb"OggS", "ogg", "audio/ogg"),
    (rb"fLaC", "flac", "audio/flac"),
    (rb"RIFF", "wav", "audio/wav"),
    (rb"\x1aE\xdf\xa3", "webm", "audio/webm"),
    (rb"\xff[\xf0\xf1\xf8\xf9]", "aac", "audio/aac"),
    (rb"", "mp3", "audio/mpeg"),
)


class Static(StaticFiles):
    """A script that another imports has no version in its address, and must not outlast an upgrade."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if not scope["query_string"]:
            response.headers["Cache-Control"] = "no-cache"
        return response


def published_file(request: Request) -> Response:
    site: Site = request.app.state.site
    token, name = request.path_params["token"], request.path_params["name"]
    path = site.home.public / token / name
    if not re.fullmatch(r"[\w.-]{1,100}", name, re.ASCII) or path.suffix not in MEDIA_TYPES:
        raise HTTPException(404)
    headers = HEADERS if name in (FEED_FILE, FULL_FEED_FILE, COVER.name) else EDITION_HEADERS
    try:
        response: Response = FileResponse(
            path, headers=headers, media_type=MEDIA_TYPES[path.suffix], stat_result=path.stat()
        )
        if name in (FEED_FILE, FULL_FEED_FILE):
            response = _feed(request, path, site.base_url(request), response.headers["last-modified"])
    except FileNotFoundError:
        raise HTTPException(404) from None
    if StaticFiles().is_not_modified(response.headers, request.headers):
        return NotModifiedResponse(response.headers)
    return response


@lru_cache(maxsize=8)
def _rebased(path: Path, _version: object, base_url: str) -> tuple[bytes, str]:
    written = path.read_text(encoding="utf-8")
    links = re.search(rf'href="([^"]*/{path.parent.name}/)', written)
    body = (written.replace(links[1], escape(base_url)) if links else written).encode()
    return body, f'"{sha256(body).hexdigest()[:32]}"'


def _feed(request: Request, path: Path, base_url: str, modified: str) -> Response:
    """Serves a feed from memory, with its links moved to `base_url`. The file may be replaced meanwhile."""
    status = path.stat()
    body, etag = _rebased(path, (status.st_ino, status.st_mtime_ns), base_url)
    is_same = request.headers.get("if-range", etag) in (etag, modified)
    part, code, headers = requested_part(request.headers.get("range", "") if is_same else "", len(body))
    headers |= HEADERS | {"ETag": etag, "Last-Modified": modified}
    return Response(body[part.start : part.stop], code, headers, MEDIA_TYPES[path.suffix])


def requested_part(asked: str, size: int) -> tuple[range, int, dict[str, str]]:
    """The bytes that a Range header asks for, with the answer's status and headers."""
    headers = {"Accept-Ranges": "bytes"}
    if not (wanted := re.fullmatch(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))", asked)):
        return range(size), 200, headers
    start = int(wanted[1]) if wanted[1] else max(0, size - int(wanted[3]))
    if not (part := range(size)[start : int(wanted[2]) + 1 if wanted[2] else None]):
        return range(0), 416, {"Content-Range": f"bytes */{size}"}
    return part, 206, headers | {"Content-Range": f"bytes {start}-{part[-1]}/{size}"}


def kept_file(visit: Visit, recording: Recording) -> Path | None:
    """Only what has been heard as audio is served, never whatever a feed or a folder held."""
    if not (recording.path and recording.length):
        return None
    path = visit.site.home.root / recording.path
    return path if path.is_file() else None


def stretch(recording: Recording, start: int = 0, end: int | None = None) -> str:
    """The address of a part of a kept recording, as a file of its own."""
    return f"sound-{recording.id}-{start}-{end or recording.length}"


def address(visit: Visit, recording: Recording, at: int, end: int | None = None) -> str | None:
    """What the page's player can play from this position: the recording, or else an edition's clip of it."""
    if kept_file(visit, recording):
        return stretch(recording, at, end) if end else f"{stretch(recording)}#t={at / RATE:.2f}"
    if edition := browsing.edition_playing(visit.db, visit.record.id, recording.id, at):
        for mark in _entry(edition.entry).chapters:
            start, into = mark.start + mark.lead_in, (at - mark.at) / RATE
            if mark.recording == recording.id and -1 < into < mark.end - start - 1:
                return f"{edition.name}{AUDIO}#t={start + max(0, into):.2f},{mark.end:.2f}"
    return None


@lru_cache(maxsize=4)
def _entry(stored: str) -> Entry:
    return codec.load(Entry, stored)


@view
def audio(visit: Visit) -> Response:
    """Serves a recording in its original format, for downloading."""
    recording = visit.recording()
    if not (path := kept_file(visit, recording)):
        raise HTTPException(404, GONE)
    with path.open("rb") as file:
        head = file.read(8)
    _, suffix, media_type = next(each for each in FORMATS if re.match(each[0], head, re.DOTALL))
    name = f"recording-{recording.id}.{suffix}"
    return FileResponse(path, media_type=media_type, filename=name, content_disposition_type="inline")
