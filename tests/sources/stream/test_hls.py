import re
from itertools import chain, repeat
from threading import Event

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnsumd.config import Source
from bnsumd.errors import BnsumdError
from bnsumd.sources.stream import hls, playlists
from bnsumd.sources.stream.player import Stream
from tests.rigs.transmitter import reply


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    for name, value in {"SHORTEST_TARGET": 0, "SHORTEST_STALL_SECONDS": 1, "RETRY_SECONDS": 0}.items():
        monkeypatch.setattr(hls, name, value)


def playlist(first, count, *more):
    lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:0.05", f"#EXT-X-MEDIA-SEQUENCE:{first}"]
    return reply("\n".join([*lines, *["#EXTINF:4,\na.aac"] * count, *more]))


def in_turn(*answers):
    answers = chain(answers, repeat(answers[-1]))
    return lambda _: [next(answers)]


def ranged(data):
    def route(head):
        if asked := re.search(r"bytes=(\d+)-(\d+)", head):
            return [reply(data[int(asked[1]) : int(asked[2]) + 1], status="HTTP/1.0 206 Partial Content")]
        return [reply(data)]

    return route


@pytest.mark.parametrize("flags", ["0", "single_file"])
@pytest.mark.parametrize("kind", ["mpegts", "fmp4"])
def test_what_ffmpeg_publishes_plays(server, encode, hear, tmp_path, kind, flags):
    encode("a.m3u8", "-c:a", "aac", "-hls_time", 1, "-hls_segment_type", kind, "-hls_flags", flags)
    server.routes = {f"/hls/{path.name}": ranged(path.read_bytes()) for path in tmp_path.iterdir()}
    assert hear(server.url("/hls/a.m3u8")) == (4, "the station ended the stream")


def test_an_mp4_reader_is_replaced_now_and_then_without_a_gap(server, encode, tmp_path, monkeypatch):
    monkeypatch.setattr(hls, "MP4_SEGMENTS_IN_A_RUN", 3)
    encode("a.m3u8", "-c:a", "aac", "-hls_time", 1, "-hls_segment_type", "fmp4")
    server.routes = {f"/{path.name}": reply(path.read_bytes()) for path in tmp_path.iterdir()}
    heard = []
    with pytest.raises(BnsumdError, match="ended"):
        heard.extend(Stream(Source(name="radio", stream=server.url("/a.m3u8"))).listen(Event()))
    assert sum("init.mp4" in request for request in server.requests) == 2
    assert sum(piece.seconds for piece in heard) == pytest.approx(4.03, abs=0.03)


def test_it_joins_near_the_end_and_never_replays_what_a_dead_encoder_left(server, encode, hear):
    server.routes["/a.aac"] = reply(encode("a.aac", "-write_id3v2", 1))
    server.routes["/"] = in_turn(playlist(10, 5), playlist(11, 5), playlist(10, 5), playlist(13, 5))
    stream = Stream(Source(name="radio", stream=server.url("/")))
    stalled = "the station stopped sending: its playlist no longer grows"
    assert hear(stream) == (6 * 4, stalled)
    assert hear(stream) == (0, stalled)
    server.routes["/"] = playlist(0, 2)  # the encoder starts again
    assert hear(stream) == (2 * 4, stalled)


def test_a_missed_segment_is_a_gap(server, encode, hear):
    server.routes |= {"/a.aac": reply(encode("a.aac")), "/": in_turn(playlist(0, 2), playlist(3, 2))}
    seconds, error = hear(server.url("/"))
    assert (seconds, "missed" in error) == (8, True)


def test_one_failed_request_is_no_gap(server, encode, hear):
    audio, busy = reply(encode("a.aac")), reply(status="HTTP/1.0 503 Busy")
    server.routes["/a.aac"] = in_turn(audio, busy, audio)
    server.routes["/"] = in_turn(playlist(0, 2), busy, playlist(1, 2, "#EXT-X-ENDLIST"))
    assert hear(server.url("/"))[0] == 12


def test_an_inserted_advert_may_have_another_encoding(server, encode, hear):
    server.routes |= {"/a.aac": reply(encode("a.aac")), "/b.mp3": reply(encode("b.mp3", rate=22050))}
    server.routes["/"] = playlist(0, 1, "#EXT-X-DISCONTINUITY", "b.mp3", "#EXT-X-DISCONTINUITY", "a.aac")
    assert hear(server.url("/"))[0] == 12


def test_encryption_is_named(server, hear):
    server.routes["/"] = playlist(0, 1, '#EXT-X-KEY:METHOD=AES-128,URI="key"')
    assert "encrypted" in hear(server.url("/"))[1]


def test_a_master_playlist_prefers_sound_alone_at_a_good_rate():
    variants = [f'#EXT-X-STREAM-INF:CODECS="a,b",BANDWIDTH={rate}000\n{rate}' for rate in (3000, 48, 140)]
    media = '#EXT-X-MEDIA:TYPE=AUDIO,DEFAULT=YES,URI="sound"'
    assert playlists.entries("\n".join([*variants, media])) == ["sound", "140", "48", "3000"]


TAGS = ["TARGETDURATION", "MEDIA-SEQUENCE", "BYTERANGE", "MAP", "KEY", "MEDIA", "STREAM-INF"]
VALUES = ["", "1", "-1", "nan", "²", "9" * 400, "@", ",", '"', "URI=", "BYTERANGE=", "BANDWIDTH=", "0", "\n"]


@given(st.lists(st.sampled_from([*(f"\n#EXT-X-{tag}:" for tag in TAGS), *VALUES])).map("".join))
def test_any_playlist_is_read_or_refused(text):
    assert all(playlists.entries(text))
    try:
        numbers = [segment.number for segment in playlists.read_hls(text).segments]
    except BnsumdError as error:
        assert re.search("damaged|encrypted", str(error))
    else:
        assert numbers == sorted(set(numbers))
