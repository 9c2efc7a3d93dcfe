"""The ways of choosing a summary, and how each spends its time."""

from collections.abc import Sequence
from typing import Literal, get_args

from bnsumd.analysis import Story
from bnsumd.span import Span

Method = Literal["anchor", "paper", "learned", "prosodic", "mead", "first"]
METHODS: tuple[Method, ...] = get_args(Method)
# These make each sentence a story of its own, with its score as the confidence.
SENTENCE_METHODS: tuple[Method, ...] = ("learned", "prosodic", "mead", "first")


def choose_clips(
    method: str, stories: Sequence[Story], budget: int, priority: Sequence[float] | None = None
) -> list[Span | None]:
    """One clip, or None, for each of the stories that `method` found; `budget` is in samples."""
    # Not at the top: the configuration takes the names from here, and must load without numpy.
    from bnsumd.selection.budget import share_time
    from bnsumd.selection.paper import paper_clips

    if method == "paper":
        return paper_clips(stories, budget)
    if method in SENTENCE_METHODS:
        scores = priority or [story.confidence for story in stories]
        return _best_sentences(stories, budget, scores, budget if method == "first" else budget // 4)
    return share_time(stories, budget, priority)


def _best_sentences(
    stories: Sequence[Story], budget: int, scores: Sequence[float], spare: int
) -> list[Span | None]:
    """A sentence that does not fit ends the choice, if no more than `spare` is left."""
    clips: list[Span | None] = [None] * len(stories)
    for index in sorted(range(len(stories)), key=lambda index: -scores[index]):
        if stories[index].lead.length <= budget:
            clips[index] = stories[index].lead
            budget -= stories[index].lead.length
        elif any(clips) and budget <= spare:
            break  # a short sentence of low rank is no substitute
    return clips
