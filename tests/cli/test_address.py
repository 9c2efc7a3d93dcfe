import os
import re
import subprocess
import sys
import time
from io import BytesIO

import ifaddr
import podcastparser
import pytest

from bnsumd.config import Server
from bnsumd.config.address import feed_url, home_network_address
from tests.rigs.daemon import BNSUMD, Installation, wait_for
from tests.rigs.history import add_edition, enrol
from tests.rigs.namespaces import SERVER, connect, inside, namespace
from tests.rigs.require import program

FETCH = (
    "import sys, urllib.request as web;"
    "sys.stdout.buffer.write(web.build_opener(web.ProxyHandler({})).open(sys.argv[1], timeout=30).read())"
)


def fetch(machine, url):
    try:
        return inside(machine, sys.executable, "-c", FETCH, url)
    except subprocess.CalledProcessError:
        return None


def test_share_is_the_one_step_to_a_phone_on_the_home_network(tmp_path):
    box, ip = Installation(tmp_path), program("ip")
    with box.home.open() as db:
        enrol(db, box.config)
        name = add_edition(box.home, db, time.time(), size=50_000)
    with namespace("net") as server, namespace("net") as phone:
        inside(server, ip, "link", "set", "lo", "up")
        with pytest.raises(subprocess.CalledProcessError) as alone:
            inside(server, *BNSUMD, "share", "--config", box.path)
        assert b"no address on a home network" in alone.value.stderr
        connect(server, phone)
        expected = box.url.replace("127.0.0.1", SERVER)

        with box.running(prefix=server.enter):
            assert fetch(server, box.url)
            assert fetch(phone, expected) is None
            printed = inside(server, *BNSUMD, "share", "--config", box.path).decode()
            assert re.findall(r"http\S+", printed) == [expected]
            assert "█" in printed
            feed = podcastparser.parse(expected, BytesIO(wait_for(lambda: fetch(phone, expected))))
            audio = fetch(phone, feed["episodes"][0]["enclosures"][0]["url"])
            assert audio == (box.published / f"{name}.mp3").read_bytes()
            assert fetch(phone, feed["cover_url"])
            inside(server, *BNSUMD, "share", "--off", "--config", box.path)
            wait_for(lambda: fetch(phone, expected) is None and fetch(server, box.url))


def test_share_prints_no_address_that_a_phone_cannot_reach(tmp_path):
    box = Installation(tmp_path, server={"public_url": "http://127.0.0.1:8470"})
    before = box.path.read_text()
    assert "--public-url" in box.run("share", expect=1).stderr
    assert "this machine only" in box.run("share", "--public-url", "http://localhost", expect=1).stderr
    assert box.path.read_text() == before
    assert "http://nas.test:8470/" in box.run("share", "--public-url", "http://nas.test:8470").stdout


@pytest.mark.parametrize(
    ("server", "origin"),
    [
        (Server(), "http://127.0.0.1:8470"),
        (Server(listen="[::1]:80"), "http://[::1]:80"),
        (Server(public_url="https://example.org/news/"), "https://example.org/news"),
    ],
)
def test_the_address_follows_the_configuration(server, origin):
    assert feed_url(server, "token") == f"{origin}/token/feed.xml"


@pytest.mark.parametrize(
    ("interfaces", "chosen"),
    [
        ({"lo": "127.0.0.1", "docker0": "172.17.0.1", "wg0": "10.0.0.2", "wlan0": "10.9.0.5"}, "10.9.0.5"),
        ({"eth0": "10.0.0.2", "wlan0": "192.168.1.5"}, "192.168.1.5"),
        ({"eth0": "93.184.0.1", "tailscale0": "100.64.0.7"}, "100.64.0.7"),
        ({"eth0": "93.184.0.1", "eth1": "169.254.0.3", "docker0": "172.17.0.1"}, None),
    ],
)
def test_the_address_for_a_phone_is_never_a_public_one_or_a_containers(monkeypatch, interfaces, chosen):
    adapters = [ifaddr.Adapter(name, name, [ifaddr.IP(ip, 24, name)]) for name, ip in interfaces.items()]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    assert home_network_address() == chosen


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize(("theirs", "command"), [("data", "url"), ("config.toml", "url"), ("data", "rotate")])
def test_root_starts_no_data_folder_that_the_service_could_not_open(tmp_path, theirs, command):
    box = Installation(tmp_path)
    box.home.root.mkdir()
    os.chown(tmp_path / theirs, 4321, 4321)
    assert "start the daemon first" in box.run(command, expect=1).stderr
    assert not any(box.home.root.iterdir())
    started = box.url
    assert box.run("url").stdout == f"{started}\n"
