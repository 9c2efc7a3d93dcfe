from collections import Counter
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnsumd.clips.budget import shortest
from bnsumd.edition.values import PADDING, Announcement, Chime, Excerpt, Past, SourcePolicy, Wishes
from bnsumd.repeats.adverts import Repeat
from bnsumd.span import RATE, Span, samples
from bnsumd.transcripts.transcript import Transcript, Word
from tests.rigs.days import MIDNIGHT, announcer, past, planned, recording
from tests.rigs.news import APPLES, BRIDGE, BRIDGE_AGAIN, COMET

SHOW, HOURLY, ITEMS = SourcePolicy("Show", weight=2), SourcePolicy("Hourly"), SourcePolicy("Items")
DAY = 86_400
SUBJECTS = [
    f"{first} {second}" for first in ("Rain", "Tax", "Rail", "Jobs", "Art", "Oil") for second in "vwxyz"
]


def mixed_day():
    shows = [recording(SHOW, hour, stories=11, every=163, title=SUBJECTS[hour]) for hour in (5, 17)]
    hourly = [recording(HOURLY, hour, stories=6, every=50, title=f"News at {hour}:00") for hour in range(24)]
    items = [
        recording(ITEMS, number * 0.77, stories=1, every=70 + 7 * number, title=subject)
        for number, subject in enumerate(SUBJECTS)
    ]
    return shows + hourly + items


def seconds_by_source(plan):
    spent = Counter()
    for chapter in plan.chapters:
        spent[chapter.recording.source.name] += chapter.span.seconds
    return spent


def reasons(plan):
    return Counter(each.reason for each in plan.left_out)


def copy_of(original, source, hour):
    """The same audio in another recording, as the fingerprints report it."""
    copy = recording(source, hour, stories=len(original.stories))
    whole, apart = Span(0, original.analysis.length), copy.aired_at - original.aired_at
    return (
        replace(original, repeats=[Repeat(whole, copy.id, 0, whole.length, apart)]),
        replace(copy, repeats=[Repeat(whole, original.id, 0, whole.length, apart)]),
    )


def test_a_full_mixed_day_has_every_story_that_matters():
    day = mixed_day()
    plan = planned(day, 15)
    assert 14.5 * 60 < plan.length / RATE <= 15 * 60
    assert Counter(each.recording.source for each in plan.chapters) == {SHOW: 22, HOURLY: 6, ITEMS: 30}
    assert {each.recording.title for each in plan.chapters if each.recording.source == HOURLY} == {
        "News at 23:00"
    }
    assert reasons(plan) == {"superseded": 23 * 6}
    chimes = [item.kind for item in plan.items if isinstance(item, Chime)]
    assert chimes == [kind for count in (22, 6, 30) for kind in ("section", *["story"] * (count - 1))] + [
        "end"
    ]


def test_a_tight_day_follows_weight_running_order_and_recency():
    day = mixed_day()
    plan = planned(day, 3)
    spent = seconds_by_source(plan)
    assert spent["Show"] == pytest.approx(90, abs=10)
    assert spent["Hourly"] == pytest.approx(45, abs=10) and spent["Items"] == pytest.approx(45, abs=10)
    played = {show.id: [each.story for each in plan.chapters if each.recording is show] for show in day[:2]}
    assert all(played[show.id] == show.stories[: len(played[show.id])] for show in day[:2])
    assert 0 < len(played[day[0].id]) <= len(played[day[1].id])
    items = [each.recording for each in plan.chapters if each.recording.source == ITEMS]
    assert items == day[::-1][: len(items)]
    assert reasons(plan)["no time"] == 58 - len(plan.chapters)


def test_a_share_that_is_not_needed_goes_to_the_others():
    plan = planned([recording(SourcePolicy("Quiet", weight=9), stories=1), recording(HOURLY, stories=40)], 5)
    assert plan.chapters[0].clip.seconds == 21
    assert seconds_by_source(plan)["Hourly"] > 265


def test_more_sources_than_there_is_time_for_still_fill_the_edition():
    plan = planned([recording(SourcePolicy(f"Feed {number}")) for number in range(500)], 15)
    assert plan.length / RATE > 14.8 * 60
    assert all(chapter.story == chapter.recording.stories[0] for chapter in plan.chapters)


def test_nothing_waiting_is_an_empty_plan():
    assert not planned([], 15).chapters
    assert not planned([recording(SourcePolicy("Radio", rolling=True, live=True), stories=0)], 15).chapters


