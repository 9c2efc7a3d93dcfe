"""The first paper's summary construction (section 5)."""

from collections.abc import Sequence

from bnsumd.analysis import Story
from bnsumd.span import Span, samples

SHORTEST = samples(2)


def paper_clips(stories: Sequence[Story], budget: int) -> list[Span | None]:
    """The first D = Sl/N of each anchor region, to the nearest pause. The total may pass the budget."""
    clips: list[Span | None] = []
    for story in stories:
        target = story.start + budget // len(stories)
        ends = [stop.at for stop in story.stops if stop.at - story.start >= SHORTEST] or [story.lead.end]
        clips.append(Span(story.start, min((abs(end - target), end) for end in ends)[1]))
    return clips
