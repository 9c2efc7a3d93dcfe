"""Reads the playlists that stations link to. Addresses are returned as written, so some are relative."""

import html
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import m3u8  # type: ignore[import-untyped]

from bnsumd.sources.http import FetchError

MOST_BYTES = 5_000_000
GOOD_BANDWIDTH = 128_000

XML_OPENING = re.compile(
    r"(?>(?:\s++|<\?[^>]*>|<!--.*?-->|<!doctype[^>]*>){0,1000})"
    r"<(?:\w+:)?(?:playlist|asx|smil|winampxml|embed)[\s>]",
    re.I | re.S,
)
INI_OPENING = re.compile(r"\s*\[(?:playlist|reference|internetshortcut)\]", re.I)
M3U_OPENING = re.compile(r"(?>(?:\s++|#(?!EXT).*){0,1000})(?:#EXT|(?:https?|mms|rtsp)://)", re.I)
NAMES = re.compile(r"mpegurl|scpls|pls\+xml|\.(m3u8?|pls)$", re.I)
BINARY = re.compile(r"[\0-\x08]")
INI_ENTRY = re.compile(r"(?:file\d+|ref\d+|url)\s*=\s*(.+)", re.I)
# ASX is seldom well-formed, with tags in any case and a bare & in addresses, so no XML parser takes it.
XML_ENTRY = re.compile(
    r"""<(?:\w++:)?(?:ref|entryref|media|audio|video|embed|entry)(?:\s[^<>]*?)?\s(?:href|src|playstring)"""
    r"""\s*+=\s*+(?:"([^"<]*+)"|'([^'<]*+)'|([^\s<>]++))|<(?:\w++:)?location>\s*+(?:<!\[CDATA\[)?([^<]*?)(?:\]\]>|<)""",
    re.I,
)
# m3u8 refuses a whole playlist for a fault in any tag, so it sees only those that we need.
HLS_TAGS = ("#EXTINF", "#EXT-X-MEDIA", "#EXT-X-STREAM-INF", "#EXT-X-BYTERANGE", "#EXT-X-MAP")
HLS_FLAGS = ("#EXT-X-DISCONTINUITY", "#EXT-X-GAP", "#EXT-X-ENDLIST")


@dataclass(frozen=True, slots=True)
class Resource:
    address: str
    byte_range: str | None = None  # as a Range header


@dataclass(frozen=True, slots=True)
class MediaSegment:
    number: int
    seconds: float
    media: Resource | None  # None where the station says that it has a gap
    header: Resource | None  # must come before the media for it to be understood
    discontinuity: bool


@dataclass(frozen=True, slots=True)
class MediaPlaylist:
    target_seconds: float
    segments: tuple[MediaSegment, ...]
    ended: bool


def is_playlist(start: bytes, *names: str) -> bool:
    """Judges by the first kilobyte or more.

    `names`, a media type and a path, count only if that is unclear.
    """
    text = _text(start)
    if BINARY.search(text[:1024]):
        return False
    if XML_OPENING.match(text) or INI_OPENING.match(text) or M3U_OPENING.match(text):
        return True
    return any(map(NAMES.search, names)) and not text.lstrip().startswith("<")


def is_hls(data: bytes) -> bool:
    return b"#EXT-X-STREAM-INF" in data or b"#EXT-X-TARGETDURATION" in data


def is_media_playlist(data: bytes) -> bool:
    """Whether it is the kind of HLS playlist that lists segments, not other playlists."""
    return is_hls(data) and b"#EXT-X-STREAM-INF" not in data


