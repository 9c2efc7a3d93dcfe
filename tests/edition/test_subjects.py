"""The running order."""

from dataclasses import replace

from bnsumd.edition.values import Chime, SourcePolicy, Wishes
from tests.rigs.days import planned, recording
from tests.rigs.news import (
    AID,
    APPLES,
    BRIDGE,
    BRIDGE_AGAIN,
    BUDGET,
    CHILE,
    COMET,
    PANDA,
    STRIKE,
    STRIKE_AGAIN,
)

ONE, TWO, THREE = (SourcePolicy(name, rolling=False) for name in ("One", "Two", "Three"))
TALKS = [
    "Climate talks in Lisbon have opened, with Norway and Brazil far apart on a fund for forests.",
    "Norway has threatened to leave the Lisbon climate talks unless Brazil gives way overnight.",
    "A deal was signed in Lisbon this morning. Brazil and Norway called the climate treaty historic.",
]


def texts(plan):
    return [each.story.text for each in plan.chapters]


def three_shows():
    return [
        recording(ONE, texts=[APPLES, STRIKE, BRIDGE, PANDA]),
        recording(TWO, texts=[COMET, STRIKE_AGAIN, BRIDGE_AGAIN]),
        recording(THREE, texts=[BUDGET, BRIDGE]),
    ]


def test_what_most_sources_carry_comes_first_and_what_one_had_last_closes():
    plan = planned(three_shows(), 15)
    assert [len(each.also_on) for each in plan.chapters] == [2, 1, 0, 0, 0, 0]
    assert texts(plan)[-1] == PANDA


def test_prefer_and_weight_move_a_subject_up():
    assert texts(planned(three_shows(), 15, wishes=Wishes(prefer=["panda"])))[0] == PANDA
    day = [recording(ONE, texts=[APPLES]), recording(SourcePolicy("Two", weight=3), texts=[COMET, BUDGET])]
    assert texts(planned(day, 15)) == [COMET, BUDGET, APPLES]


def test_a_subjects_stories_play_together_under_one_chime():
    plan = planned([recording(ONE, texts=[CHILE, APPLES]), recording(TWO, 20, texts=[COMET, AID])], 15)
    assert texts(plan)[:2] == [CHILE, AID] and plan.chapters[0].subject == plan.chapters[1].subject
    chimes = [item.kind for item in plan.items if isinstance(item, Chime)]
    assert chimes == ["section", "story", "section", "section", "end"]


def test_a_short_edition_keeps_the_big_stories_and_still_hears_every_source():
    local = recording(SourcePolicy("Local"), texts=[CHILE])
    plan = planned([*three_shows(), local], 1)
    assert [len(each.also_on) for each in plan.chapters[:2]] == [2, 1]
    assert {each.recording.source.name for each in plan.chapters} == {"One", "Two", "Three", "Local"}
    assert PANDA not in texts(plan)


def test_a_short_edition_plays_a_big_story_until_its_news_is_surely_told():
    def unsure(story):
        stops = (replace(stop, told=told) for stop, told in zip(story.stops, (0.7, 0.9, 1), strict=True))
        return replace(story, stops=tuple(stops))

    day = [replace(show, stories=list(map(unsure, show.stories))) for show in three_shows()]
    assert [each.clip.seconds for each in planned(day, 1.1).chapters] == [21, 21, 15]


def test_lesser_news_keeps_its_editors_order():
    one, two = [PANDA, APPLES, COMET], [CHILE, BRIDGE, BUDGET]
    day = [recording(replace(source, weight=0.65), texts=own) for source, own in ((ONE, one), (TWO, two))]
    assert texts(planned(day, 15)) == [one[0], two[0], *one[1:], *two[1:]]


def test_by_sources_they_play_in_turn_and_still_tell_each_event_once():
    plan = planned(three_shows(), 15, wishes=Wishes(order="sources"))
    places = [(each.recording.id, each.story.start) for each in plan.chapters]
    assert places == sorted(places) and len(places) == 6


def test_a_source_without_words_takes_its_turn_after_the_top_subjects():
    by_ear = recording(SourcePolicy("Radio"))
    plan = planned([by_ear, *three_shows()], 15)
    assert [each.story for each in plan.chapters[2:5]] == by_ear.stories


def test_after_days_a_subject_gives_its_latest_state():
    others = [APPLES, COMET, BUDGET]
    plan = planned([recording(ONE, 24 * n, texts=[TALKS[n], others[n]]) for n in range(3)], 15)
    assert texts(plan) == [TALKS[2], *others[::-1]]
    assert [each.reason for each in plan.left_out if each.story.text == TALKS[0]] == ["overtaken"]
