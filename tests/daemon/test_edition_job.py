import json
import re
import shutil
from itertools import groupby

import pytest

from bnsumd import sample
from bnsumd.config import Digest
from bnsumd.daemon.edition_job import draft_edition, find_problems, outage
from bnsumd.edition import render
from bnsumd.edition.phrases import voice_for
from bnsumd.edition.publish import commit, staging
from bnsumd.edition.sounds import Synthesizer
from bnsumd.store import recordings, sources
from bnsumd.store.sources import LIVE_FAILING_SECONDS
from tests.rigs.daemon import Installation
from tests.rigs.ffmpeg import loudness
from tests.rigs.history import enrol, mark, waiting_stories
from tests.rigs.newsroom import SOURCES, add_sample, publish


class Day:
    """Two sources with a recording each."""

    def __init__(self, folder, **digest):
        self.box = Installation(folder, SOURCES[:2], digest={"announce": False, "top": 1} | digest)
        with self.box.home.open() as db:
            self.active = enrol(db, self.box.config)
            for id, path in zip(self.active, (sample.MORNING, sample.EVENING), strict=True):
                add_sample(self.box, db, id, path, path.stem)

    def draft(self, left_out=(), progress=lambda recording: None):
        return draft_edition(self.box.config, 1, self.active, (), left_out, None, progress)

    def change(self, statement):
        with self.box.home.open() as db:
            db.execute(statement)


def fates(draft, recording_id):
    return [
        each.fate for own in draft.settlements if own.recording_id == recording_id for each in own.outcomes
    ]


@pytest.fixture(scope="module")
def voice():
    return voice_for(Digest()).download(lambda share: None)


@pytest.mark.parametrize("fault", ["audio", "decoder", "analysis", "date", "crash"])
def test_a_recording_that_fails_is_left_out_and_the_rest_is_published(tmp_path, monkeypatch, fault):
    day, polished = Day(tmp_path), render.polished
    if fault == "audio":
        (day.box.home.downloads / "1.audio").write_text("<html>")
    elif fault == "decoder":
        monkeypatch.setattr(
            render, "polished", lambda path, *rest: 1 / 0 if path.stem == "1" else polished(path, *rest)
        )
    elif fault == "analysis":
        day.change("UPDATE analyses SET analysis = '{' WHERE recording_id = 1")
    elif fault == "date":
        day.change("UPDATE recordings SET aired_at = 1e18 WHERE id = 1")
    draft = day.draft([1] if fault == "crash" else [])
    assert [each.recording for each in draft.entry.chapters] == [2]
    assert set(fates(draft, 1)) == {"withdrawn"} and "was left out" in draft.entry.notes


def test_the_worker_is_told_which_recording_is_in_hand(tmp_path):
    seen = []
    Day(tmp_path).draft(progress=seen.append)
    assert [id for id, _ in groupby(seen)] == [1, 2, 0, 1, 2, 0]


def test_marks_decide_even_for_a_paused_source(tmp_path):
    day = Day(tmp_path)
    with day.box.home.open() as db:
        waiting = waiting_stories(db)
        mark(db, 1, 2, True)
        mark(db, 2, 0, False)
    del day.active[1]
    draft = day.draft()
    assert [(each.recording, each.at) for each in draft.entry.chapters] == [(1, waiting[1][2].start)]
    assert fates(draft, 2)[0] == "dropped" and fates(draft, 1).count("withdrawn") == len(waiting[1]) - 1


def test_a_drop_holds_for_a_later_telling_until_it_is_undone(tmp_path):
    day = Day(tmp_path, top=9)
    with day.box.home.open() as db:
        story = waiting_stories(db)[1][1]
        mark(db, 1, 1, False)
        publish(day.box, db)
        again = add_sample(day.box, db, 2, sample.MORNING, "Again", hours_ago=1)
        draft = day.draft()
        assert fates(draft, again) == ["told before", "dropped", *["told before"] * 3]
        commit(day.box.home, db, 1, draft, None)
        causes = day.box.query(
            "SELECT cause FROM stories, fates WHERE story_id = id AND recording_id = ? AND fate = 'dropped'",
            again,
        )
        assert causes == [(f"{story.title} (Harbour Radio)",)]
        mark(db, 1, 1, None)
        once_more = add_sample(day.box, db, 2, sample.MORNING, "Once more")
        assert fates(day.draft(), once_more).count("chosen") == 1


