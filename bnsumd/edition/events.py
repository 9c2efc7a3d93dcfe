"""Each event once, in its best telling. A lead that is only probably a retelling plays what it adds."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise, takewhile

import numpy as np

from bnsumd.analysis import Stop, Story
from bnsumd.clips.budget import TOO_SHORT, shortest
from bnsumd.edition.candidates import HOUR, Candidate, cite
from bnsumd.edition.desk import Desk
from bnsumd.edition.values import Reason
from bnsumd.repeats.adverts import ANOTHER_DAY
from bnsumd.repeats.links import FEWEST_TERMS, Chances, grouped
from bnsumd.repeats.wording import has_new_figure, novelty, wording
from bnsumd.span import Span, samples
from bnsumd.store.fates import CHOSEN, PastStory

# Chances that two leads tell one event. A lost story is worse than a repeat, and a big story worst of all.
POSSIBLE, PROBABLE, SURE = 0.15, 0.35, 0.75
RELIABLE = 0.6  # a second telling may play if the best is less likely than this to tell its news
NEW = 0.7  # a sentence adds something if this share of its words, by weight, is new
UNTOLD = 0.65  # a lead does not tell a gist if it lacks this share of the gist's words
REREAD = 1 / 3  # a gist with a smaller share of new words is the earlier one read again
LATER = 6 * HOUR  # after this, a telling may hold news that an earlier one could not
LONGEST_ADDITION = samples(20)
OPENING = 10  # the number of stems within which a lead that stands alone says what it is about
BRISK = 15  # seconds: a lead that takes longer to tell its news is the worse for it
AMPLE = 30  # seconds beyond which a lead is no likelier to tell its news
CAUTION = 4  # a telling's merit falls with this power of the chance that it tells its news at all
UNWANTED: tuple[Reason, ...] = ("dropped", "muted")


@dataclass(slots=True, eq=False)
class Event:
    tellings: list[Candidate]  # oldest first, whether or not they may play
    playing: list[Candidate] = field(default_factory=list)  # several only if the owner keeps several


def has_several_sources(tellings: Iterable[Candidate]) -> bool:
    return len({each.source for each in tellings}) > 1


def find_events(desk: Desk, language: str) -> list[Event]:
    """Every telling that is not to play gets a refusal, or becomes a version of one that is."""
    events = [
        Event(tellings)
        for rows in grouped(_chances(desk), PROBABLE)
        for tellings in _stages(
            sorted((desk.waiting[row] for row in rows), key=lambda each: each.told_at), desk
        )
    ]
    event_of = {each: event for event in events for each in event.tellings}
    choices = {}
    for event in sorted(events, key=lambda event: event.tellings[0].told_at):
        _refuse_if_known(event, desk)
        choices[event] = best_first = _best_first(event, desk, language)
        event.playing = [each for each in best_first if each.mark] or best_first[:1]
    _hear_every_source(choices)
    for event in events:
        if event.playing:
            _present(event, desk, event_of)
    _count_doubts_once([event for event in events if event.playing], desk)
    for each in reversed(desk.waiting):  # a preferred or big follow-up brings its story along
        if story := each.follows:
            story.preferred, story.reach = story.preferred or each.preferred, max(story.reach, each.reach)
    return events


def _chances(desk: Desk) -> Chances:
    """Two parts of one show's coverage differ by design, so that must not keep either from its event."""
    ids = np.array([each.recording.id for each in desk.waiting])
    neutral = (ids[:, None] == ids) * np.float16(0.95 * PROBABLE)
    return np.asarray(np.maximum(desk.links.event[: len(ids), : len(ids)], neutral), np.float16)


