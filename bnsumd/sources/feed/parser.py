"""From a feed's bytes to its episodes.

feedparser reads what RSS, Atom and RDF have in common. It is slow over show notes, and keeps only one of each
podcast tag. So it is given each item's standard fields, and the rest is read from the item's elements.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from itertools import pairwise
from math import inf
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit
from xml.etree import ElementTree

import feedparser

from bnsumd.config.secrets import may_hold_token
from bnsumd.sources.feed.dates import end_of_year, read_date, read_duration
from bnsumd.sources.feed.episodes import Episode, Feed, TranscriptOffer
from bnsumd.sources.feed.show_notes import chapters_in, without_tags
from bnsumd.sources.markup import COMMENT, Element, MarkupError, elements, outermost, plain, to_utf8
from bnsumd.text import base_language, line

Fields = Sequence[Element]  # the elements of an item, or of the channel

MOST_ITEMS, MOST_FIELDS = 200_000, 5000
MOST_STANDARD_FIELDS, LONGEST_FIELD = 50, 10_000  # feedparser's time grows with the square of some things
BATCH = 25  # items that feedparser is given at once
MOST_OFFERS, MOST_TRANSCRIPTS, MOST_CHAPTERS = 6, 30, 200

ROOT = re.compile(COMMENT + rb"|<(rss|(?:atom:)?feed|rdf:rdf|html)[\s>]", re.IGNORECASE)
ITEMS = ("item", "entry", "atom:entry")
CHANNELS = ("rss", "feed", "rdf", "channel")
GROUPS = (*CHANNELS, "group", "alternateenclosure", "chapters", "category")  # their children count as fields
STANDARD = re.compile(
    r"(atom:)?(title|id)|guid|((atom|a10|dc):)?(link|enclosure|pubdate|published|updated|date|language)"
)
STANDARD_ATTRIBUTES = ("href", "url", "rel", "type", "length", "ispermalink")
NOTES = ("content:encoded", "description", "content", "summary", "itunes:summary")

NOT_SOUND = re.compile(r"\.(jpe?g|png|gif|webp|pdf|html?|txt|epub|zip|torrent)$", re.IGNORECASE)
SOUND = re.compile(r"\.(mp3|m4[ab]|aac|og[ag]|opus|flac|wav)$", re.IGNORECASE)
VIDEO = re.compile(r"\.(m4v|mp4|webm|mov|mkv)$", re.IGNORECASE)
PLAYLIST = re.compile(r"mpegurl|scpls|\.(m3u8?|pls)$", re.IGNORECASE)
TRANSCRIPT_TYPES = ("json", "vtt", "srt", "subrip")  # those with times, the finest first
LONGEST_EPISODE, LONGEST_TRAILER = 12 * 3600, 240  # seconds
SMALLEST_TRUE_SIZE = 100_000  # bytes; less is a placeholder
BIT_RATES = 12_000, 1_600_000  # of audio, from the thinnest speech to WAV


class OtherDocumentError(MarkupError):
    """The document is no feed at all, as opposed to a feed with a fault."""


def parse_feed(document: bytes, url: str, charset: str | None = None, newest: int = MOST_ITEMS) -> Feed:
    """`url` is where it came from, and `charset` what its server said. Raises MarkupError."""
    document = to_utf8(document, charset)  # rebound, so that only one large copy is held
    channel, items = _parts(document)
    if len(items) > 2 * newest:  # the newest are at one end or the other
        items = items[:newest] + items[-newest:]
    for element in channel:
        url = _base(url, element) if element.local_name in CHANNELS else url
    (about,) = _standard([channel])
    languages = (about.get("language"), *(element.attributes.get("xml:lang") for element in channel))
    language = next(filter(None, languages), "")
    episodes = list(_episodes(items, url, language))
    if sum(episode.trailer for episode in episodes) > max(1, len(episodes) / 2):  # a wrong default
        episodes = [replace(episode, trailer=False) for episode in episodes]
    return Feed(
        title=_title(about),
        episodes=tuple(_newest_first(episodes)[:newest]),
        items=len(items),
        categories=tuple(
            filter(None, (line(plain(tag.get("text", ""))) for tag in _tags(channel, "category")))
        ),
        serial=_itunes(channel, "type").lower() == "serial",
    )


def _parts(document: bytes) -> tuple[Fields, list[Element]]:
    """The channel's own fields, and the items."""
    root = next((tag for tag in ROOT.finditer(document) if tag[1]), None)
    if not root:
        raise OtherDocumentError("is not RSS or Atom" if document.strip() else "is empty")
    if root[1].lower() == b"html":
        raise OtherDocumentError("is a web page, not RSS or Atom")
    found = outermost(
        (e for e in elements(document, 0, len(document)) if e.name in ITEMS), MOST_ITEMS, "items"
    )
    # An item that is never closed ends at the next. If there is none, the feed was cut off within it.
    items = [item if item.is_closed else replace(item, end=after.start) for item, after in pairwise(found)]
    items += [last for last in found[-1:] if last.is_closed]
    channel = _fields(document, root.start(), found[0].start if found else len(document))
    if found and found[-1].is_closed:
        channel += _fields(document, found[-1].end, len(document))
    return channel, items