def test_a_rebroadcast_plays_once_and_not_at_all_if_it_has_been_published():
    first, second = copy_of(recording(SHOW, 1), ITEMS, 9)
    plan = planned([first, second], 15)
    assert sorted(each.story.start for each in plan.chapters) == [story.start for story in first.stories]
    assert reasons(plan) == {"repeat": 3}
    later = planned([second], 15, past=Past({first.id: [first.stories[0].lead]}))
    assert [each.story for each in later.chapters] == second.stories[1:]


def test_a_spot_heard_on_other_days_is_left_out_as_an_advert():
    show = recording(SHOW, stories=6, every=21)
    spot, length = show.stories[-1].lead, show.analysis.length
    repeats = [Repeat(spot, 9000 + days, 0, length, days * 86_400) for days in (1, 2, 3)]
    plan = planned([replace(show, repeats=repeats)], 15)
    assert [(each.story, each.reason) for each in plan.left_out] == [(show.stories[-1], "advert")]


def test_prefer_moves_a_story_up_and_mute_moves_it_out():
    day = [recording(SHOW, texts=[BRIDGE, APPLES, COMET])]
    assert [each.story.text for each in planned(day, 0.22, wishes=Wishes(prefer=["Comet"])).chapters] == [
        COMET
    ]
    muted = planned(day, 15, wishes=Wishes(mute=["apple"]))
    assert [(each.story.text, each.reason) for each in muted.left_out] == [(APPLES, "muted")]


@pytest.mark.parametrize(("muted", "played"), [("apple", []), ("comet", [APPLES])])
def test_mute_goes_by_the_words_that_are_left_once_an_advert_is_trimmed(muted, played):
    show = recording(SHOW, stories=6, sentences=(10, 12), texts=[f"{COMET} {APPLES}", *[""] * 5])
    spot = Span.from_seconds(2, 12)
    words = (Word(spot, COMET, True), Word(Span.from_seconds(12, 24), f" {APPLES}", True))
    show = replace(
        show, repeats=[Repeat(spot, 9000, 0, show.analysis.length, 3 * DAY)], stories=show.stories[:1]
    )
    plan = planned([replace(show, transcript=Transcript(words, "en"))], 15, wishes=Wishes(mute=[muted]))
    assert [each.story.text for each in plan.chapters] == played
    assert all(each.story.title.startswith("Farmers") for each in plan.chapters)
    assert reasons(planned([show], 15, wishes=Wishes(mute=["apple"]))) == {"muted": 1}


@pytest.mark.parametrize(
    ("days_old", "fields", "max_age_hours", "plays"),
    [
        (2.9, {}, None, True),
        (3.1, {}, None, False),
        (7.9, {"is_newest": True}, None, True),
        (8.1, {"is_newest": True}, None, False),
        (400, {"arrived_at": MIDNIGHT - DAY}, None, True),
        (10, {}, 300, True),
        (1, {"is_newest": True}, 12, False),
    ],
)
def test_old_news_is_stale(days_old, fields, max_age_hours, plays):
    old = recording(SourcePolicy("Show", max_age_hours=max_age_hours), -24 * days_old, **fields)
    assert reasons(planned([old], 15, MIDNIGHT)) == ({} if plays else {"stale": 3})


def test_what_is_too_old_follows_the_schedule():
    week = [recording(SourcePolicy("Show"), -24 * days, title=SUBJECTS[days]) for days in (1, 6, 10)]
    assert reasons(planned(week, 15, MIDNIGHT)) == {"stale": 6}
    assert reasons(planned(week, 15, MIDNIGHT, wishes=Wishes(days_apart=7))) == {"stale": 3}


def test_a_show_that_is_dated_before_the_last_edition_has_its_share():
    today, late = recording(HOURLY, 25, stories=30), recording(SHOW, 0, stories=30)
    spent = seconds_by_source(planned([late, today], 3))
    assert spent["Show"] == pytest.approx(2 * spent["Hourly"], abs=20)


def test_a_sources_older_episodes_yield_to_its_newer_ones():
    older, newer = recording(SHOW, 0, stories=6), recording(SHOW, 48, stories=6)
    assert Counter(each.recording for each in planned([older, newer], 1).chapters) == {newer: 5, older: 1}


