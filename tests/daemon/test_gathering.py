import time

import pytest

from bnsumd.daemon import gathering
from bnsumd.daemon.context import Context
from bnsumd.store import editions


@pytest.fixture
def gatherer(box, monkeypatch, tmp_path):
    monkeypatch.setattr(gathering, "TIME_SYNC", tmp_path / "timesync")
    gatherer = gathering.Gatherer(Context(box.config, box.home))
    yield gatherer
    gatherer.stop()


def test_a_catch_up_waits_until_the_clock_is_synchronised(gatherer, monkeypatch):
    gathering.TIME_SYNC.mkdir()
    synchronised = gathering.TIME_SYNC / "synchronized"
    monkeypatch.setattr(Context, "pause", lambda *_: synchronised.touch(exist_ok=False))
    gatherer.await_clock()
    assert synchronised.exists()


def test_a_clock_that_stays_behind_the_last_round_is_not_awaited_for_ever(box, gatherer, monkeypatch):
    with box.home.open() as db:
        editions.record_round(db, None, time.time() + 86_400)
    pauses = []
    monkeypatch.setattr(gathering, "CLOCK_WAIT_SECONDS", 0.5)
    monkeypatch.setattr(Context, "pause", lambda _, seconds: pauses.append(time.sleep(seconds)))
    gatherer.await_clock()
    assert pauses
