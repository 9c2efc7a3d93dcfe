"""A live source when the disk fills up, and when the daemon is killed."""

import subprocess
from pathlib import Path

import pytest

from tests.rigs.daemon import Installation, wait_for
from tests.rigs.namespaces import inside, namespace
from tests.rigs.radio import ffmpeg
from tests.rigs.takes import live_processes, takes
from tests.rigs.transmitter import Transmitter, reply


@pytest.fixture
def bnsumd(tmp_path):
    """Its station sends noise at ten times the usual speed."""
    noise = subprocess.check_output(ffmpeg("-f", "lavfi", "-i", "anoisesrc=d=2:r=16000", "-f", "adts", "-"))
    with Transmitter() as server:

        def broadcast(_):
            yield reply()
            while not server.closing.wait(0.2):
                yield noise

        yield Installation(tmp_path, [{"name": "Radio", "stream": server.serve("/", broadcast)}])


def test_listening_resumes_when_a_full_disk_has_room_again(bnsumd):
    bnsumd.home.root.mkdir()
    with namespace("mount") as machine:
        inside(machine, "mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", bnsumd.home.root)
        disk = Path(f"/proc/{machine.pid}/root{bnsumd.home.root}")
        with bnsumd.running(prefix=machine.enter):
            wait_for(lambda: any(path.stat().st_size > 100_000 for path in disk.glob("private/spool/*")))
            inside(machine, "sh", "-c", f"cat /dev/zero > '{bnsumd.home.root}/filler'; true")
            failure = wait_for(lambda: bnsumd.events("cannot listen; trying again"))[0]
            assert failure["error"] == "the disk is full; make room"
            (disk / "filler").unlink()
            wait_for(lambda: len(bnsumd.events("listening")) > 1 and bnsumd.events("analysed"))


def test_a_killed_daemon_leaves_no_process_behind_and_its_take_is_closed(bnsumd):
    with bnsumd.start() as daemon:
        try:
            wait_for(lambda: bnsumd.events("listening") and takes(bnsumd.home))
            (listener,) = live_processes(daemon)
        finally:
            daemon.kill()
    wait_for(lambda: not Path(f"/proc/{listener}/exe").exists())
    assert [take.state for take in takes(bnsumd.home)] == ["stored"]
