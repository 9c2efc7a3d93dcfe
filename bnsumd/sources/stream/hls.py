"""Following an HLS playlist. FFmpeg could, but it skips lost segments silently and obeys no address guard."""

import time
from collections.abc import Iterator
from itertools import groupby
from threading import Event

from bnsumd.errors import BnsumdError
from bnsumd.sources.stream.client import Client, Link
from bnsumd.sources.stream.playlists import MOST_BYTES, HlsPlaylist, HlsSegment, Part, read_hls, text_of

START_SEGMENTS = 3  # back from the newest, as the standard advises
RESUME_SECONDS = 120
SHORTEST_TARGET, LONGEST_TARGET = 1, 40
STALL_TARGETS = 3
SHORTEST_STALL_SECONDS = 10
ATTEMPTS = 3
RETRY_SECONDS = 0.5
SEGMENT_BYTES = 50_000_000
# FFmpeg's MP4 reader indexes every frame that it has ever read, 200 MB a day, so it is started afresh.
MP4_SEGMENTS_IN_A_RUN = 500


class Hls:
    """Outlives its connections: a dead encoder leaves its last playlist behind, which must not play again."""

    def __init__(self) -> None:
        self._played: int | None = None

    def runs(
        self, client: Client, link: Link, playlist: HlsPlaylist, stop: Event
    ) -> Iterator[Iterator[bytes]]:
        """Each run is the bytes of one encoding, and follows the last without a gap."""
        for _, run in groupby(self._numbered(client, link, playlist, stop), key=lambda part: part[0]):
            yield (data for _, data in run)

    def _numbered(
        self, client: Client, link: Link, playlist: HlsPlaylist, stop: Event
    ) -> Iterator[tuple[int, bytes]]:
        run, header, count = 0, None, 0
        for base, segment in self._segments(client, link, playlist, stop):
            count += 1
            is_long = header and count > MP4_SEGMENTS_IN_A_RUN
            if not run or segment.new_encoding or _file(segment.header) != header or is_long:
                run, header, count = run + 1, _file(segment.header), 1
                if segment.header:
                    yield run, _fetch(client, base, segment.header, SEGMENT_BYTES, stop)[1]
            yield run, _fetch(client, base, segment.media, SEGMENT_BYTES, stop)[1]

    def _segments(
        self, client: Client, link: Link, playlist: HlsPlaylist, stop: Event
    ) -> Iterator[tuple[Link, HlsSegment]]:
        wanted, grew_at = self._first(playlist), time.monotonic()
        while not stop.is_set():
            for segment in playlist.segments:
                if wanted is not None and segment.number > wanted:
                    raise BnsumdError("part of the stream was missed; is the connection too slow?")
                if wanted in (None, segment.number) and not stop.is_set():
                    self._played, wanted = segment.number, segment.number + 1
                    yield link, segment
                    grew_at = time.monotonic()
            if playlist.ended:
                return
            target = min(LONGEST_TARGET, max(SHORTEST_TARGET, playlist.target_seconds))
            if time.monotonic() - grew_at > max(SHORTEST_STALL_SECONDS, STALL_TARGETS * target):
                raise BnsumdError("the station stopped sending: its playlist no longer grows")
            if not stop.wait(target / 2):
                link, data = _fetch(client, link, Part(link.url), MOST_BYTES, stop)
                playlist = read_hls(text_of(data))

    def _first(self, playlist: HlsPlaylist) -> int | None:
        numbers = [segment.number for segment in playlist.segments]
        if (
            self._played in numbers
            and (numbers[-1] - self._played) * playlist.target_seconds < RESUME_SECONDS
        ):
            return self._played + 1
        return next(iter(numbers if playlist.ended else numbers[-START_SEGMENTS:]), None)


def _file(part: Part | None) -> tuple[str, str | None] | None:
    """Less its query, in which some stations sign each reload afresh."""
    return (part.address.partition("?")[0], part.byte_range) if part else None


def _fetch(client: Client, base: Link, part: Part, limit: int, stop: Event) -> tuple[Link, bytes]:
    """Tries again before it gives up, since giving up splits the story under way."""
    attempt = 1
    while True:
        try:
            with client.get(base.follow(part.address), part.byte_range) as body:
                return body.link, body.read(limit)
        except BnsumdError:
            if attempt == ATTEMPTS or stop.wait(RETRY_SECONDS):
                raise
            attempt += 1
