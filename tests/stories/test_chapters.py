"""A publisher's chapters, from the file to the stories."""

import json
import shutil

import pytest

import bnsumd
from bnsumd import sample
from bnsumd.analysis import Heading
from bnsumd.audio.chapters import read_chapters
from bnsumd.audio.decode import blocks
from bnsumd.diarization.diarizer import diarize
from bnsumd.span import RATE, samples
from bnsumd.stories.finder import find_stories
from bnsumd.stories.headings import names_advert, titles
from bnsumd.stories.hints import Hints
from tests.rigs.diarizations import diarization, starts
from tests.rigs.ffmpeg import ffmpeg
from tests.rigs.require import shared

STORIES = json.loads(sample.EVENING.with_suffix(".json").read_text())["stories"]
TITLES = ["Hospital <wing>", "Beavers", "Rowing"]


def found(order, *seconds, names=("Ferries", "Floods", "Nurses", "Theatre")):
    chapters = [Heading(samples(at), name) for at, name in zip(seconds, names, strict=False)]
    return find_stories(diarization(order), hints=Hints(chapters=chapters))


@pytest.mark.parametrize("ending", [".mp3", ".m4a"])
def test_tagged_chapters_title_the_stories_with_no_transcript(tmp_path, ending):
    marks = [(0, "Opening"), *((story["start"], title) for story, title in zip(STORIES, TITLES, strict=True))]
    ends = [*(at for at, _ in marks[1:]), 99]
    chapters = (
        f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={at * 1000:.0f}\nEND={end * 1000:.0f}\ntitle={title}\n"
        for (at, title), end in zip(marks, ends, strict=True)
    )
    (tmp_path / "tags").write_text(";FFMETADATA1\n" + "".join(chapters))
    codec = ("-c", "copy") if ending == ".mp3" else ("-aac_coder", "fast")
    ffmpeg("-i", sample.EVENING, "-i", tmp_path / "tags", "-map_chapters", 1, *codec, tmp_path / f"a{ending}")
    clips = bnsumd.summarize(tmp_path / f"a{ending}", minutes=1).clips
    assert [clip.title for clip in clips] == TITLES
    assert [clip.start for clip in clips] == pytest.approx([story["start"] for story in STORIES], abs=0.6)


def test_a_chapters_file_is_read_in_order_without_those_that_only_change_the_picture(tmp_path):
    path = shutil.copyfile(sample.EVENING, tmp_path / "a.mp3")
    chapters = [{"startTime": 9, "title": "B\n"}, {"startTime": 0}, {"startTime": 5, "toc": False}]
    path.with_suffix(".chapters.json").write_text(json.dumps({"chapters": chapters}))
    assert read_chapters(path) == [Heading(0), Heading(samples(9), "B")]


@pytest.mark.parametrize(
    "text", ["", "[]", '{"chapters": [1]}', '{"chapters": [{"startTime": "x"}]}', "[" * 9999]
)
def test_a_chapters_file_of_any_other_shape_is_passed_over(tmp_path, text, caplog):
    path = shutil.copyfile(sample.EVENING, tmp_path / "a.mp3")
    path.with_suffix(".chapters").write_text(text)
    assert read_chapters(path) == [] and "a.chapters is not used" in caplog.text


def test_chapters_part_a_reader_who_gives_no_sign():
    stories = found("anchor:150", 0, 40, 65, 115).stories
    assert [round(story.start / RATE) for story in stories if story.confidence > 0.75] == [0, 40, 65, 115]


def test_a_section_keeps_all_its_stories_and_titles_none():
    analysis = found("anchor:30" + " anchor:30:new" * 5, 0, 90, names=("At home", "Abroad"))
    assert starts(analysis) == [0, 31, 61, 91, 121, 151] and not any(
        story.title for story in analysis.stories
    )


def test_chapters_cost_a_real_reader_none_of_the_doubtful_stories():
    heard = diarize(blocks(shared("broadcasts") / "reader-1.mp3"))
    alone = find_stories(heard)
    chapters = [Heading(0), *(Heading(story.start) for story in alone.stories[::4])]
    assert set(starts(alone)) <= set(starts(find_stories(heard, hints=Hints(chapters=chapters))))


def test_a_sponsors_chapter_does_not_play_but_news_that_it_runs_on_into_does():
    order, names = "anchor:30 anchor:30:new anchor:40:new anchor:60:new anchor:30:new", ("Ferries", "Sponsor")
    analysis = found(order, 0, 30, 60, names=(*names, "Floods"))
    assert starts(analysis) == [0, 61, 101, 161] and analysis.stories[0].lead.end < samples(31)
    assert [round(span.seconds, -1) for span in analysis.adverts] == [30]
    assert starts(found(order, 0, 30, names=names))[-1] == 161


@pytest.mark.parametrize(
    "name",
    [
        *(
            "Sponsor",
            "Sponsor: Acme",
            "[SponsorBlock]: Sponsor",
            "[SponsorBlock]: Unpaid/Self Promotion",
            "AD BREAK 2",
        ),
        *(
            "Acme Beds (sponsor)",
            "Acme - Ad",
            "Brought to you by Acme",
            "A word from our sponsors",
            "Werbung",
            "Publicité",
            "Werbung: Acme Betten",
            "[SponsorBlock]: Intro, Sponsor",
        ),
    ],
)
def test_names_of_adverts(name):
    assert names_advert(name) and titles([name]) == [""]


@pytest.mark.parametrize(
    "name",
    [
        "Sponsor quits the league",
        "Ads for sweets to be banned",
        "Pub closures",
        "Pub, cafe and shop closures",
        "Advertising: brewer fined 2bn",
        "Leeds United - promotion",
        "Commercial news",
        "Werbung: EU verbietet Tabakreklame",
        "Adams resigns",
        "Werbung für Tabak verboten",
    ],
)
def test_news_of_adverts_is_a_title(name):
    assert not names_advert(name) and titles([name]) == [name]


def test_a_name_that_says_nothing_is_no_title():
    names = ["Intro", "Chapter 2", "Top stories", "Osa 1", "Osa 2", "00:12", "", "Gaza", "In brief"]
    assert list(filter(None, titles(names))) == ["Gaza"]


def test_chapters_that_fall_inside_the_reports_are_ignored():
    analysis = found("anchor:20 one:30 anchor:20 two:30 anchor:20 three:30", 0, 35, 85, 135)
    assert starts(analysis) == [0, 50, 100] and not any(story.title for story in analysis.stories)