def _fields(document: bytes, start: int, end: int) -> list[Element]:
    return outermost(elements(document, start, end, GROUPS), MOST_FIELDS, "tags in one place")


def _episodes(items: Sequence[Element], base: str, language: str) -> Iterator[Episode]:
    for first in range(0, len(items), BATCH):
        batch = items[first : first + BATCH]
        fields = [_fields(item.document, item.inside, item.end) for item in batch]
        for item, own, entry in zip(batch, fields, _standard(fields), strict=True):
            if episode := _episode(item, own, entry, _base(base, item), language):
                yield episode


def _standard(items: Sequence[Fields]) -> Any:
    """What feedparser makes of each item's standard fields."""
    rss = ElementTree.Element("rss", version="2.0")
    channel = ElementTree.SubElement(rss, "channel")
    for fields in items:
        item = ElementTree.SubElement(channel, "item")
        item.extend(
            map(_copy, [each for each in fields if STANDARD.fullmatch(each.name)][:MOST_STANDARD_FIELDS])
        )
    # As a file, or it would be taken for a name; with no base address, or bare GUIDs would be rewritten.
    file = BytesIO(ElementTree.tostring(rss, "unicode").encode())
    return feedparser.parse(file, sanitize_html=False, resolve_relative_uris=False).entries


def _copy(field: Element) -> ElementTree.Element:
    written, text = field.attributes, field.text[:LONGEST_FIELD]
    attributes = {name: line(written[name], None) for name in STANDARD_ATTRIBUTES if name in written}
    if field.local_name == "title" and attributes.pop("type", None) == "xhtml":
        text = without_tags(text)
    copy = ElementTree.Element("updated" if field.local_name == "date" else field.local_name, attributes)
    copy.text = line(text, None)
    return copy


def _episode(item: Element, fields: Fields, entry: Any, base: str, language: str) -> Episode | None:
    offers = _offers(entry, fields, base)
    if not offers:
        return None
    url, *other_urls = list(offers)[:MOST_OFFERS]
    guid = line(plain(entry.get("id") or item.attributes.get("rdf:about", "")), None)[:2000]
    link, stem = entry.get("link", ""), unquote(PurePosixPath(urlsplit(url).path).stem)
    dates = [entry[key] for key in ("published", "updated") if key in entry]
    published = next(filter(None, (read_date(date, language) for date in dates)), None)
    size = _size(offers[url])
    duration = _duration(fields, size)
    chapter_files = (_absolute(base, tag.get("url")) for tag in _tags(fields, "chapters"))
    return Episode(
        guid=guid or None,
        title=_title(entry) or ("" if may_hold_token(stem, base) else line(stem)) or "Untitled",
        url=url,
        published=published,
        assumed_date=None if published else end_of_year(" ".join(dates)),
        duration=duration,
        size=size,
        link=_absolute("" if link == guid else base, link),
        language=base_language(language[:20]) or None,
        transcripts=tuple(_transcripts(fields, base))[:MOST_TRANSCRIPTS],
        chapters_url=next(filter(None, chapter_files), None),
        chapters=_chapters(fields, duration),
        other_urls=tuple(other_urls),
        trailer=_itunes(fields, "episodetype").lower() == "trailer" and (duration or 0) < LONGEST_TRAILER,
    )


def _offers(entry: Any, fields: Fields, base: str) -> dict[str, Mapping[str, str]]:
    """The addresses of the item's sound with what is said of each, the likeliest and cheapest first."""
    offers = [(link.get("href"), link) for link in entry.get("links", ()) if link.get("rel") == "enclosure"]
    alternate: Mapping[str, str] = {}
    for field in fields:
        match field.name.partition(":")[2]:
            case "content":
                offers.append((field.attributes.get("url"), field.attributes))
            case "alternateenclosure":
                alternate = field.attributes
            # With a `rel`, it is another recording, such as a commentary.
            case "source" if alternate.get("rel", "default") == "default":
                kind = field.attributes.get("contenttype") or alternate.get("type", "")
                offers.append((field.attributes.get("uri"), {"type": kind}))
    found = [(url, about) for at, about in offers if (url := _absolute(base, at)) and _rank(url, about) < inf]
    ranked: dict[str, Mapping[str, str]] = {}
    for url, about in sorted(found, key=lambda offer: _rank(*offer)):
        ranked.setdefault(url, about)
    return ranked


