"""How much of a story each depth plays."""

from collections.abc import Sequence
from dataclasses import replace

from bnsumd.analysis import Analysis, Story
from bnsumd.clips.budget import shortest
from bnsumd.config.values import Depth
from bnsumd.edition.values import WITHIN_A_STORY
from bnsumd.repeats.adverts import (
    ANOTHER_DAY,
    IDENT,
    Repeat,
    is_advert,
    is_over_music,
    keeps_its_slot,
    speech,
    turns_in,
    whole_sentences,
)
from bnsumd.span import Span, merge, samples

READ_ALONE = samples(25)  # what counts as the lead of a story with no report
RAMBLING = samples(35)  # no clip need be longer than this to make sure of its news
HIDDEN = 0.08  # such a lead is not cut short if another story starts in it with this chance
BREATH = samples(0.25)  # kept beside speech, so that a fade touches no word
NEARBY = samples(5)


def at_depth(story: Story, analysis: Analysis, depth: Depth, told: float = 0) -> Story:
    """The story with only those stops that `depth` allows, and by which the news has the chance `told`."""
    first = _told_by(story, told) if told else 0
    end = least = max(first, shortest(story).end)
    if depth != "headline":
        end = story.lead.end
        if _is_read_alone(story, analysis) and not _may_hide_another(story, analysis):
            ends = [stop.at for stop in story.stops if stop.at >= least]
            end = min(ends, key=lambda at: abs(at - story.start - READ_ALONE))
    return replace(story, stops=tuple(stop for stop in story.stops if first <= stop.at <= end))


def in_full(story: Story, analysis: Analysis, repeats: Sequence[Repeat]) -> list[Span]:
    """The story with its report, in pieces around the adverts and whatever else is no part of it."""
    rest = Span(story.lead.end, story.end)
    holes = [
        *analysis.adverts,
        *(remark.span for remark in analysis.remarks if remark.kind not in WITHIN_A_STORY),
        *(each.span for each in repeats if each.span.overlap(rest) and _is_break(each, repeats, analysis)),
    ]
    pieces, start = [story.lead], rest.start
    for hole in (*merge(hole for hole in holes if hole.overlap(rest)), Span(rest.end, rest.end)):
        piece = Span(start, hole.start)
        if piece.length > 0 and speech(analysis, piece) >= IDENT:
            turns = turns_in(analysis, piece)
            spoken = Span(
                max(start, turns[0].span.start - BREATH), min(piece.end, turns[-1].span.end + BREATH)
            )
            if kept := whole_sentences(piece, analysis) if story.text else spoken:
                pieces.append(Span(start if start == rest.start else kept.start, kept.end))
        start = max(start, hole.end)
    return merge(pieces)


def _told_by(story: Story, chance: float) -> int:
    """The first end of a sentence by which the news has that chance of having been told."""
    ends = [stop for stop in story.stops if stop.certainty > 0.5 and stop.at - story.start <= RAMBLING]
    return next((stop.at for stop in ends if stop.told >= chance), ends[-1].at if ends else 0)


def _is_read_alone(story: Story, analysis: Analysis) -> bool:
    readers = {turn.voice for turn in turns_in(analysis, shortest(story))}
    whole = Span(story.start, story.end)
    others = [turn.span for turn in turns_in(analysis, whole) if not (turn.anchor or turn.voice in readers)]
    adverts = sum(span.overlap(advert) for span in others for advert in analysis.adverts)
    return sum(span.overlap(whole) for span in others) - adverts < IDENT


def _may_hide_another(story: Story, analysis: Analysis) -> bool:
    """Whether the words leave a chance that the reader goes on to a story that was not found."""
    return bool(story.text) and any(
        doubt.chance >= HIDDEN and doubt.span.overlap(story.lead) for doubt in analysis.doubts
    )


def _is_break(repeat: Repeat, repeats: Sequence[Repeat], analysis: Analysis) -> bool:
    """Whether a repeat is an advert. A sound bite recurs too, but within a day, and its reporter goes on."""
    start, end = repeat.span.start, repeat.span.end
    before, after = (
        {turn.voice for turn in turns_in(analysis, span) if not turn.anchor}
        for span in (Span(start - NEARBY, start - 4 * BREATH), Span(end + 4 * BREATH, end + NEARBY))
    )
    is_bite = speech(analysis, repeat.span) < IDENT or (before & after and repeat.apart < ANOTHER_DAY)
    return not (is_bite or _is_report(repeat, analysis)) and is_advert(repeat, repeats, analysis)


def _is_report(repeat: Repeat, analysis: Analysis) -> bool:
    """A reporter's piece runs again within the day, as an advert does, but the anchor hands over to it."""
    approach = Span(repeat.span.start - NEARBY, repeat.span.start + 4 * BREATH)
    is_introduced = any(turn.anchor for turn in turns_in(analysis, approach)) and not any(
        remark.span.overlap(approach) for remark in analysis.remarks if remark.kind not in WITHIN_A_STORY
    )
    is_packaged = is_over_music(repeat.span, analysis) or keeps_its_slot(repeat, analysis)
    return is_introduced and repeat.apart < ANOTHER_DAY and not is_packaged
