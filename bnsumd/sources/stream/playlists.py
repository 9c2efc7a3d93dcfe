"""Reading M3U, PLS and HLS playlists. Addresses are returned as written, perhaps relative."""

import math
import re
from dataclasses import dataclass

from bnsumd.errors import BnsumdError

MEDIA_TYPES = re.compile(r"mpegurl|scpls|pls\+xml", re.IGNORECASE)
OPENING = re.compile(rb"(\xef\xbb\xbf)?\s*(#EXT|\[playlist\]|https?://)", re.IGNORECASE)
PLS_ENTRY = re.compile(r"file\d+\s*=\s*(.+)", re.IGNORECASE)
ATTRIBUTE = re.compile(r'(?:^|,)\s*([A-Z0-9-]+)=(?:"([^"]*)"|([^,]*))')
GOOD_BANDWIDTH = 128_000
MOST_BYTES = 5_000_000


@dataclass(frozen=True, slots=True)
class Part:
    address: str
    byte_range: str | None = None  # as a Range header


@dataclass(frozen=True, slots=True)
class HlsSegment:
    number: int
    media: Part
    header: Part | None  # must come before the media for it to be understood
    new_encoding: bool


@dataclass(frozen=True, slots=True)
class HlsPlaylist:
    target_seconds: float
    segments: tuple[HlsSegment, ...]
    ended: bool


def is_playlist(head: bytes, content_type: str, path: str) -> bool:
    """Servers give playlists any type, and some streams a playlist's name, so the bytes count most."""
    if OPENING.match(head):
        return True
    named = MEDIA_TYPES.search(content_type) or path.lower().endswith((".m3u", ".m3u8", ".pls"))
    return bool(named) and not re.search(rb"[\0-\x08]|^\s*<", head)


def text_of(data: bytes) -> str:
    return data.decode("utf-8-sig", "replace")


def is_hls_media(text: str) -> bool:
    return "#EXT-X-TARGETDURATION" in text and "#EXT-X-STREAM-INF" not in text


def entries(text: str) -> list[str]:
    """The addresses to try, best first."""
    lines = _lines(text)
    if "[playlist]" in map(str.lower, lines):
        return [entry[1] for line in lines if (entry := PLS_ENTRY.fullmatch(line))]
    ranked, rank = [], 0.0
    for line in lines:
        tag, _, rest = line.partition(":")
        if tag == "#EXT-X-STREAM-INF":
            bandwidth = _attributes(rest).get("BANDWIDTH", "")
            rank = abs(math.log(float(bandwidth) / GOOD_BANDWIDTH + 1e-9)) if bandwidth.isdecimal() else 0
        elif tag == "#EXT-X-MEDIA" and (media := _attributes(rest)).get("TYPE") == "AUDIO" and "URI" in media:
            ranked.append((-2.0 if media.get("DEFAULT") == "YES" else -1.0, media["URI"]))
        elif not line.startswith("#"):
            ranked.append((rank, line))
    return [address for _, address in sorted(ranked, key=lambda entry: entry[0])]


def read_hls(text: str) -> HlsPlaylist:
    try:
        return _read_hls(text)
    except (ValueError, KeyError):
        raise BnsumdError("the station's HLS playlist is damaged") from None


def _read_hls(text: str) -> HlsPlaylist:
    segments: list[HlsSegment] = []
    target, first, offset, header, byte_range, new_encoding = 10.0, 0, 0, None, None, False
    for line in _lines(text):
        tag, _, rest = line.partition(":")
        match tag:
            case "#EXT-X-TARGETDURATION":
                target = float(rest)
            case "#EXT-X-MEDIA-SEQUENCE":
                first = int(rest)
            case "#EXT-X-DISCONTINUITY":
                new_encoding = True
            case "#EXT-X-BYTERANGE":
                byte_range, offset = _range(rest, offset)
            case "#EXT-X-MAP":
                given = _attributes(rest)
                header = Part(
                    given["URI"], _range(given["BYTERANGE"], 0)[0] if "BYTERANGE" in given else None
                )
            case "#EXT-X-KEY" if _attributes(rest).get("METHOD") != "NONE":
                raise BnsumdError("the stream is encrypted; look for the station's MP3 or AAC address")
            case _ if not line.startswith("#"):
                segments.append(
                    HlsSegment(first + len(segments), Part(line, byte_range), header, new_encoding)
                )
                byte_range, new_encoding = None, False
    return HlsPlaylist(target, tuple(segments), "#EXT-X-ENDLIST" in text)


def _range(text: str, offset: int) -> tuple[str, int]:
    length, _, given = text.partition("@")
    start = int(given or offset)
    return f"bytes={start}-{start + int(length) - 1}", start + int(length)


def _lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line]


def _attributes(text: str) -> dict[str, str]:
    return {name: quoted or bare for name, quoted, bare in ATTRIBUTE.findall(text)}