def _stages(tellings: Sequence[Candidate], desk: Desk) -> list[list[Candidate]]:
    """Splits similar tellings into separate events, where a later one is a follow-up and no retelling."""

    def moves_on(later: Candidate, stage: Sequence[Candidate]) -> bool:
        """What several sources told is too big to give way to a doubtful retelling, whatever its words."""
        known, is_big = desk.wording(later), has_several_sources(stage)
        return all(
            later.told_at - earlier.told_at >= LATER
            and desk.event_chance(earlier, later) < SURE
            and desk.wording(earlier).language == known.language
            and (is_big or novelty(desk.gist(earlier), known.stems) >= UNTOLD)
            for earlier in stage
        )

    stages, sequels = [[tellings[0]]], []
    for each in tellings[1:]:
        # No editor tells one event twice in a row.
        if (before := desk.leans_on(each)) and before in tellings and desk.event_chance(before, each) < SURE:
            sequels.append([each])
        elif moves_on(each, stages[-1]):
            stages.append([each])
        else:
            stages[-1].append(each)
    return stages + sequels


def _refuse_if_known(event: Event, desk: Desk) -> None:
    """Refuses an event that the listener has already heard, dropped or muted, in any of its tellings."""
    alike = desk.past_like(event.tellings, PROBABLE)
    known: list[tuple[str | None, str]] = [(each.refusal, each.citation) for each in event.tellings]
    known += [(each.fate, cite(each.story, each.source)) for each in alike]
    first = event.tellings[0]
    if (before := desk.leans_on(first)) and desk.event_chance(before, first) >= POSSIBLE:
        known.append((before.refusal, before.citation))  # a follow-up is refused along with its story
    causes = dict(known)
    heard = {each: chance for each, chance in alike.items() if each.fate == CHOSEN}
    for each in event.tellings:
        for reason in UNWANTED:
            if reason in causes:
                each.refuse(reason, causes[reason])
        if heard and not _has_moved_on(each, event, heard, desk):
            each.refuse("told before", causes[CHOSEN])


def _has_moved_on(telling: Candidate, event: Event, heard: Mapping[PastStory, float], desk: Desk) -> bool:
    """Whether a telling is a new development of what was heard, although it reads much the same."""
    since = telling.told_at - max(each.aired_at for each in heard)
    if since < LATER:
        return False
    # No bulletin opens with yesterday's news, and seldom do several take up old news at once.
    opens = any(each.place == 0 and each.recording.analysis.stories[1:] for each in event.tellings)
    is_big = opens or has_several_sources(event.tellings)
    if (opens and since >= ANOTHER_DAY) or (is_big and max(heard.values()) < SURE):
        return True
    # A rising death toll or the day's share prices are new figures in otherwise the same words.
    known, gist = {stem for each in heard for stem in wording(each.story.text).stems}, desk.gist(telling)
    return has_new_figure(gist, known) and novelty(gist, known) < REREAD


def _best_first(event: Event, desk: Desk, language: str) -> list[Candidate]:
    """The tellings that may play."""
    allowed = [each for each in event.tellings if not each.refusal]
    if len(allowed) < 2:
        return allowed
    agreed = Counter(stem for each in event.tellings for stem in desk.wording(each).stems)

    def merit(telling: Candidate) -> float:
        """A lead is better the more it is like the others, and has their words, above all in its opening."""
        story, stems = telling.story, desk.wording(telling).stems
        shared = [weight * (agreed[stem] / len(event.tellings)) ** 2 for stem, weight in stems.items()]
        merit = (1 + sum(shared[:OPENING]) + sum(shared)) * _tells_news(story) ** CAUTION
        merit *= sum(desk.event_chance(telling, each) for each in event.tellings)
        merit *= math.pow(telling.source.weight / max(shortest(story).seconds, BRISK), 0.25)
        if telling.source.depth in ("fill", "full"):
            merit *= math.pow(Span(story.start, story.end).seconds, 0.25)
        return merit / (1.5 if desk.leans_on(telling) else 1)

    def quality(each: Candidate) -> tuple[bool, bool, float, float]:
        is_current = not _is_outdated(each, event, desk)
        return is_current, desk.wording(each).language == language, merit(each), each.told_at

    return sorted(allowed, key=quality, reverse=True)