def entries(data: bytes) -> list[str]:
    """The addresses to try, best first."""
    text = _text(data)
    lines = [line.strip() for line in text.splitlines()]
    if XML_OPENING.match(text):
        # An XSPF playlist may give its own location ahead of its tracks.
        tracks = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text).split("trackList", 1)[-1]
        found = [_unescaped("".join(groups)).strip() for groups in XML_ENTRY.findall(tracks)]
    elif "#EXT-X-STREAM-INF" in text:
        with _or_damaged():
            found = _variants(_parse_hls(text))
    elif any(map(INI_OPENING.match, lines)):
        found = [entry[1] for line in lines if (entry := INI_ENTRY.fullmatch(line))]
    else:
        found = [line for line in lines if not line.startswith("#")]
    return list(dict.fromkeys(filter(None, found)))


def read_media_playlist(data: bytes) -> MediaPlaylist:
    text = _text(data)
    if re.search(r"(?m)^#EXT-X-KEY:(?!.*METHOD=NONE)", text):
        raise FetchError("the stream is encrypted; look for its MP3 or AAC address", permanent=True)
    with _or_damaged():
        parsed, segments, offset = _parse_hls(text), [], 0
        listed = [each for each in parsed["segments"] if "uri" in each]
        for number, each in enumerate(listed, parsed["media_sequence"]):
            media, offset = _resource(each, offset)
            header = _resource(each["init_section"], 0)[0] if "init_section" in each else None
            seconds, gap = max(0.0, each.get("duration", 0.0)), each["gap_tag"]
            segments.append(
                MediaSegment(number, seconds, None if gap else media, header, each["discontinuity"])
            )
        # Some stations give it a fraction, which the standard and m3u8 do not allow.
        target = float(re.findall(r"#EXT-X-TARGETDURATION:\s*([\d.]+)", text)[0])
        return MediaPlaylist(target, tuple(segments), parsed["is_endlist"])


def _variants(master: dict[str, Any]) -> list[str]:
    """Sound alone before sound with pictures, then by bit rate. Always in the station's main language."""
    renditions: dict[str, dict[str, str]] = {}
    for rendition in sorted(master["media"], key=_preference):
        if rendition.get("type") == "AUDIO":
            renditions.setdefault(rendition.get("group_id"), rendition)
    ranked = []
    for variant in master["playlists"]:
        facts = variant["stream_info"]
        # A rendition that has no address is the sound within the variant itself.
        apart = renditions.get(facts.get("audio", ""), {}).get("uri")
        has_picture = "resolution" in facts or re.search("avc|hvc|hev|av01|vp0", facts.get("codecs", ""))
        distance = abs(math.log(max(facts.get("bandwidth", 0), 1) / GOOD_BANDWIDTH))
        ranked.append((bool(has_picture and not apart), distance, apart or variant["uri"]))
    return [address for *_, address in sorted(ranked, key=lambda entry: entry[:2])]


def _preference(rendition: dict[str, str]) -> tuple[bool, ...]:
    describes = "describes-video" in rendition.get("characteristics", "")
    return rendition.get("default") != "YES", describes, rendition.get("autoselect") != "YES"


def _parse_hls(text: str) -> dict[str, Any]:
    lines = map(str.strip, text.splitlines())
    needed = [line for line in lines if line[:1] != "#" or line.startswith(HLS_TAGS) or line in HLS_FLAGS]
    return dict(m3u8.parse("\n".join(needed)))


def _resource(parsed: dict[str, Any], offset: int) -> tuple[Resource, int]:
    """And where it ends, which is where the next begins unless that says otherwise."""
    if "byterange" not in parsed:
        return Resource(parsed["uri"]), 0
    length, _, given = parsed["byterange"].partition("@")
    start = int(given or offset)
    return Resource(parsed["uri"], f"bytes={start}-{start + int(length) - 1}"), start + int(length)


@contextmanager
def _or_damaged() -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, OverflowError):
        raise FetchError("the HLS playlist is damaged") from None


def _unescaped(address: str) -> str:
    """Resolves only complete references, since HTML's rules would turn `&region=eu` into `®ion=eu`."""
    return re.sub(r"&(?:amp|lt|gt|quot|apos|#\w{1,7});", lambda found: html.unescape(found[0]), address)


def _text(data: bytes) -> str:
    return data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig", "replace")
