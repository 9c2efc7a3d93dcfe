"""Words, from the queue to the edition."""

import json
import shutil

import pytest

from bnsumd import sample
from tests.rigs.daemon import Installation, wait_for
from tests.rigs.spoken import whisper_model
from tests.tools.scripts import srt


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy2(sample.EVENING, tmp_path / "in")
    return tmp_path / "in"


def test_the_queue_gives_waiting_stories_their_titles(tmp_path, folder):
    sources = [{"name": "Town", "folder": str(folder), "language": "en-GB"}]
    home = Installation(tmp_path, sources, transcription={"enabled": True, "model": whisper_model()})
    with home.running():
        wait_for(lambda: home.events("transcribed") or home.events("transcription failed"), 240)
    assert "beavers" in home.query("SELECT transcript FROM analyses")[0][0].lower()


def test_a_missing_model_does_not_hold_up_the_edition(tmp_path, folder):
    home = Installation(
        tmp_path, [{"name": "Town", "folder": str(folder)}], transcription={"enabled": True, "model": "./no"}
    )
    home.run("run", "--once")
    assert len(home.chapters(home.items()[0])) == 3


def test_words_give_titles_quotes_captions_and_muting(tmp_path, folder):
    (folder / "evening.srt").write_text(
        srt(json.loads(sample.EVENING.with_suffix(".json").read_text())["sentences"])
    )
    home = Installation(tmp_path, [{"name": "Town", "folder": str(folder)}], digest={"mute": ["beaver"]})
    home.run("run", "--once")
    (item,) = home.items()
    first, second = (chapter["title"] for chapter in home.chapters(item))
    assert "wing has opened" in first and "rowing club" in second
    assert "wing has opened" in item.findtext("description")
    assert "sixty beds" in home.audio(item).with_suffix(".vtt").read_text()
