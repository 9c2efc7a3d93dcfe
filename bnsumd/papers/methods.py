"""The ways of choosing a summary, and how each spends its time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from bnsumd.analysis import Analysis, Method, Story
from bnsumd.clips.budget import share_time
from bnsumd.diarization.segment import Diarization
from bnsumd.papers import anchor_tracking
from bnsumd.span import Span, samples
from bnsumd.transcripts.transcript import Transcript

# These make each sentence a story of its own, with its score as the confidence.
SENTENCE_METHODS: tuple[Method, ...] = ("learned", "prosodic", "mead", "first")
OFFERED = 0.3  # the most of a recording that a method offers to an edition
ADJACENT = samples(0.6)  # sentences this close together play as one


def check(weights: Path | None) -> None:
    if weights:
        from bnsumd.papers.weights import load_weights

        load_weights(weights)


def needs_all_words(method: str) -> bool:
    """The other methods use only what the anchors say."""
    return method in SENTENCE_METHODS


def find_stories(
    method: str,
    diarization: Diarization,
    transcript: Transcript,
    by_default: Callable[[], Analysis],
    anchors: int | None = None,
    weights: Path | None = None,
) -> Analysis:
    """The transcript may be empty. The methods that rank sentences start from the default's analysis."""
    if method == "paper":
        analysis = anchor_tracking.find_stories(diarization, anchors or 1)
    else:
        from bnsumd.papers.features import find_sentences, measure
        from bnsumd.papers.ranking import one_story_each, playable, score
        from bnsumd.papers.weights import load_weights

        analysis, scores = by_default(), []
        if method == "mead" and not transcript.words:
            return analysis
        if sentences := playable(find_sentences(analysis, transcript)):
            features = measure(diarization, sentences, analysis.stories, transcript.language)
            scores = score(method, sentences, features, load_weights(weights), transcript.language)
        analysis = replace(analysis, stories=one_story_each(sentences, scores))
    if not transcript.words:
        return analysis
    from bnsumd.stories.titles import titled

    return replace(analysis, stories=tuple(titled(story, transcript) for story in analysis.stories))


def as_stories(method: str, analysis: Analysis) -> Analysis:
    """What the method would play, as ordinary stories that an edition may shorten or leave out."""
    longest = max((story.lead.length for story in analysis.stories), default=0)
    clips = choose_clips(method, analysis.stories, max(longest, int(OFFERED * analysis.length)))
    stories: list[Story] = []
    for story, clip in zip(analysis.stories, clips, strict=True):
        if clip is None:
            continue
        stops = tuple(stop for stop in story.stops if stop.at <= clip.end)
        if method in SENTENCE_METHODS and stories and clip.start - stories[-1].lead.end <= ADJACENT:
            last = stories.pop()
            text, confidence = f"{last.text} {story.text}".strip(), max(last.confidence, story.confidence)
            story = replace(last, end=story.end, confidence=confidence, text=text)
            stops = last.stops + stops
        stories.append(replace(story, stops=stops))
    return replace(analysis, stories=tuple(stories))


def choose_clips(method: str, stories: Sequence[Story], budget: int) -> list[Span | None]:
    """One clip, or None, for each of the stories that `method` found; `budget` is in samples."""
    if method == "paper":
        return anchor_tracking.paper_clips(stories, budget)
    if method in SENTENCE_METHODS:
        scores = [story.confidence for story in stories]
        return _best_sentences(stories, budget, scores, budget if method == "first" else budget // 4)
    return share_time(stories, budget)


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
