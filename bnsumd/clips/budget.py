"""Shares out the time: first to as many stories as fit, and then to the clips that gain most by it."""

import math
from collections.abc import Sequence

import numpy as np

from bnsumd.analysis import Stop, Story
from bnsumd.span import Span, samples

TOO_SHORT = samples(4.5)  # a dateline or a name says nothing by itself
PATIENCE = samples(25)  # how much longer the shortest clip may grow to reach a sure end of a sentence
HURRY = samples(6)  # the same, when time is short
CLEAR = 0.75  # the confidence from which a story counts as clear
# A clip's worth is 1 for telling the news, plus these for playing at all, ending cleanly and being longer.
PLAYED, CLEAN_ENDING, PER_LOG_SECONDS = 0.3, 0.6, 0.08
MOST_STEPS = 2000  # time is shared in at most this many equal steps


def shortest(story: Story) -> Span:
    """The shortest clip worth playing: until the news is told, and to the end of a sentence."""
    best = max(_stops(story), key=lambda stop: min(2 * stop.told, 1.2) + stop.certainty - stop.at / PATIENCE)
    return Span(story.start, best.at)


def share_time(
    stories: Sequence[Story], budget: int, priority: Sequence[float] | None = None
) -> list[Span | None]:
    """A clip for each story, or None for one that is dropped. Together they last at most `budget` samples.

    With a `priority`, stories are admitted in its order, and none is cut shorter than `shortest`.
    """
    choices: list[list[Stop]] = [[Stop(story.start, 0, 0), *_stops(story)] for story in stories]
    least = {
        index: Span(story.start, max(_stops(story), key=lambda stop: stop.certainty - stop.at / HURRY).at)
        for index, story in enumerate(stories)
        if story.confidence >= CLEAR
    }
    # A clip that may not tell its news is worth the risk only if that makes room for every clear story.
    if priority is not None or sum(clip.length for clip in least.values()) > budget:
        ranks = [story.confidence for story in stories] if priority is None else priority
        least = {at: shortest(stories[at]) for at in sorted(range(len(stories)), key=lambda at: -ranks[at])}
    for index, clip in least.items():
        fits, own = clip.length <= budget, choices[index]
        choices[index] = [stop for stop in own if stop.at >= clip.end] if fits else own[:1]
        budget -= clip.length * fits
    ends = _best_ends(stories, choices, budget)
    return [
        Span(story.start, end) if end > story.start else None
        for story, end in zip(stories, ends, strict=True)
    ]


def _stops(story: Story) -> list[Stop]:
    return [stop for stop in story.stops if stop.at - story.start >= TOO_SHORT] or [story.stops[-1]]


def _worth(story: Story, stop: Stop) -> float:
    if stop.at == story.start:
        return 0
    length = PER_LOG_SECONDS * math.log(Span(story.start, stop.at).seconds)
    return story.confidence * (PLAYED + stop.told + CLEAN_ENDING * stop.certainty + length)


def _best_ends(stories: Sequence[Story], choices: Sequence[Sequence[Stop]], spare: int) -> list[int]:
    """A multiple-choice knapsack: one stop a story, where each story's first choice is already paid for."""
    spare = min(max(spare, 0), sum(stops[-1].at - stops[0].at for stops in choices) * 2)
    step = spare // MOST_STEPS + 1
    room = spare // step + 1
    costs = [[-((stops[0].at - stop.at) // step) for stop in stops] for stops in choices]
    best, picks = np.zeros(room), []
    for story, stops, prices in zip(stories, choices, costs, strict=True):
        worth = np.full((len(stops), room), -np.inf)
        for row, stop, price in zip(worth, stops, prices, strict=True):
            if price < room:
                row[price:] = best[: room - price] + _worth(story, stop)
        best = worth.max(0)
        picks.append(worth.argmax(0))
    ends, left = [], room - 1
    for stops, prices, pick in zip(choices[::-1], costs[::-1], picks[::-1], strict=True):
        ends.append(stops[pick[left]].at)
        left -= prices[pick[left]]
    return ends[::-1]
