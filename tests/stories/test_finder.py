import pytest
from hypothesis import given
from hypothesis import strategies as st

from bnsumd.diarization.memory import correct, remember
from bnsumd.span import RATE
from bnsumd.stories.finder import find_stories
from bnsumd.stories.hints import Hints
from tests.rigs.diarizations import diarization, embedding, starts

BULLETIN = "anchor:20 one:30 anchor:20 two:30 anchor:20 three:30"


def stories(order, anchors=None, **hints):
    return find_stories(diarization(order), hints=Hints(**hints), anchors=anchors)


def remarks(analysis):
    return [remark.kind for remark in analysis.remarks]


def test_each_lead_is_a_story_that_ends_where_the_report_begins():
    found = stories(BULLETIN)
    assert starts(found) == [0, 50, 100]
    assert [round(story.lead.end / RATE) for story in found.stories] == [20, 70, 120]
    assert [turn.anchor for turn in found.turns] == [True, False] * 3


def test_greeting_questions_and_sign_off_are_not_stories():
    found = stories(
        "music:5 anchor:8:bed music:2 anchor:20 guest:30 anchor:10 guest:30 anchor:20 two:30 anchor:8"
    )
    assert starts(found) == [15, 105]
    assert remarks(found) == ["greeting", "question", "sign-off"]


def test_headlines_over_the_theme_are_not_played_as_well_as_the_stories():
    found = stories(f"music:5 anchor:12:bed music:2 anchor:12:bed music:3 {BULLETIN} anchor:20 four:60")
    assert starts(found) == [34, 84, 134, 184]
    assert remarks(found)[0] in ("greeting", "headlines")


def test_a_show_read_wholly_over_music_gives_its_stories():
    found = stories("music:5 " + "anchor:30:bed music:3 " * 6)
    assert {38, 71, 104, 137, 170} <= set(starts(found)) <= {5, 38, 71, 104, 137, 170}


def test_two_anchors_are_found_unaided_and_a_frequent_reporter_is_not_one():
    package = "reporter:25 {}:8 reporter:25"
    found = stories(
        " ".join(f"{'ab'[n % 2]}:20 " + (f"r{n}:58" if n % 3 else package.format(n)) for n in range(8))
    )
    assert starts(found) == [78 * n for n in range(8)]
    assert sum(voice.anchor for voice in found.voices) == 2


def test_a_presenter_who_takes_over_half_way_is_an_anchor_too():
    found = stories(f"{BULLETIN} " + " ".join(f"relief:20 r{n}:40" for n in range(4)) + " relief:8")
    assert sum(voice.anchor for voice in found.voices) == 2
    assert starts(found) == [0, 50, 100, 150, 210, 270, 330]


def test_a_reporter_who_plays_sound_bites_and_closes_an_item_is_no_anchor():
    found = stories("host:15 reporter:25 a:12 reporter:20 b:9 reporter:14 a:11 reporter:12")
    assert starts(found) == [0]


def test_the_number_of_anchors_can_be_given():
    order = " ".join(f"{'ab'[n % 2]}:20 r{n}:40" for n in range(8))
    assert sum(voice.anchor for voice in stories(order, anchors=1).voices) == 1


def test_two_readers_who_take_turns_both_tell_stories():
    assert starts(stories("a:25 b:25 " * 6)) == list(range(0, 300, 25))


def test_a_lone_readers_stories_begin_at_long_pauses_and_high_pitch():
    found = stories("anchor:40 anchor:25:new anchor:50:new anchor:35:new anchor:30:new")
    assert starts(found) == [0, 41, 66, 116, 151]


def test_an_advert_that_comes_twice_is_no_anchor():
    found = stories(f"advert:25:bed music:5 {BULLETIN} advert:25:bed anchor:20 four:30")
    assert starts(found) == [30, 80, 130, 205]


@pytest.mark.parametrize("opening", ["advert:30:bed", "advert:30:bed music:3", "one:15:bed two:15:bed"])
def test_another_voice_ahead_of_a_short_bulletin_does_not_take_it_over(opening):
    found = stories(f"{opening} anchor:15 anchor:15:new anchor:15:new anchor:15:new")
    assert len([start for start in starts(found) if start >= 30]) == 4


