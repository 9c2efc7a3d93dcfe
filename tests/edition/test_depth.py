from dataclasses import replace

import pytest

from bnsumd.analysis import Doubt, Remark, Stop, Turn
from bnsumd.clips.budget import shortest
from bnsumd.edition.depth import at_depth
from bnsumd.edition.values import Excerpt, SourcePolicy
from bnsumd.repeats.adverts import Repeat
from bnsumd.span import RATE, Span, samples
from tests.rigs.days import planned, recording

at = Span.from_seconds
FULL = SourcePolicy("Show", depth="full")


def played(day, minutes=15):
    spans = [item.span for item in planned(day, minutes).items if isinstance(item, Excerpt)]
    return [(span.start / RATE, span.end / RATE) for span in spans]


@pytest.mark.parametrize(
    ("depth", "reports", "end"),
    [
        ("headline", True, 10),
        ("lead", True, 50),
        ("lead", False, 26),
        ("full", True, 102),
        ("full", False, 50),
    ],
)
def test_each_depth(depth, reports, end):
    show = recording(
        SourcePolicy("Show", depth=depth), stories=1, sentences=[8] * 6, every=100, reports=reports
    )
    assert played([show]) == [(2, end)]


@pytest.mark.parametrize("depth", ["headline", "lead"])
def test_no_depth_stops_before_the_news_is_told(depth):
    show = recording(SourcePolicy("Show", depth=depth), stories=1, sentences=[24, 5, 9])
    story = replace(show.stories[0], stops=(Stop(samples(26), told=0), *show.stories[0].stops[1:]))
    assert played([replace(show, stories=[story])]) == [(2, shortest(story).end / RATE)]


@pytest.mark.parametrize(("chance", "end"), [(0.01, 26), (0.2, 50)])
def test_a_lead_that_may_hide_another_story_is_not_cut_short(chance, end):
    show = recording(SourcePolicy("Show"), texts=["The words of its lead."], sentences=[8] * 6, every=100)
    analysis = replace(show.analysis, doubts=(Doubt(at(34, 38), chance, "lead"),))
    assert played([replace(show, analysis=analysis)]) == [(2, end)]


def test_a_lead_that_rambles_need_not_play_until_its_news_is_sure():
    show = recording(SourcePolicy("Show"), sentences=[8] * 7, stories=1)
    (story,) = show.stories
    story = replace(story, stops=(*(replace(stop, told=0.7) for stop in story.stops[:-1]), story.stops[-1]))
    assert shortest(at_depth(story, show.analysis, "lead", 0.98)).seconds == 32


def test_a_full_story_leaves_out_adverts_and_the_sign_off_but_not_a_question():
    show = recording(FULL, stories=1, every=200, reports=True)
    remarks = (Remark(at(40, 46), "question"), Remark(at(190, 202), "sign-off"))
    analysis = replace(show.analysis, adverts=(at(80, 110), at(111, 140)), remarks=remarks)
    assert played([replace(show, analysis=analysis)]) == [(2, 80), (140, 190)]


def test_with_words_a_full_story_is_cut_only_between_sentences():
    show = recording(FULL, texts=["The words of its lead."], every=100, reports=True)
    sentences = (
        *show.analysis.sentences,
        *(at(start, start + 10) for start in range(23, 93, 10)),
        at(93, 102),
    )
    analysis = replace(show.analysis, sentences=sentences, adverts=(at(50, 75),))
    assert played([replace(show, analysis=analysis)]) == [(2, 53), (73, 102)]


def test_a_full_story_loses_an_advert_that_was_heard_elsewhere_but_not_a_sound_bite():
    show = recording(FULL, stories=2, every=200, reports=True)
    voices = [(2, 23, 0), (23, 60, 1), (60, 75, 2), (75, 170, 1), (170, 202, 3), (202, 402, 0)]
    turns = tuple(Turn(at(start, end), voice, voice == 0) for start, end, voice in voices)
    repeats = [Repeat(span, 9000, 0, samples(900), 3600) for span in (at(60, 75), at(170, 202))]
    show = replace(
        show, analysis=replace(show.analysis, turns=turns), repeats=repeats, stories=show.stories[:1]
    )
    assert played([show]) == [(2, 170)]


def test_full_stories_play_whole_or_not_at_all_unless_even_the_first_is_too_long():
    show = recording(FULL, stories=4, every=100, reports=True)
    assert played([show], 4) == [(2, 102), (102, 202)]
    assert played([show], 1) == [(2, 23)]


@pytest.mark.parametrize(("hours_apart", "end"), [(1, 74), (48, 23)])
def test_a_report_that_ran_in_the_last_bulletin_too_is_no_advert(hours_apart, end):
    show = recording(FULL, stories=5, every=72, reports=True)
    voices = [Turn(at(2, 23), 0, True), Turn(at(23, 74), 1, False), Turn(at(74, 362), 0, True)]
    repeats = [Repeat(at(23, 74), 9000, samples(60), samples(900), hours_apart * 3600)]
    analysis = replace(show.analysis, turns=tuple(voices))
    assert played([replace(show, analysis=analysis, repeats=repeats, stories=show.stories[:1])]) == [(2, end)]


@pytest.mark.parametrize(("minutes", "whole"), [(1.6, 0), (3, 1), (4.5, 2), (15, 4)])
def test_fill_gives_every_story_its_lead_and_then_the_top_ones_their_reports(minutes, whole):
    show = recording(SourcePolicy("Show", depth="fill"), stories=4, every=100, reports=True)
    assert [end - start for start, end in played([show], minutes)] == [100] * whole + [21] * (4 - whole)
