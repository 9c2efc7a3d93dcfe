"""The shipped weights on real broadcasts, none of which they were fitted on."""

import json

import bnsumd
from bnsumd.span import RATE
from tests.rigs.require import shared


def test_most_stories_of_real_broadcasts_are_heard_from_their_start_and_few_are_false():
    heard, real = [], []
    for path in sorted(shared("broadcasts").glob("*.mp3")):
        truth = json.loads(path.with_suffix(".json").read_text())
        if "stories" not in truth:
            continue
        summary = bnsumd.summarize(path, ratio=truth["ratio"])
        starts = [[story["start"], *story.get("or_start", ())] for story in truth["stories"]]
        for times in starts:
            heard.append(
                any(one.start <= at + 0.4 and at + 4 <= one.end for one in summary.clips for at in times)
            )
        assert len(starts) > 1 or len(summary.analysis.stories) == 1, path.name
        for story in summary.analysis.stories:
            real.append(any(abs(story.start / RATE - at) <= 2 for times in starts for at in times))
    assert len(heard) > 20 and sum(heard) >= 0.75 * len(heard)
    assert sum(real) >= 0.6 * len(real)
