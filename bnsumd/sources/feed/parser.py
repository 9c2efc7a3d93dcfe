"""From a feed's bytes to its episodes."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from html import escape
from io import BytesIO
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

import feedparser

from bnsumd.secrets import may_hold_token
from bnsumd.sources.feed.dates import read_duration
from bnsumd.sources.feed.episode import Episode, Feed
from bnsumd.sources.feed.excerpt import MOST_ITEMS, Excerpt, Item, closing
from bnsumd.sources.markup import ascii_compatible, attributes, one_line, plain

BATCH = 200  # items that feedparser holds at once
DECLARATION = re.compile(rb"\s*(<\?xml\s[\w\s.='\"-]{0,200}\?>)")
# The first choice leaves CDATA alone.
FLAW = re.compile(rb"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos);)(#?\w{1,32};)?", re.DOTALL)
CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\x1b"))
NOT_SOUND = re.compile(r"\.(jpe?g|png|gif|webp|pdf|html?|txt|epub|zip|torrent)$", re.IGNORECASE)
SOUND = re.compile(r"\.(mp3|m4[abv]|mp4|aac|og[ag]|opus|flac|wav|webm|mov|mkv)$", re.IGNORECASE)
TRANSCRIPT_TYPES = ("json", "vtt", "srt", "subrip")  # those with times, the finest first


def parse_feed(document: bytes, url: str, charset: str | None = None, newest: int = MOST_ITEMS) -> Feed:
    """`url` is where it came from, and `charset` what its server said. Raises MarkupError."""
    document = ascii_compatible(document)
    excerpt = Excerpt(document, newest)
    declared = DECLARATION.match(document)
    start = declared[1] if declared else b""
    if charset and b"encoding" not in start and not document.startswith(b"\xef\xbb\xbf"):
        start = f'<?xml version="1.0" encoding="{escape(charset)}"?>'.encode()
    for tag in excerpt.frame:
        url = _absolute(url, attributes(tag.decode("latin-1")).get("xml:base")) or url
    frame = [tag.replace(b"xml:base", b"applied") for tag in excerpt.frame]

    def read(parts: Iterable[bytes]) -> Any:
        markup = b"".join([*frame, *parts, *map(closing, reversed(frame))])
        markup = start + FLAW.sub(_mended, markup).translate(None, CONTROLS)
        # As a file, or it would be taken for a name; with no base address, or bare GUIDs would be rewritten.
        with suppress(ValueError, LookupError, AttributeError, TypeError, AssertionError):
            return feedparser.parse(BytesIO(markup), sanitize_html=False, resolve_relative_uris=False)
        return feedparser.FeedParserDict(feed={}, entries=[])

    def episodes(items: list[Item]) -> list[Episode | None]:
        entries = read(item.markup() for item in items).entries
        if len(entries) == len(items):
            return [_episode(entry, item, url) for entry, item in zip(entries, items, strict=True)]
        # One broken item must not take its neighbours along.
        return [episode for item in items for episode in episodes([item])] if len(items) > 1 else []

    batches = (excerpt.items[first : first + BATCH] for first in range(0, len(excerpt.items), BATCH))
    channel = read([excerpt.title]).feed
    return Feed(
        title=_title(channel),
        episodes=tuple(episode for batch in batches for episode in episodes(batch) if episode),
    )


def _mended(flaw: re.Match[bytes]) -> bytes:
    """A bare ampersand or an HTML entity, as XML."""
    return flaw[1] or escape(plain(flaw[0].decode())).encode("ascii", "xmlcharrefreplace")


def _episode(entry: Any, item: Item, base: str) -> Episode | None:
    offers = [(link.get("href"), link) for link in entry.get("links", ()) if link.get("rel") == "enclosure"]
    media = [(content.get("url"), content) for content in entry.get("media_content", ())]
    ranked = [(_rank(url, about), url) for at, about in offers + media if (url := _absolute(base, at))]
    # An enclosure is the episode whatever its labels say, unless both call it something else.
    rank, url = min(ranked, key=lambda offer: offer[0], default=(4, ""))
    if rank > 3:
        return None
    guid, link = one_line(entry.get("id") or "", 2000), entry.get("link")
    stem = unquote(PurePosixPath(urlsplit(url).path).stem)
    return Episode(
        guid=guid or None,
        title=_title(entry) or ("" if may_hold_token(stem, base) else one_line(stem)) or "Untitled",
        url=url,
        published=item.published,
        duration=read_duration(
            str(entry.get("itunes_duration") or next((c.get("duration") for _, c in media), ""))
        ),
        link=_absolute("" if link == guid else base, link),
        transcript_url=_transcript(item, base),
    )


def _rank(url: str, about: Mapping[str, str]) -> int:
    """Lower is likelier to be sound, and cheaper to fetch."""
    kind, path = (about.get("type") or about.get("medium") or "").lower(), urlsplit(url).path
    if kind.startswith(("audio", "video")):
        return kind.startswith("video")
    if SOUND.search(path):
        return 2
    other = kind.startswith(("image", "application/pdf")) or (kind and NOT_SOUND.search(path))
    return 4 if other or about.get("rel") != "enclosure" else 3


def _transcript(item: Item, base: str) -> str | None:
    offers = [attributes(tag.decode(errors="replace")) for tag in item.transcripts]
    urls = (
        each.get("url")
        for kind in TRANSCRIPT_TYPES
        for each in offers
        if kind in each.get("type", "").lower()
    )
    return _absolute(base, next(urls, None))


def _title(of: Any) -> str:
    return one_line(plain(of.get("title") or ""))


def _absolute(base: str, address: str | None) -> str | None:
    """None for all but web addresses."""
    with suppress(ValueError):
        url = urljoin(base, address.strip()) if address and address.strip() else ""
        if urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname:
            return one_line(url, 10_000)
    return None