def _rank(url: str, about: Mapping[str, str]) -> float:
    kind, path = (about.get("type") or about.get("medium") or "").lower(), urlsplit(url).path
    if PLAYLIST.search(kind) or PLAYLIST.search(path):
        return 2
    if kind.startswith("audio"):
        return 0
    if SOUND.search(path):
        return 1
    if kind.startswith("video") or VIDEO.search(path):
        return 3
    # An enclosure is the episode whatever its labels say, unless they agree that it is something else.
    other = kind.startswith(("image", "application/pdf")) or (kind and NOT_SOUND.search(path))
    return inf if other or about.get("rel") != "enclosure" else 4


def _size(offer: Mapping[str, str]) -> int | None:
    stated = offer.get("length", "").strip()[:12]
    size = int(stated) if stated.isdecimal() and offer.get("type", "").startswith("audio") else 0
    return size if size >= SMALLEST_TRUE_SIZE else None


def _duration(fields: Fields, size: int | None) -> float | None:
    """None if it cannot be right: feeds also give milliseconds, minutes, and "5:00:00" for five minutes."""
    media = (tag["duration"] for tag in _tags(fields, "content") if "duration" in tag)
    seconds = read_duration(_itunes(fields, "duration") or next(media, ""))
    if not seconds or seconds > LONGEST_EPISODE:
        return None
    return seconds if not size or BIT_RATES[0] < 8 * size / seconds < BIT_RATES[1] else None


def _transcripts(fields: Fields, base: str) -> Iterator[TranscriptOffer]:
    """The transcripts that have times, the finest first.

    Types are often missing, so the ending counts too.
    """
    untried = {url: tag for tag in _tags(fields, "transcript") if (url := _absolute(base, tag.get("url")))}
    for kind in TRANSCRIPT_TYPES:
        for url, tag in list(untried.items()):
            if kind in tag.get("type", "").lower() or urlsplit(url).path.lower().endswith(f".{kind}"):
                yield TranscriptOffer(url, base_language(untried.pop(url).get("language", "")[:20]) or None)


def _chapters(fields: Fields, duration: float | None) -> tuple[tuple[float, str], ...]:
    """Podlove's, or else those that the show notes list."""
    podlove = [
        (read_duration(tag["start"]) or 0, tag.get("title", ""))
        for tag in _tags(fields, "chapter")
        if "start" in tag
    ]
    listed = (chapters_in(field.text, duration) for field in fields if field.name in NOTES)
    return tuple(
        (at, line(title)) for at, title in (podlove or next(filter(None, listed), []))[:MOST_CHAPTERS]
    )


def _newest_first(episodes: Sequence[Episode]) -> list[Episode]:
    """An item without a date keeps its place. With no dates at all, the newest comes first by custom."""
    steps = [second - first for first, second in pairwise(e.published for e in episodes if e.published)]
    if sum(step > 0 for step in steps) > sum(step < 0 for step in steps):
        episodes = episodes[::-1]
    placed = []
    for episode, above, below in zip(
        episodes, _latest_dates(episodes), _latest_dates(episodes[::-1])[::-1], strict=True
    ):
        if episode.published:
            placed.append((episode.published, episode))
        elif above and above >= below:
            placed.append((above, replace(episode, assumed_date=min(above, episode.assumed_date or inf))))
        else:  # at the top, or under an old item that is pinned there
            placed.append((inf, episode))
    return [episode for _, episode in sorted(placed, key=lambda each: -each[0])]


def _latest_dates(episodes: Sequence[Episode]) -> list[float]:
    """For each, the last date so far in the list, or 0."""
    dates = [0.0]
    for episode in episodes:
        dates.append(episode.published or dates[-1])
    return dates[1:]


def _extensions(fields: Fields, name: str) -> Iterator[Element]:
    """Feeds give a namespace any prefix, and declare it wrongly or not at all, so only the name counts."""
    return (field for field in fields if field.name.partition(":")[2] == name)


def _tags(fields: Fields, name: str) -> list[dict[str, str]]:
    return [field.attributes for field in _extensions(fields, name)]


def _itunes(fields: Fields, name: str) -> str:
    """The text of an iTunes tag. Other namespaces use the same names differently, as for milliseconds."""
    for field in _extensions(fields, name):
        prefix = field.name.partition(":")[0].encode()
        tags = field.document[:LONGEST_FIELD] + field.document[field.start : field.inside]
        if prefix == b"itunes" or re.search(rb"(?i)xmlns:%b=.https?://www.itunes" % re.escape(prefix), tags):
            return field.text
    return ""


def _title(entry: Any) -> str:
    return line(plain(entry.get("title", "")), 300)


def _base(url: str, element: Element) -> str:
    return _absolute(url, element.attributes.get("xml:base")) or url


def _absolute(base: str, address: str | None) -> str | None:
    """The address made absolute, or None if it is no web address."""
    with suppress(ValueError):
        url = line(address or "", None)
        if url and not url.startswith(("http://", "https://")):
            url = urljoin(base, url)
        if (parts := urlsplit(url)).scheme in ("http", "https") and parts.hostname and len(url) < 10_000:
            return url
    return None
