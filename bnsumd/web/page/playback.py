"""A recording's own audio while it is kept, and where else a moment of it can be heard."""

import re
from functools import lru_cache
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response

from bnsumd.edition.entry import AUDIO, Entry
from bnsumd.span import RATE
from bnsumd.store import browsing, codec, editions
from bnsumd.store.recordings import Recording
from bnsumd.web.page.visit import Visit, view

# A download's name says nothing of its format, and Safari will not guess.
FORMATS = (
    (rb"....ftyp", "m4a", "audio/mp4"),
    (rb"OggS", "ogg", "audio/ogg"),
    (rb"fLaC", "flac", "audio/flac"),
    (rb"RIFF", "wav", "audio/wav"),
    (rb"\x1aE\xdf\xa3", "webm", "audio/webm"),
    (rb"\xff[\xf0\xf1\xf8\xf9]", "aac", "audio/aac"),
    (rb"", "mp3", "audio/mpeg"),
)


def kept_file(visit: Visit, recording: Recording) -> Path | None:
    """Only what has been heard as audio is served, never whatever a feed or a folder held."""
    if not (recording.path and recording.length):
        return None
    path = visit.site.home.root / recording.path
    return path if path.is_file() else None


def address(visit: Visit, recording: Recording, at: int) -> str | None:
    """What the page's player can play from this position: the recording, or else an edition's clip of it."""
    if kept_file(visit, recording):
        return f"audio-{recording.id}#t={at / RATE:.2f}"
    edition_id = browsing.edition_playing(visit.db, recording.id, at)
    for edition in editions.select(visit.db, "id = ? AND online", edition_id):
        for mark in _entry(edition.entry).chapters:
            into = (at - mark.at) / RATE
            if mark.recording == recording.id and -1 < into < mark.end - mark.start - 1:
                return f"{edition.name}{AUDIO}#t={mark.start + max(0, into):.2f}"
    return None


@lru_cache(maxsize=4)
def _entry(stored: str) -> Entry:
    return codec.load(Entry, stored)


@view
def audio(visit: Visit) -> Response:
    recording = visit.recording()
    if not (path := kept_file(visit, recording)):
        raise HTTPException(404, "This recording's audio is no longer kept.")
    with path.open("rb") as file:
        head = file.read(8)
    _, suffix, media_type = next(each for each in FORMATS if re.match(each[0], head, re.DOTALL))
    name = f"recording-{recording.id}.{suffix}"
    return FileResponse(path, media_type=media_type, filename=name, content_disposition_type="inline")
