"""The whole daemon, listening to a real sound server, Icecast and HLS."""

import subprocess
import time

import pytest

from bnsumd.sample import EVENING
from tests.rigs.daemon import Installation, wait_for
from tests.rigs.http import Site
from tests.rigs.radio import Icecast, ffmpeg, hls_encoder
from tests.rigs.sound import DEVICE, SoundServer, file_device
from tests.rigs.takes import leads_of_file, leads_of_takes


@pytest.fixture(scope="module")
def wav(tmp_path_factory):
    path = tmp_path_factory.mktemp("broadcast") / "news.wav"
    subprocess.run(ffmpeg("-i", EVENING, "-ar", 44100, path), check=True)
    return path


def has_every_story(bnsumd):
    return bnsumd.query("SELECT count(*) FROM stories") == [(3,)]


def installed(folder, **source):
    """Past its first round, which at these speeds would otherwise fall in the middle of the bulletin."""
    bnsumd = Installation(folder, [{"name": "Radio", **source}])
    bnsumd.query("INSERT INTO rounds (held_at) VALUES (?)", time.time())
    return bnsumd


def assert_like_the_file(bnsumd, wav):
    expected = leads_of_file(wav)
    assert len(expected) == 3
    assert leads_of_takes(bnsumd.home, wav) == pytest.approx(expected, abs=1)
    assert [len(bnsumd.chapters(edition)) for edition in bnsumd.items()] == [3]


def test_icecast_gives_the_stories_of_its_file_and_reaches_the_feed(tmp_path, wav):
    with Icecast(burst=10_000_000) as icecast, Site() as site:  # so that a late listener misses nothing
        encoder = icecast.broadcast(wav, speed=25, hold=True)
        wait_for(icecast.is_on_air)
        link = site.serve("/listen.pls", f"[playlist]\nFile1={icecast.url}\n")
        bnsumd = installed(tmp_path, stream=link)
        with bnsumd.running():
            wait_for(lambda: has_every_story(bnsumd))
            encoder.kill()
            wait_for(bnsumd.items)
    assert_like_the_file(bnsumd, wav)


def test_hls_gives_the_stories_of_its_file_and_reaches_the_feed(tmp_path, wav):
    subprocess.run(hls_encoder(wav, tmp_path / "live.m3u8", speed=1000), check=True)
    head, *segments = (tmp_path / "live.m3u8").read_text().split("#EXTINF")
    with Site() as site:

        def so_far(_):
            """It grows by half a minute at each reload, and then the encoder is dead."""
            return "#EXTINF".join([head, *segments[: 15 * len(site.asked("/live.m3u8")) - 14]])

        for path in tmp_path.glob("*.ts"):
            site.serve(f"/{path.name}", path.read_bytes())
        bnsumd = installed(tmp_path, stream=site.serve("/live.m3u8", so_far))
        with bnsumd.running():
            wait_for(bnsumd.items)
    assert_like_the_file(bnsumd, wav)


def test_a_card_gives_the_stories_of_its_file_and_a_stop_keeps_them_for_the_feed(tmp_path, wav):
    bnsumd = installed(tmp_path, device=DEVICE)
    with bnsumd.running(environment=file_device(tmp_path, wav)):
        wait_for(lambda: has_every_story(bnsumd))
    bnsumd.configure([{"name": "Radio", "device": "unplugged"}])
    with bnsumd.running():
        wait_for(bnsumd.items)
    assert_like_the_file(bnsumd, wav)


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