def test_an_announcer_who_opens_a_bulletin_is_not_its_only_anchor():
    found = stories("music:4 announcer:30 anchor:40 anchor:35:new anchor:45:new anchor:30:new anchor:40:new")
    assert starts(found)[-5:] == [34, 75, 110, 155, 185]


def test_a_long_bulletin_by_one_reader_is_news():
    found = stories("anchor:40" + " anchor:40:new" * 40)
    assert found.is_news and len(found.stories) >= 39


def test_the_host_of_a_single_item_wins_over_its_reporter():
    found = stories("host:12 reporter:20 bite:8 reporter:15 other:9 reporter:20")
    assert starts(found) == [0]
    assert round(found.stories[0].lead.seconds) == 12


def test_an_item_without_a_host_gives_its_opening():
    found = stories("reporter:25 bite:8 reporter:20 other:9 reporter:20")
    # By ear this could also be a newscast, so a further clip is allowed.
    assert starts(found) in ([0], [0, 33]) and round(found.stories[0].lead.seconds) == 25


@pytest.mark.parametrize("order", ["host:30 " + "guest:70 host:6 " * 30, "lecturer:1800"])
def test_what_is_not_news_is_flagged_and_gives_only_its_opening(order):
    found = stories(order)
    assert not found.is_news
    assert starts(found) == [0]
    assert found.stories[0].lead.seconds <= 65


def test_a_known_host_is_recognised_from_one_turn():
    order = "promo:20 anchor:25 reporter:40"
    assert starts(stories(order)) == [0]
    assert starts(stories(order, memory=remember((), stories(BULLETIN), now=0))) == [20]


def test_a_new_host_works_on_the_first_day():
    memory = remember((), stories(BULLETIN), now=0)
    assert starts(stories(BULLETIN.replace("anchor", "newcomer"), memory=memory)) == [0, 50, 100]


def test_the_users_verdict_overrules_the_evidence():
    memory = correct((), tuple(embedding("promo")), is_anchor=False, now=0, recording=1)
    assert starts(stories("promo:20 anchor:25 reporter:40", memory=memory, recording=1)) == [20]


def test_live_radio_passes_over_the_disc_jockey_and_follows_a_change_of_shift():
    link = "music:200 jockey:30:bed music:200 jockey:20 music:200"
    found = stories(f"{link} {BULLETIN} {link} {BULLETIN.replace('anchor', 'relief')} music:200", live=True)
    assert starts(found) == [650, 700, 750, 1450, 1500, 1550]


def test_live_radio_prefers_a_recurring_newsreader_to_a_talkative_disc_jockey():
    memory = remember(remember((), stories(BULLETIN), now=0), stories(BULLETIN), now=1)
    found = stories("music:100 jockey:120 music:100 anchor:40 music:100", live=True, memory=memory)
    assert starts(found) == [320]


parts = st.tuples(
    st.sampled_from(["music", *"abcde"]), st.integers(2, 70), st.sampled_from(["", "bed", "new"])
)


@given(st.lists(parts, max_size=14), st.booleans())
def test_any_running_order_gives_leads_in_order_and_apart(order, live):
    found = stories(" ".join(":".join(map(str, part)) for part in order), live=live)
    edges = [at for story in found.stories for at in (story.start, *(stop.at for stop in story.stops))]
    assert [0, *edges, found.length] == sorted([0, *edges, found.length])
    assert all(story.lead.seconds >= 2 for story in found.stories)


def test_a_mark_decides_in_its_own_recording_and_only_weighs_in_others():
    memory = correct((), tuple(embedding("anchor")), is_anchor=False, now=0, recording=1)
    order = f"{BULLETIN} {BULLETIN.replace('one', 'four').replace('two', 'five').replace('three', 'six')}"
    assert not stories(order, memory=memory, recording=1).turns[0].anchor
    assert starts(stories(order, memory=memory, recording=2)) == list(range(0, 300, 50))