def test_top_takes_only_a_sources_first_stories():
    source = SourcePolicy("Show", top=3, rolling=False)
    morning, evening = (recording(source, hour, stories=9, texts=[APPLES, *[""] * 8]) for hour in (6, 18))
    assert [each.story for each in planned([evening], 15).chapters] == evening.stories[:3]
    muted = planned([evening], 15, wishes=Wishes(mute=["apple"]))
    assert reasons(muted) == {"muted": 1, "below top": 6}
    items = [recording(source, hour, stories=1) for hour in range(9)]
    assert [each.recording for each in planned(items, 15).chapters] == items[:5:-1]
    assert len(planned([morning, recording(source, 18, stories=9)], 15).chapters) == 3


def test_drop_leaves_a_story_out_and_keep_gets_it_in_over_everything():
    source = SourcePolicy("Hourly", rolling=True, top=1)
    old = recording(source, -24 * 30, texts=[COMET, APPLES, BRIDGE], marks={samples(122): True})
    old, copy = copy_of(old, ITEMS, 0)
    new = recording(source, 0, marks={samples(2): False})
    against = {
        "past": Past({copy.id: [story.lead for story in copy.stories]}, past(BRIDGE_AGAIN).stories),
        "wishes": Wishes(mute=["bridge"]),
    }
    plan = planned([recording(SHOW, 0), old, new], 0.45, **against)
    assert [(each.story.text, each.clip.seconds) for each in plan.chapters] == [(BRIDGE, 21)]
    assert [each.story for each in plan.left_out if each.reason == "dropped"] == new.stories[:1]


def test_a_kept_version_plays_in_place_of_a_newer_one():
    early = recording(SHOW, 5, stories=1, texts=[BRIDGE], marks={samples(2): True})
    plan = planned([early, recording(HOURLY, 6, stories=1, texts=[BRIDGE_AGAIN])], 15)
    assert [each.story.text for each in plan.chapters] == [BRIDGE] and reasons(plan) == {"same story": 1}


sources = st.builds(
    SourcePolicy,
    name=st.sampled_from("ABCD"),
    weight=st.sampled_from([0.1, 1, 2, 50]),
    rolling=st.sampled_from([None, True, False]),
    live=st.booleans(),
    depth=st.sampled_from(["headline", "lead", "fill", "full"]),
    top=st.sampled_from([None, 2]),
)


@st.composite
def days(draw):
    return [
        recording(
            source,
            draw(st.integers(0, 200)) / 2,
            stories=draw(st.integers(0, 8)),
            sentences=draw(st.lists(st.floats(2, 14), min_size=1, max_size=4)),
            texts=draw(st.none() | st.permutations([BRIDGE, BRIDGE_AGAIN, APPLES, COMET, *[""] * 2] * 2)),
            reports=draw(st.booleans()),
            marks=draw(st.dictionaries(st.sampled_from([samples(2), samples(62)]), st.booleans())),
        )
        for source in draw(st.lists(sources, min_size=1, max_size=4, unique_by=lambda source: source.name))
        for _ in range(draw(st.integers(1, 4)))
    ]


@settings(max_examples=120)
@given(days(), st.floats(0.01, 12), st.booleans(), st.sampled_from(["subjects", "sources"]))
def test_any_day_keeps_its_limits_and_accounts_for_every_story(day, minutes, is_spoken, order):
    voice = announcer(MIDNIGHT + 100 * 3600) if is_spoken else None
    plan = planned(day, minutes, announcer=voice, wishes=Wishes(order=order))
    assert plan.length + PADDING <= max(samples(minutes * 60), PADDING)
    assert sum(item.length for item in plan.items if isinstance(item, Announcement)) < 0.08 * samples(
        minutes * 60
    )
    fates = Counter((each.recording.id, each.story) for each in (*plan.chapters, *plan.left_out))
    assert fates == Counter((one.id, story) for one in day for story in one.stories)
    for each in plan.chapters:
        assert each.clip.start == each.story.start and each.clip.end >= shortest(each.story).end
        assert each.clip.end in [each.story.end, *(stop.at for stop in each.story.stops)]
        assert each.recording.marks.get(each.story.start) is not False
    assert {each.reason for each in plan.left_out if each.recording.marks.get(each.story.start)} <= {
        "no time"
    }
    assert all(later.span.start == earlier.span.end for earlier, later in pairwise(plan.chapters))
    starts = [start for start, item in plan.timed() if isinstance(item, Excerpt)]
    assert starts == [each.heard_at for each in plan.chapters]


@settings(max_examples=40)
@given(days())
def test_with_time_to_spare_no_story_lacks_it(day):
    assert "no time" not in reasons(planned(day, 600))