def _is_outdated(telling: Candidate, event: Event, desk: Desk) -> bool:
    """Much newer tellings outdate it if the newest has a new figure, or if all may tell the next event."""
    newer = [each for each in event.tellings if not each.refusal and each.told_at - telling.told_at >= LATER]
    return bool(newer) and (
        all(desk.event_chance(telling, each) < SURE for each in newer)
        or has_new_figure(desk.gist(newer[-1]), desk.wording(telling).stems)
    )


def _tells_news(story: Story) -> float:
    """The chance that a lead says what happened. A doubtful or short one is often a teaser or a fragment.

    The figures are those of a logistic regression on the leads of real episodes that the finder had not met.
    """
    sureness = story.confidence / (1.01 - story.confidence)
    odds = math.pow(sureness, 0.6) * math.pow(min(story.lead.seconds, AMPLE) / 13, 1.4)
    return odds / (1 + odds)


def _hear_every_source(choices: Mapping[Event, Sequence[Candidate]]) -> None:
    """If all a source's stories are better told elsewhere, it takes one from a source that has several."""
    heard = Counter(each.source for event in choices for each in event.playing)
    runners_up = [(place, event, each) for event, own in choices.items() for place, each in enumerate(own)]
    for _, event, each in sorted(runners_up, key=lambda entry: entry[0]):
        best = event.playing[0]
        is_as_new = best.told_at - each.told_at < LATER
        if not heard[each.source] and heard[best.source] > 1 and is_as_new and not best.mark:
            heard.update({each.source: 1, best.source: -1})
            event.playing = [each]


def _present(event: Event, desk: Desk, event_of: Mapping[Candidate, Event]) -> None:
    """Ranks the telling that plays as high as the best of its event, and ties follow-ups to their story."""
    best = event.playing[-1]
    best.versions = tuple(each for each in event.tellings if each not in event.playing)
    best.preferred = any(each.preferred for each in event.tellings)
    best.worth = max(each.worth for each in event.tellings) * _tells_news(best.story)
    best.reach = sum(desk.carriers(event.tellings, POSSIBLE).values()) - 1
    if not (best.mark or best.versions) and (before := desk.leans_on(best)):
        best.follows = next(iter(event_of[before].playing), None)
    for each in sorted(best.versions, key=lambda each: desk.event_chance(best, each)):
        chance = desk.event_chance(best, each)
        if each.refusal or _is_outdated(each, event, desk):
            continue
        # Three tellings may hide a big event that would go untold, which is worse than a repeat.
        if event.tellings[2:] and chance * _tells_news(best.story) < RELIABLE < _tells_news(each.story):
            each.addition = each.story
        elif chance < SURE and best.told_at - each.told_at < LATER:
            each.addition = _addition(each, best, desk)
        if each.addition:
            each.follows = best
            break


def _count_doubts_once(events: Sequence[Event], desk: Desk) -> None:
    """If two events may be one, only the greater counts as carried twice. The other may be a repeat."""
    events = sorted(events, key=lambda event: event.playing[-1].rank, reverse=True)
    chances = np.tril(desk.sameness([event.tellings for event in events]), -1).max(axis=1, initial=0)
    for event, chance in zip(events, chances, strict=True):
        if chance >= POSSIBLE and not has_several_sources(event.tellings):
            event.playing[-1].reach = 0


def _addition(telling: Candidate, first: Candidate, desk: Desk) -> Story | None:
    """Its first run of sentences that add to `first`. None across languages, where all words look new."""
    story, known = telling.story, desk.wording(first)

    def adds(sentence: Span) -> bool:
        said = desk.said(telling, sentence)
        return len(said.stems) >= FEWEST_TERMS and novelty(said, known.stems) >= NEW

    ends = [stop.at for stop in story.stops if stop.certainty > 0.5]
    sentences = [Span(*edges) for edges in pairwise([story.start, *ends]) if edges[0] >= story.gist.end]
    run = list(takewhile(adds, dropwhile(lambda each: not adds(each), sentences)))
    stops = tuple(Stop(each.end) for each in run if TOO_SHORT <= each.end - run[0].start <= LONGEST_ADDITION)
    if stops and desk.wording(telling).language == known.language:
        return replace(story, start=run[0].start, stops=stops)
    return None
