import json
import shutil
import subprocess
import sys
from itertools import pairwise

import mutagen
import numpy as np
import pytest
import soundfile

import bnsumd
from bnsumd import sample


@pytest.fixture(scope="module")
def summary():
    return bnsumd.summarize(str(sample.EVENING), minutes=0.7)


def test_each_story_of_the_sample_is_heard_from_its_first_words(summary):
    stories = json.loads(sample.EVENING.with_suffix(".json").read_text())["stories"]
    assert len(summary.clips) == len(stories) and summary.seconds <= 42
    for clip, story in zip(summary.clips, stories, strict=True):
        assert clip.start <= story["start"] + 0.05 and story["start"] + 4 < clip.end < story["lead_end"] + 0.7


@pytest.mark.parametrize("method", ["paper", "first", "prosodic"])
def test_other_methods_give_playable_clips_and_report_progress(method):
    shares = []
    clips = bnsumd.summarize(sample.EVENING, ratio=0.3, method=method, progress=shares.append).clips
    assert clips and all(clip.end - clip.start >= 2 for clip in clips)
    assert all(earlier.end <= later.start for earlier, later in pairwise(clips))
    assert shares == sorted(shares) and shares[0] < 0.1 and shares[-1] == 1


def test_too_little_time_still_gives_one_whole_sentence():
    (clip,) = bnsumd.summarize(sample.EVENING, minutes=0.01).clips
    assert 4 < clip.end - clip.start < 15


@pytest.mark.parametrize("ending", [".mp3", ".M4A", ".opus", ".ogg", ".flac", ".wav"])
def test_the_extension_chooses_the_format(summary, tmp_path, ending):
    summary.save_audio(tmp_path / f"brief{ending}")
    (written,) = tmp_path.iterdir()
    assert mutagen.File(written).info.length == pytest.approx(summary.seconds + 1.8, abs=0.15)


def test_the_recording_is_never_overwritten(tmp_path):
    summary = bnsumd.summarize(path := shutil.copy(sample.EVENING, tmp_path))
    for save in (summary.save_audio, summary.save_json, summary.save_labels):
        with pytest.raises(bnsumd.UsageError, match="the recording itself"):
            save(path)
    assert (tmp_path / "evening.mp3").read_bytes() == sample.EVENING.read_bytes()


def test_music_alone_gives_no_clips(tmp_path):
    audio, rate = soundfile.read(sample.EVENING, frames=80_000)
    soundfile.write(tmp_path / "jingles.wav", np.tile(audio, 10), rate)
    summary = bnsumd.summarize(tmp_path / "jingles.wav")
    assert summary.analysis.music and not summary.clips
    with pytest.raises(bnsumd.BnsumdError, match="no stories"):
        summary.save_audio(tmp_path / "brief.mp3")


@pytest.mark.parametrize(
    "wrong",
    [
        {"ratio": 0},
        {"ratio": float("nan")},
        {"minutes": float("inf")},
        {"ratio": 0.1, "minutes": 1},
        {"method": "best"},
        {"anchors": 0},
    ],
)
def test_wrong_arguments_are_refused(wrong):
    with pytest.raises(bnsumd.UsageError):
        bnsumd.summarize(sample.EVENING, **wrong)


def test_importing_the_package_and_the_feed_writer_loads_nothing_heavy():
    code = "import sys, bnsumd, bnsumd.edition.rss, bnsumd.edition.rolling; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "bnsumd" in loaded and not {"numpy", "av", "scipy"} & set(loaded)
