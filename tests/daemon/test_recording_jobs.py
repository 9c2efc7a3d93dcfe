"""Words, from the queue to the edition."""

import json
import os
import shutil
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from bnsumd import pipeline, sample
from bnsumd.audio.decode import blocks
from bnsumd.daemon import recording_jobs
from bnsumd.span import RATE, Span, samples
from bnsumd.store import habits, recordings, repeats, stories
from bnsumd.stories.habits import find_habits
from tests.rigs.daemon import Installation
from tests.rigs.http import Site, item, rss
from tests.rigs.spoken import text_encoder, whisper_model
from tests.tools.scripts import srt


def subtitles(recording):
    return srt(json.loads(recording.with_suffix(".json").read_text())["sentences"])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy2(sample.EVENING, tmp_path / "in")
    return tmp_path / "in"


@pytest.fixture(autouse=True)
def usual_priority(monkeypatch):
    """At its own, transcription would take minutes beside other tests."""
    start = "from bnsumd.daemon import inputs; inputs.WordsQueue.niceness = 0\n"
    start += "from bnsumd.cli.main import main; main()"
    monkeypatch.setattr("tests.rigs.daemon.BNSUMD", [sys.executable, "-c", start])


def titles(home):
    (edition,) = home.items()
    return [chapter["title"] for chapter in home.chapters(edition)]


def test_the_queue_gives_waiting_stories_their_titles(tmp_path, folder):
    sources = [{"name": "Town", "folder": str(folder), "language": "en-GB"}]
    models = {"model": whisper_model(), "meaning_model": text_encoder()}
    home = Installation(tmp_path, sources, transcription={"enabled": True, **models})
    home.run("run", "--once")
    for title, subject in zip(titles(home), ("hospital", "river", "championship"), strict=True):
        assert subject in title
    assert all(meaning for (meaning,) in home.query("SELECT meaning FROM stories"))


def test_a_missing_model_holds_up_no_edition_and_late_words_undo_no_correction(tmp_path, folder, monkeypatch):
    home = Installation(
        tmp_path,
        [{"name": "Town", "folder": str(folder)}],
        transcription={"enabled": True, "model": "./no", "meaning_model": False},
    )
    home.run("run", "--once")
    assert len(titles(home)) == 3 and home.events("transcription failed")

    ((id, path),) = home.query("SELECT id, path FROM recordings")
    (home.home.root / path).with_suffix(".srt").write_text(subtitles(sample.EVENING))
    analyse, listenings = pipeline.run, []

    def corrected_meanwhile(*arguments, **options):
        if not listenings:
            with home.home.open() as db:
                stories.save_analysis(db, id, replace(stories.load_analysis(db, id), stories=()))
        listenings.append(analyse(*arguments, **options))
        return listenings[-1]

    monkeypatch.setattr(pipeline, "run", corrected_meanwhile)
    recording_jobs.transcribe(home.config, home.config.sources[0], id, lambda: None)
    assert len(listenings) == 2 and "Beavers" in home.query("SELECT transcript FROM analyses")[0][0]


def test_ready_words_give_titles_quotes_captions_and_each_story_once(tmp_path, folder):
    """One station publishes its transcript in a feed; the other's lies beside a file, and is worded apart."""
    reworded = subtitles(sample.EVENING).replace("has won", "has taken").replace("has opened", "is open")
    (folder / "evening.en.srt").write_text(reworded)
    with Site() as site:
        transcript = site.serve("/words.srt", subtitles(sample.EVENING))
        tag = f'<podcast:transcript url="{transcript}" type="application/x-subrip"/>'
        episode = item("Evening", site.serve("/a.mp3", sample.EVENING.read_bytes()), time.time(), extra=tag)
        sources = [
            {"name": "Town", "folder": str(folder)},
            {"name": "County", "feed": site.serve("/feed.xml", rss(episode))},
        ]
        home = Installation(tmp_path, sources, digest={"mute": ["beaver"]})
        home.run("run", "--once")
    first, second = titles(home)
    # Each source is heard, in its own words. Which tells which story is a toss-up, as the audio is the same.
    told = (("wing has opened", "rowing club has taken"), ("wing is open", "rowing club has won"))
    assert any(one in first and other in second for one, other in told), (first, second)
    (edition,) = home.items()
    notes = edition.findtext("description")
    assert "<i>“A new children" in notes and "<i>“The town" in notes
    assert notes.count("also on") == 2 and "Beavers" not in notes
    assert "sixty beds" in home.audio(edition).with_suffix(".vtt").read_text()


def test_a_correction_neither_listens_nor_transcribes_again(tmp_path, folder, monkeypatch):
    models = {"enabled": True, "model": whisper_model(), "meaning_model": False}
    home = Installation(tmp_path, [{"name": "Town", "folder": str(folder)}], transcription=models)
    home.run("run", "--once")
    before = home.query("SELECT analysis, transcript FROM analyses")
    monkeypatch.delattr("bnsumd.pipeline.diarize")
    monkeypatch.delattr("bnsumd.transcripts.whisper.Whisper")
    with home.home.open() as db:
        db.execute("UPDATE recordings SET state = 'stored'")
        recording = recordings.get(db, 1)
    assert recording_jobs.analyse(home.config, home.config.sources[0], recording, lambda: None) == 3
    recording_jobs.transcribe(home.config, home.config.sources[0], 1, lambda: None)
    assert "hospital" in before[0][0] and home.query("SELECT analysis, transcript FROM analyses") == before

    home.query("UPDATE recordings SET digest = 'of another download'")
    assert not home.query("SELECT 1 FROM diarizations UNION SELECT 1 FROM analyses WHERE transcript NOT NULL")


def test_a_recorded_notice_is_known_by_the_third_episode(tmp_path):
    audio, truth = np.concatenate(list(blocks(sample.MORNING))), sample.MORNING.with_suffix(".json")
    parts = [Span.from_seconds(one["start"], one["end"]) for one in json.loads(truth.read_text())["stories"]]
    report = json.loads(truth.read_text())["turns"][1]
    notice = audio[samples(report["start"]) : samples(report["start"] + 12)]
    (tmp_path / "in").mkdir()
    for days, part in zip((2, 1, 0), parts[1:], strict=False):
        path = tmp_path / "in" / f"{days}.wav"
        soundfile.write(path, np.concatenate([notice, np.zeros(RATE), audio[part.start : part.end]]), RATE)
        os.utime(path, (time.time() - days * 86_400 - 600,) * 2)
    home = Installation(tmp_path, [{"name": "Town", "folder": str(tmp_path / "in")}])
    home.run("run", "--once")
    with home.home.open() as db:
        (newest,) = db.execute("SELECT id FROM recordings ORDER BY aired_at DESC LIMIT 1").fetchone()
        analysis, recording = stories.load_analysis(db, newest), recordings.get(db, newest)
        copies = [(each.other, each.span, each.shift) for each in repeats.of(db, newest)]
        (habit,) = find_habits(analysis.length, None, habits.earlier(db, recording, copies)).sure
    assert habit.start < samples(1) and samples(11) < habit.end < samples(13.5)
    assert [round(story.start / RATE) for story in analysis.stories] == [13] and not analysis.turns[0].anchor
