"""The whole daemon, listening to a real sound server, Icecast and HLS."""

import subprocess
from contextlib import contextmanager

import pytest

from bnsumd.sample import EVENING
from tests.rigs.daemon import Installation, wait_for
from tests.rigs.http import Site
from tests.rigs.radio import Icecast, ffmpeg, hls_encoder
from tests.rigs.sound import DEVICE, SoundServer
from tests.rigs.takes import leads_of_file, leads_of_takes, seconds_on_disk, takes


@pytest.fixture(scope="module")
def wav(tmp_path_factory):
    path = tmp_path_factory.mktemp("broadcast") / "news.wav"
    subprocess.run(ffmpeg("-i", EVENING, "-ar", 44100, path), check=True)
    return path


@contextmanager
def through_a_card(wav, folder):
    with SoundServer() as sound:

        def broadcast(home):
            wait_for(lambda: takes(home))
            sound.play(wav).wait()
            sound.stop()

        sound.start()
        yield {"device": DEVICE}, broadcast


@contextmanager
def through_icecast(wav, folder):
    with Icecast(burst=10_000_000) as icecast, Site() as site:  # so that a late listener misses nothing

        def broadcast(home):
            encoder = icecast.broadcast(wav, speed=25, hold=True)
            wait_for(lambda: takes(home) and seconds_on_disk(home, takes(home)[0]) > 93)
            encoder.kill()

        yield {"stream": site.serve("/listen.pls", f"[playlist]\nFile1={icecast.url}\n")}, broadcast


@contextmanager
def through_hls(wav, folder):
    playlist = folder / "live.m3u8"
    with Site() as site:

        def broadcast(home):
            wait_for(lambda: site.asked("/live.m3u8"))
            subprocess.run(hls_encoder(wav, playlist, speed=25), check=True)

        def newest(_):
            """To the first request, only the first segment: a listener joins at the end of the list."""
            head, *segments = wait_for(lambda: playlist.exists() and playlist.read_text()).split("#EXTINF")
            return "#EXTINF".join([head, *segments[: None if site.asked("/live0.ts") else 1]])

        for number in range(60):
            site.serve(f"/live{number}.ts", lambda request: (folder / request.path[1:]).read_bytes())
        yield {"stream": site.serve("/live.m3u8", newest)}, broadcast


@pytest.mark.parametrize("station", [through_a_card, through_icecast, through_hls])
def test_a_broadcast_gives_the_stories_of_its_file_and_reaches_the_feed(tmp_path, wav, station):
    with station(wav, tmp_path) as (source, broadcast):
        bnsumd = Installation(tmp_path, [{"name": "Radio", **source}])
        with bnsumd.running():
            broadcast(bnsumd.home)
            (edition,) = wait_for(bnsumd.items)
    expected = leads_of_file(wav)
    assert len(expected) == 3
    assert leads_of_takes(bnsumd.home, wav) == pytest.approx(expected, abs=1)
    assert len(bnsumd.chapters(edition)) == 3


def test_sources_recover_by_themselves_while_others_carry_on(tmp_path, wav):
    with SoundServer() as sound, Icecast() as icecast:
        sources = [{"name": "Tuner", "device": DEVICE}, {"name": "Web", "stream": icecast.url}]
        bnsumd = Installation(tmp_path, sources)

        def failing():
            return {name for (name,) in bnsumd.query("SELECT name FROM sources WHERE failures")}

        def growing():
            live = "SELECT name, recordings.id FROM recordings JOIN sources ON sources.id = source_id"
            return dict(bnsumd.query(f"{live} WHERE state = 'live'"))

        def all_is_well():
            return not failing() and len(found := growing()) == 2 and found

        encoder = icecast.broadcast(wav, loop=True)
        with bnsumd.running():
            wait_for(lambda: failing() == {"Tuner"})  # absent at boot
            assert "no input device" in bnsumd.status()["sources"][0]["error"]
            sound.start().play(wav)
            first = wait_for(all_is_well)

            sound.stop()
            wait_for(lambda: failing() == {"Tuner"})
            sound.start().play(wav)
            second = wait_for(all_is_well)
            assert (second["Tuner"] > first["Tuner"], second["Web"]) == (True, first["Web"])

            encoder.kill()
            wait_for(lambda: failing() == {"Web"})
            icecast.broadcast(wav, loop=True)
            third = wait_for(all_is_well)
            assert (third["Tuner"], third["Web"] > second["Web"]) == (second["Tuner"], True)
    assert not growing()
