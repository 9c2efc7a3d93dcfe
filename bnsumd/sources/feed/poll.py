"""One poll of a feed, and when to try a poll or a download again. Delays are in seconds."""

import asyncio
import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from tempfile import SpooledTemporaryFile
from typing import IO
from urllib.parse import urlsplit

from bnsumd.config import Source
from bnsumd.sources import playlist
from bnsumd.sources.feed.dates import read_date
from bnsumd.sources.feed.download import is_binary
from bnsumd.sources.feed.episodes import NEWEST_READ, Feed, PollState
from bnsumd.sources.feed.parser import OtherDocumentError, parse_feed
from bnsumd.sources.http import FetchError, Limits, Reply, Web
from bnsumd.sources.markup import MarkupError

FIRST_RETRY = 60
LONGEST_BACK_OFF = 2 * 3600
LONGEST_RETRY_AFTER = 24 * 3600
DOWNLOAD_ATTEMPTS = 20  # about a day's worth, after which it is no longer news
LIMITS = Limits(size=50_000_000, seconds=120)
IN_MEMORY = 256 * 1024  # larger feeds wait for their turn on disk
SNIFFED = 16 * 1024  # bytes that tell sound from text
MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<\0?[!?a-zA-Z]")
LARGEST_PAGE = 5_000_000
STREAM = "is audio or a playlist, not a feed"
TRUST_VALIDATORS = 6 * 3600  # seconds; some servers answer 304 for ever
ACCEPT = {
    "Accept": "application/rss+xml, application/atom+xml, application/xml;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip",
}


class NotAFeedError(FetchError):
    def __init__(self, what: str, reply: Reply, page: bytes | None = None) -> None:
        super().__init__(f"what {reply.host} sent {what}")
        self.reply = reply
        self.page = page  # which may name a feed; None if it is sound or a playlist, which may be radio


@dataclass(frozen=True, slots=True)
class Polled:
    feed: Feed | None  # None if it has not changed
    state: PollState
    server_time: float | None = None


async def poll(web: Web, source: Source, state: PollState, now: float, newest: int = NEWEST_READ) -> Polled:
    if state.source_key != source.key:
        state = PollState(source_key=source.key)
    async with web.feed_places:
        if state.moved_to:
            with suppress(FetchError):
                return await _poll(web, source, state, now, newest)
            state = PollState(source_key=source.key)  # the configured address may know of a further move
        return await _poll(web, source, state, now, newest)


async def _poll(web: Web, source: Source, state: PollState, now: float, newest: int) -> Polled:
    # The user chose the configured address; one that a server chose gets no more trust than that server.
    url, local = (state.moved_to, state.local) if state.moved_to else (source.location, True)
    conditions = _conditions(state, now)
    with SpooledTemporaryFile(IN_MEMORY) as file:
        async with web.get(source, url, LIMITS, local=local, headers=ACCEPT | conditions) as reply:
            if reply.response.status_code == 304 and conditions:
                return Polled(None, state)
            digest = await _receive(reply, file)
        feed = None
        if digest != state.digest:
            feed = await asyncio.wrap_future(web.reader.submit(_read, file, reply, newest))
    learnt = replace(
        state,
        etag=reply.headers.get("etag"),
        last_modified=reply.headers.get("last-modified"),
        digest=digest,
        read_at=now,
        moved_to=reply.moved_to or state.moved_to,
        local=reply.local,
    )
    return Polled(feed, learnt, read_date(reply.headers.get("date", "")))


def _conditions(state: PollState, now: float) -> dict[str, str]:
    if state.read_at is None or not 0 <= now - state.read_at < TRUST_VALIDATORS:
        return {}
    validators = {"If-None-Match": state.etag, "If-Modified-Since": state.last_modified}
    return {name: value for name, value in validators.items() if value and value.isascii()}


async def _receive(reply: Reply, file: IO[bytes]) -> str:
    """Gives a digest. Gives up at once on sound, which may never end."""
    digest = hashlib.sha256(reply.url.encode())  # relative links change with the address
    if reply.is_broadcast:
        raise NotAFeedError(STREAM, reply)
    start = b""
    async for piece in reply.body():
        # Some feeds are served as audio, and some have stray control characters.
        if len(start) < SNIFFED and is_binary(start := start + piece[:SNIFFED]) and not MARKUP.match(start):
            raise NotAFeedError(STREAM, reply)
        file.write(piece)
        digest.update(piece)
    return digest.hexdigest()


def _read(file: IO[bytes], reply: Reply, newest: int) -> Feed:
    file.seek(0)
    try:
        return parse_feed(file.read(), reply.base, reply.response.charset_encoding, newest)
    except OtherDocumentError as error:
        what = str(error)
    except MarkupError as error:
        raise FetchError(f"what {reply.host} sent {error}") from None
    file.seek(0)
    page = file.read(LARGEST_PAGE)
    if playlist.is_playlist(page, reply.headers.get("content-type", ""), urlsplit(reply.url).path):
        raise NotAFeedError(STREAM, reply)
    raise NotAFeedError(what, reply, page)


def next_poll(source: Source, failures: int, retry_after: float | None = None) -> float:
    """The delay until the next poll, after `failures` in a row. A feed is never given up."""
    return _back_off(failures, retry_after) if failures else source.poll_minutes * 60


def next_download(attempts: int, error: FetchError) -> float | None:
    """The delay until the next attempt, or None to give the episode up."""
    return (
        None if error.permanent or attempts >= DOWNLOAD_ATTEMPTS else _back_off(attempts, error.retry_after)
    )


def _back_off(failures: int, retry_after: float | None) -> float:
    doubled = min(FIRST_RETRY << min(failures - 1, 20), LONGEST_BACK_OFF)
    return max(doubled, min(retry_after or 0, LONGEST_RETRY_AFTER))