@pytest.mark.parametrize(("at", "fate"), [("07:00", "stale"), ("Sat 09:00", "chosen")])
def test_a_weekly_edition_takes_the_whole_weeks_stories(tmp_path, at, fate):
    day = Day(tmp_path, at=at, top=9)
    with day.box.home.open() as db:
        db.execute("UPDATE recordings SET aired_at = aired_at - 6 * 86400, source_id = 2 WHERE id = 1")
    assert set(fates(day.draft(), 1)) == {fate}


def test_a_kept_story_waits_out_a_holiday(tmp_path):
    day = Day(tmp_path)
    day.box.configure(SOURCES[:2], digest={"paused": True})
    with day.box.home.open() as db:
        mark(db, 1, 0, True)
    day.active.clear()
    draft = day.draft()
    assert (draft.entry, fates(draft, 1), set(fates(draft, 2))) == (None, [], {"withdrawn"})


def test_announcements_are_spoken_once_levelled_and_captioned(tmp_path, voice, monkeypatch):
    day = Day(tmp_path, announce=True)
    day.draft()
    monkeypatch.setattr("onnxruntime.InferenceSession", lambda *_: pytest.fail("it is all in the cache"))
    entry = day.draft().entry
    stem = staging(day.box.home) / entry.name
    captions = re.findall(
        r"00:(..):(\S+) --> 00:(..):(\S+)\n<v Announcer>(.*)", stem.with_suffix(".vtt").read_text()
    )
    assert [text.split()[0] for *_, text in captions] == ["Your", "Harbour", "Valley", "That's"]
    for *times, _ in captions[:3]:
        start, end = (60 * int(minutes) + float(seconds) for minutes, seconds in (times[:2], times[2:]))
        assert loudness(stem.with_suffix(".mp3"), start, end)[0] == pytest.approx(-16, abs=1)
    assert entry.seconds == pytest.approx(entry.chapters[-1].end, abs=0.01)


def test_a_damaged_voice_holds_up_nothing(tmp_path, voice):
    (tmp_path / "voice.onnx").write_bytes(b"\x08\x08")  # a whole file, but with no network in it
    shutil.copy(f"{voice}.json", tmp_path / "voice.onnx.json")
    entry = Day(tmp_path, announce=True, voice="voice.onnx").draft().entry
    assert len(entry.chapters) == 2 and "voice failed" in entry.notes


@pytest.mark.parametrize(("wanted", "locale"), [("de", "de_DE"), ("de-ch", "de_CH"), ("en-gb", "de_DE")])
def test_the_phrases_are_in_the_voices_own_language(tmp_path, wanted, locale):
    (tmp_path / "voice.onnx.json").write_text(json.dumps({"language": {"code": "de_DE"}}))
    assert Synthesizer(tmp_path / "voice.onnx", tmp_path).locale(wanted) == locale


def test_a_station_that_has_just_dropped_out_is_named_but_is_no_outage(box, news):
    box.configure([news.source, {"name": "radio", "device": "tuner"}])
    with box.home.open() as db:
        feed, radio = enrol(db, box.config)
        sources.failed(db, radio, "no such card", 1000)
        (problem,) = problems = find_problems(db, 1, [])
        assert outage(db, 1, problems, 1010) == []
        assert outage(db, 1, problems, 1000 + LIVE_FAILING_SECONDS) == [problem]
        recordings.add(db, feed, "stored", title="Long", aired_at=0, now=0)
        assert [each.cause for each in outage(db, 1, problems, 1010)] == ["its audio was not ready in time"]
