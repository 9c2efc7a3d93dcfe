"""Each event once, in its best telling."""

from collections import Counter
from dataclasses import replace

import pytest

from bnsumd.analysis import Stop
from bnsumd.edition import events
from bnsumd.edition.values import SourcePolicy, Wishes
from bnsumd.language.encoder import encoder
from bnsumd.repeats.meanings import described
from bnsumd.span import samples
from tests.rigs.days import past, planned, recording
from tests.rigs.news import (
    AFTERSHOCK,
    AID,
    APPLES,
    BRIDGE,
    BRIDGE_AGAIN,
    CHILE,
    CHILE_AGAIN,
    COMET,
    SHARES,
    STRIKE,
    STRIKE_AGAIN,
)
from tests.rigs.spoken import text_encoder

ONE, TWO, THREE = map(SourcePolicy, ("One", "Two", "Three"))
SIDELONG = "Officials will not say how many houses in Calama fell in the earthquake, or who was killed."
SCHOOLS = "Schools in Calama will stay shut, and Chile has asked its neighbours for tents and blankets."
FLOODS = [
    "Floods have cut off the town of Marlow, after the river Aldwin burst its banks.",
    "Soldiers are bringing food and water to Marlow by boat.",
    "More rain is expected on the Aldwin tonight.",
]
FLOODS_AGAIN = [
    "The river Aldwin has burst its banks, and floods have cut off Marlow.",
    "Insurers estimate that repairing ruined shops, cellars and vehicles will cost millions.",
    "Soldiers are helping.",
]


def texts(plan):
    return [each.story.text for each in plan.chapters]


def reasons(plan):
    return Counter(each.reason for each in plan.left_out)


def test_an_event_plays_once_and_credits_the_other_sources():
    day = [recording(ONE, 5, texts=[APPLES, BRIDGE]), recording(TWO, 6, texts=[COMET, BRIDGE_AGAIN])]
    plan = planned(day, 15)
    top = plan.chapters[0]
    assert {top.story.text, top.also_on[0][1].text} == {BRIDGE, BRIDGE_AGAIN}
    assert len(plan.chapters) == 3 and reasons(plan) == {"same story": 1}
    assert texts(planned(day, 0.22)) == [top.story.text]
    assert reasons(planned(day, 0.1)) == {"no time": 4}


def test_the_telling_that_stands_alone_plays_and_not_the_newest():
    day = [
        recording(source, hour, texts=[text, other])
        for hour, (source, text, other) in enumerate(
            [(ONE, CHILE, APPLES), (TWO, CHILE_AGAIN, COMET), (THREE, SIDELONG, STRIKE)]
        )
    ]
    top = planned(day, 15).chapters[0]
    assert top.story.text in (CHILE, CHILE_AGAIN) and len(top.also_on) == 2


@pytest.mark.parametrize("change", [{"confidence": 0.5}, {"stops": (Stop(samples(7)),)}])
def test_a_doubtful_or_short_lead_gives_way_to_one_that_surely_tells_the_news(change):
    for doubted in (0, 1):
        day = [recording(ONE, texts=[CHILE, APPLES]), recording(TWO, texts=[CHILE_AGAIN, COMET])]
        first, other = day[doubted].stories
        day[doubted] = replace(day[doubted], stories=[replace(first, **change), other])
        assert planned(day, 15).chapters[0].recording is day[1 - doubted]


def test_what_several_sources_told_does_not_give_way_to_a_doubtful_later_telling():
    early = [recording(ONE, texts=[CHILE, APPLES]), recording(TWO, texts=[CHILE_AGAIN, COMET])]
    first, second, *_ = texts(planned([*early, recording(THREE, 12, texts=[STRIKE, AID])], 15))
    assert first in (CHILE, CHILE_AGAIN) and second == AID


def test_of_three_tellings_one_that_may_be_other_news_plays_too_if_there_is_time(monkeypatch):
    monkeypatch.setattr(events, "RELIABLE", 0.9)
    leads = ((ONE, CHILE, APPLES), (TWO, CHILE_AGAIN, COMET), (THREE, AID, STRIKE))
    day = [recording(source, texts=own) for source, *own in leads]
    first, second, *_ = planned(day, 15).chapters
    assert first.story.text in (CHILE, CHILE_AGAIN) and second.clip == day[2].stories[0].lead
    assert day[2].stories[0].lead.start not in [
        each.clip.start for each in planned(day, 0.7).chapters if each.recording is day[2]
    ]


def test_a_big_follow_up_brings_its_story_into_a_short_edition():
    day = [recording(ONE, texts=[APPLES, COMET, CHILE, SCHOOLS])]
    assert texts(planned(day, 0.4, past=past(SCHOOLS, hour=-12, fate="no time"))) == [CHILE, SCHOOLS]


def test_the_newest_telling_plays_where_it_adds_news():
    early = recording(ONE, 0, texts=[f"{CHILE} {CHILE_AGAIN}", APPLES])
    for later, plays in ((CHILE, early.stories[0].text), (worse := CHILE.replace("twelve", "ninety"), worse)):
        assert texts(planned([early, recording(TWO, 10, texts=[later, COMET])], 15))[0] == plays


