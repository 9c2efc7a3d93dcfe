from itertools import accumulate

from hypothesis import given
from hypothesis import strategies as st

from bnsumd.analysis import Stop, Story
from bnsumd.clips.budget import share_time, shortest
from bnsumd.span import samples


def story(*stops, confidence=1.0):
    """Stops are seconds, or (seconds, certainty)."""
    pairs = [stop if isinstance(stop, tuple) else (stop, 1) for stop in stops]
    return Story(0, tuple(Stop(samples(at), sure) for at, sure in pairs), samples(pairs[-1][0]), confidence)


def seconds(stories, budget, priority=None):
    return [clip and clip.seconds for clip in share_time(stories, samples(budget), priority)]


def test_the_least_clip_is_the_first_whole_sentence():
    assert shortest(story(1.5, (6, 0.1), (9, 0.9), 15)).seconds == 9


def test_too_many_stories_are_dropped_whole_by_priority():
    three = [story((5, 0.1), 10, 20)] * 3
    assert seconds(three, 14) == [10, None, None]
    assert seconds(three, 21, priority=[1, 0, 2]) == [10, None, 10]


def test_a_doubtful_story_is_the_first_to_go():
    assert seconds([story(10, confidence=0.4), story(10)], 15) == [None, 10]


def test_spare_time_goes_to_the_stories_that_can_use_it():
    assert seconds([story(6), story(6, 12, 18, 24), story(6, 12, 18, 24)], 43) == [6, 18, 18]


def test_a_sentence_end_beats_a_slightly_longer_clip():
    assert seconds([story(8, 14, (16, 0.1), 30)], 17) == [14]


stops = st.lists(st.tuples(st.floats(0.5, 15), st.floats(0, 1)), min_size=1, max_size=6)


@given(st.lists(stops, max_size=12), st.integers(0, 300))
def test_clips_stay_within_the_budget_and_end_at_stops(leads, budget):
    stories = [
        story(*zip(accumulate(s for s, _ in lead), (c for _, c in lead), strict=True)) for lead in leads
    ]
    clips = share_time(stories, samples(budget))
    assert sum(clip.length for clip in clips if clip) <= samples(budget)
    for one, clip in zip(stories, clips, strict=True):
        assert not clip or clip.end in [stop.at for stop in one.stops]
    if sum(one.lead.length for one in stories) < 0.9 * samples(budget):
        assert all(clips)
