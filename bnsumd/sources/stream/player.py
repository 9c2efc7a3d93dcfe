"""From a station's address to its audio, through whatever playlists lie between."""

import time
from collections.abc import Generator, Iterator
from threading import Event
from urllib.parse import urlsplit

from bnsumd.config import Source
from bnsumd.errors import BnsumdError
from bnsumd.sources.piece import Piece
from bnsumd.sources.stream import playlists
from bnsumd.sources.stream.client import Body, Client, Link
from bnsumd.sources.stream.decoding import pieces
from bnsumd.sources.stream.hls import Hls

MOST_ADDRESSES = 8  # tried in one go, however playlists nest
WAITED_SECONDS = 0.02
GATHER_SECONDS = 0.25
LONGEST_FILE_DIGITS = 9  # some servers give a stream the largest length that they can
ENDED = "the station ended the stream"
ONE_RECORDING = "that is one recording, not a live stream; `bnsumd summarize` takes files"


class Stream:
    """The attributes describe what is playing."""

    def __init__(self, source: Source) -> None:
        self.station = ""
        self.kind = ""
        self.endless = True
        self._source = source
        self._hls = Hls()
        self._file_length = ""

    def listen(self, stop: Event) -> Generator[Piece, None, None]:
        """Tries a playlist's entries in turn until one plays. It never goes on to another: that is a gap."""
        untried, played = [(Link(self._source.location), "")], False
        failure = BnsumdError("the playlist leads to no stream")
        with Client(self._source) as client:
            for _ in range(MOST_ADDRESSES):
                if played or not untried or stop.is_set():
                    break
                playlist, address = untried.pop(0)
                try:
                    for piece in self._open(client, playlist.follow(address), untried, stop):
                        played = True
                        yield piece
                except BnsumdError as error:
                    failure = error
        if not stop.is_set():
            raise failure

    def _open(
        self, client: Client, link: Link, untried: list[tuple[Link, str]], stop: Event
    ) -> Iterator[Piece]:
        with client.get(link) as body:
            headers = body.reply.headers
            if not playlists.is_playlist(
                body.head(), headers.get("content-type", ""), urlsplit(body.link.url).path
            ):
                yield from self._play(body, stop)
                raise BnsumdError(ENDED)
            text = playlists.text_of(body.read(playlists.MOST_BYTES))
        if playlists.is_hls_media(text):
            playlist = playlists.read_hls(text)
            self.kind, self.endless = "HLS", not playlist.ended
            for run in self._hls.runs(client, body.link, playlist, stop):
                yield from pieces(run)
            raise BnsumdError(ENDED)
        untried[:0] = [(body.link, entry) for entry in playlists.entries(text)[:MOST_ADDRESSES]]

    def _play(self, body: Body, stop: Event) -> Iterator[Piece]:
        headers, is_broadcast = body.reply.headers, body.reply.is_broadcast
        length = headers.get("content-length", "")
        self.kind = "Icecast or Shoutcast" if is_broadcast else "HTTP"
        self.station = " ".join(headers.get("icy-name", "").split())
        self.endless = is_broadcast or not 0 < len(length) <= LONGEST_FILE_DIGITS
        # A station that is off the air may send a recorded notice, which would fill the spool with copies.
        if not self.endless and length == self._file_length:
            raise BnsumdError(ONE_RECORDING)
        yield from pieces(_until(stop, body))
        self._file_length = length


def _until(stop: Event, body: Body) -> Iterator[bytes]:
    asked_at = time.monotonic()
    for chunk in body.chunks():
        caught_up = time.monotonic() - asked_at > WAITED_SECONDS
        yield chunk
        # Servers send a packet at a time, and waking for each would cost more than decoding it.
        if stop.wait(GATHER_SECONDS if caught_up else 0):
            return
        asked_at = time.monotonic()