def test_of_two_languages_the_listeners_plays():
    german = "Bei einem Erdbeben im Norden Chiles sind mindestens zwölf Menschen ums Leben gekommen."
    day = []
    for each in (recording(ONE, texts=[CHILE, APPLES]), recording(TWO, texts=[german, COMET])):
        analysis = described(each.analysis, each.transcript, encoder(text_encoder()))
        day.append(replace(each, stories=analysis.stories))
    for language, plays in (("en", CHILE), ("de", german)):
        plan = planned(day, 15, wishes=Wishes(language=language))
        assert texts(plan)[0] == plays and reasons(plan) == {"same story": 1}


def test_a_probable_retelling_plays_what_it_adds_straight_after_the_first_and_never_alone(monkeypatch):
    monkeypatch.setattr(events, "SURE", 1.1)
    day = [
        recording(replace(ONE, weight=5), texts=[FLOODS, APPLES]),
        recording(TWO, texts=[COMET, FLOODS_AGAIN]),
    ]
    first, addition, *_ = planned(day, 15).chapters
    assert first.recording is day[0] and addition.recording.transcript.text(addition.clip) == FLOODS_AGAIN[1]
    assert addition.story.title.startswith("Insurers")
    for tenths in range(1, 15):
        heard = texts(planned(day, tenths / 10))
        assert addition.story.text not in heard or heard[0] == first.story.text
    assert reasons(planned(day, 15, wishes=Wishes(order="sources"))) == {"same story": 1}


def test_a_follow_up_never_plays_without_or_before_its_story():
    show = recording(ONE, texts=[APPLES, CHILE, SCHOOLS])
    long = replace(show.stories[1], stops=show.stories[1].stops[-1:])
    day = [replace(show, stories=[show.stories[0], long, show.stories[2]]), recording(TWO, texts=[COMET])]
    plans = [texts(planned(day, n / 10, wishes=Wishes(prefer=["schools"]))) for n in range(2, 15)]
    assert plans[-1][:2] == [CHILE, SCHOOLS]
    assert all(heard[heard.index(SCHOOLS) - 1] == CHILE for heard in plans if SCHOOLS in heard)
    assert reasons(planned(day, 15, wishes=Wishes(mute=["tremor"]))) == {"muted": 2}


def test_a_source_whose_stories_are_all_told_better_elsewhere_is_still_heard():
    day = [
        recording(replace(ONE, weight=9), texts=[BRIDGE, STRIKE]),
        recording(TWO, texts=[BRIDGE_AGAIN, STRIKE_AGAIN]),
    ]
    assert sorted(each.recording.source.name for each in planned(day, 15).chapters) == ["One", "Two"]


def test_what_an_earlier_edition_told_is_not_told_again_in_other_words():
    plan = planned([recording(ONE, texts=[COMET, BRIDGE_AGAIN])], 15, past=past(APPLES, BRIDGE, hour=-12))
    assert texts(plan) == [COMET] and reasons(plan) == {"told before": 1}


def test_what_there_was_no_time_for_may_play_and_counts_as_carried_twice():
    day = [recording(ONE, texts=[COMET, BRIDGE_AGAIN])]
    assert texts(planned(day, 0.22, past=past(BRIDGE, hour=-12, fate="no time"))) == [BRIDGE_AGAIN]


@pytest.mark.parametrize(("text", "hours"), [(AID, 12), (AFTERSHOCK, 24)])
def test_what_may_be_old_news_plays_if_a_bulletin_opens_with_it(text, hours):
    for leads, left_out in (([text, COMET], {}), ([COMET, text], {"told before": 1})):
        assert reasons(planned([recording(ONE, texts=leads)], 15, past=past(CHILE, hour=-hours))) == left_out


@pytest.mark.parametrize(
    ("earlier", "later"),
    [(CHILE, CHILE.replace("twelve", "ninety")), (SHARES.format("rose", 31), SHARES.format("fell", 74))],
)
def test_a_new_figure_in_the_same_words_is_news(earlier, later):
    assert not planned([recording(ONE, texts=[COMET, later])], 15, past=past(earlier, hour=-24)).left_out


def test_drop_and_mute_hold_for_every_telling_now_and_later():
    first, second = recording(ONE, texts=[CHILE, APPLES]), recording(TWO, texts=[CHILE_AGAIN, COMET])
    assert reasons(planned([replace(first, marks={samples(2): False}), second], 15)) == {"dropped": 2}
    wishes = Wishes(mute=["tremor"])
    assert reasons(planned([first, second], 15, wishes=wishes)) == {"muted": 2}
    assert reasons(planned([second], 15, past=past(CHILE, fate="dropped"))) == {"dropped": 1}
    assert reasons(planned([second], 15, past=past(CHILE, fate="muted"), wishes=wishes)) == {"muted": 1}
    assert not planned([second], 15, past=past(CHILE, fate="muted")).left_out  # no longer muted


def test_a_story_that_is_left_out_names_the_word_or_the_story_that_caused_it():
    day = [
        recording(ONE, texts=[CHILE, STRIKE, BRIDGE]),
        recording(TWO, texts=[CHILE_AGAIN, STRIKE_AGAIN, COMET]),
    ]
    plan = planned(day, 15, wishes=Wishes(mute=["tremor"]), past=past(BRIDGE_AGAIN))
    top = plan.chapters[0]
    assert {(each.reason, each.cause) for each in plan.left_out} == {
        ("muted", "tremor"),
        ("muted", f"{CHILE[:40].strip()} (One)"),
        ("same story", f"{top.story.title.strip()} ({top.recording.source.name})"),
        ("told before", f"{BRIDGE_AGAIN} (Earlier)"),
    }
