"""Each event once, in its best telling. A lead that is only probably a retelling plays what it adds."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise, takewhile

from bnsumd.analysis import Stop, Story
from bnsumd.clips.budget import TOO_SHORT, shortest
from bnsumd.edition.candidates import HOUR, Candidate, cite
from bnsumd.edition.desk import Desk
from bnsumd.edition.values import Reason
from bnsumd.repeats.adverts import ANOTHER_DAY
from bnsumd.repeats.links import FEWEST_TERMS, grouped
from bnsumd.repeats.wording import has_new_figure, novelty, wording
from bnsumd.span import Span, samples
from bnsumd.store.fates import CHOSEN, PastStory

# Chances that two leads tell one event. A lost story is worse than a repeat, and a big story worst of all.
POSSIBLE, PROBABLE, SURE = 0.15, 0.3, 0.8
NEW = 0.7  # a sentence adds something if this share of its words, by weight, is new
UNTOLD = 0.65  # a lead does not tell a gist if it lacks this share of the gist's words
REREAD = 1 / 3  # a gist with a smaller share of new words is the earlier one read again
LATER = 6 * HOUR  # after this, a telling may hold news that an earlier one could not
LONGEST_ADDITION = samples(20)
OPENING = 10  # the number of stems within which a lead that stands alone says what it is about
BRISK = 15  # seconds: a lead that takes longer to tell its news is the worse for it
UNWANTED: tuple[Reason, ...] = ("dropped", "muted")


@dataclass(slots=True, eq=False)
class Event:
    tellings: list[Candidate]  # oldest first, whether or not they may play
    playing: list[Candidate] = field(default_factory=list)  # several only if the owner keeps several


def find_events(desk: Desk, language: str) -> list[Event]:
    """Every telling that is not to play gets a refusal, or becomes a version of one that is."""
    count = len(desk.waiting)
    events = [
        Event(tellings)
        for rows in grouped(desk.links.event[:count, :count], PROBABLE)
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
    for each in reversed(desk.waiting):  # a preferred follow-up brings its story along
        if each.preferred and each.follows:
            each.follows.preferred = True
    return events


def _stages(tellings: Sequence[Candidate], desk: Desk) -> list[list[Candidate]]:
    """Splits similar tellings into separate events, where a later one is a follow-up and no retelling."""

    def leaves_untold(later: Candidate, earlier: Candidate) -> bool:
        known = desk.wording(later)
        return (
            later.told_at - earlier.told_at >= LATER
            and desk.event_chance(earlier, later) < SURE
            and desk.wording(earlier).language == known.language
            and novelty(desk.gist(earlier), known.stems) >= UNTOLD
        )

    stages, sequels = [[tellings[0]]], []
    for each in tellings[1:]:
        # No editor tells one event twice in a row.
        if (before := desk.leans_on(each)) and before in tellings and desk.event_chance(before, each) < SURE:
            sequels.append([each])
        elif all(leaves_untold(each, earlier) for earlier in stages[-1]):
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
    is_big = opens or len({each.source for each in event.tellings}) > 1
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
    newest = allowed[-1]
    agreed = Counter(stem for each in event.tellings for stem in desk.wording(each).stems)

    def is_outdated(telling: Candidate) -> bool:
        """A much newer telling outdates it if that has a new figure, or may well tell the next event."""
        return newest.told_at - telling.told_at >= LATER and (
            desk.event_chance(telling, newest) < SURE
            or has_new_figure(desk.gist(newest), desk.wording(telling).stems)
        )

    def merit(telling: Candidate) -> float:
        """A lead is better the more it has of the words that the tellings share, above all in its opening."""
        story, stems = telling.story, desk.wording(telling).stems
        shared = [weight * (agreed[stem] / len(event.tellings)) ** 2 for stem, weight in stems.items()]
        merit = (1 + sum(shared[:OPENING]) + sum(shared)) * (story.confidence + 0.1)
        merit *= math.pow(telling.source.weight / max(shortest(story).seconds, BRISK), 0.25)
        if telling.source.depth in ("fill", "full"):
            merit *= math.pow(Span(story.start, story.end).seconds, 0.25)
        return merit / (1.5 if desk.leans_on(telling) else 1)

    def quality(each: Candidate) -> tuple[bool, bool, float, float]:
        return not is_outdated(each), desk.wording(each).language == language, merit(each), each.told_at

    return sorted(allowed, key=quality, reverse=True)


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
    best.worth = max(each.worth for each in event.tellings)
    best.reach = sum(desk.carriers(event.tellings, POSSIBLE).values()) - 1
    if not (best.mark or best.versions) and (before := desk.leans_on(best)):
        best.follows = next(iter(event_of[before].playing), None)
    for each in sorted(best.versions, key=lambda each: desk.event_chance(best, each)):
        is_current = not each.refusal and best.told_at - each.told_at < LATER
        if is_current and desk.event_chance(best, each) < SURE and (addition := _addition(each, best, desk)):
            each.follows, each.addition = best, addition
            break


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
