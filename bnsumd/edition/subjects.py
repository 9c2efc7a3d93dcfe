"""Gathers events into subjects, and puts them in an editor's order: the biggest first, light items last."""

import math
from collections import defaultdict
from collections.abc import Sequence

from bnsumd.edition.candidates import DAY, HOUR, Candidate, mentioned
from bnsumd.edition.desk import ON_ONE_SUBJECT, Desk
from bnsumd.edition.events import LATER, SURE, Event, has_several_sources
from bnsumd.edition.values import SourcePolicy, Subject, WaitingRecording
from bnsumd.repeats.links import grouped
from bnsumd.span import Span

SHARED = 0.2  # with this chance that several sources carry it, a subject may take a free place at the top
SUBJECT, RELATED = 0.4, 0.15  # the least kinship within a subject, and of subjects that play side by side
TOP = 5  # the most subjects that count as top news
LAST_EDITION = DAY + 12 * HOUR  # what is older would have been in an earlier daily edition
CARRIED = 0.5  # a source adds this to a subject's size by carrying it, and 1 more by opening with it
LONG_STORY = 120  # seconds at which a story's length adds half of the most that it can
GRAVITY = 1.5  # the weight of gravity, which is how early editors tend to put such news
HIGH = 0.6  # a story with this worth ran near the top of a recent bulletin
LIGHT = -0.05  # with less gravity than this, a subject is a light item

Events = Sequence[Event]


def arrange(events: Events, desk: Desk, now: float) -> list[Candidate]:
    """The tellings that are to play, in running order, each with its subject."""
    groups = grouped(desk.kinship([event.tellings for event in events]), SUBJECT)
    subjects: list[Events] = [[events[index] for index in group] for group in groups]
    for own in subjects:
        _catch_up(own, desk, now)
    followers = defaultdict(list)
    for each in sorted(_tellings(events), key=lambda each: not each.addition):
        while each.follows and each.follows.refusal:  # later news has taken the place of its story
            each.follows = each.follows.follows
        if not each.refusal:
            followers[each.follows].append(each)
    order: list[Candidate] = []

    def place(telling: Candidate, subject: Subject) -> None:
        telling.subject = subject
        telling.worth *= math.exp(GRAVITY * desk.gravity([telling]))
        order.append(telling)
        for follower in followers[telling]:
            place(follower, subject)

    for rank, own in enumerate(_ranked([own for own in subjects if _openers(own)], desk)):
        tellings, playing = _tellings(own), _in_order(own, desk)
        # A subject that several sources carry is big news, even if each tells another event.
        top = max(playing, key=lambda each: each.rank)
        top.reach = max(top.reach, (len({each.source for each in tellings}) - 1) / 2)
        subject = Subject(rank, _name(playing[0], tellings, desk), rank < TOP and _is_big(tellings))
        for each in playing:
            place(each, subject)
    return order


def _ranked(subjects: Sequence[Events], desk: Desk) -> list[Events]:
    """First what several sources carry or may carry, and light items last. Related ones stay together."""
    subjects = sorted(subjects, key=lambda own: _size(_tellings(own), desk), reverse=True)
    top = [own for own in subjects if _is_big(_tellings(own))]
    top = [*top, *(own for own in subjects if own not in top and desk.shared(_tellings(own)) >= SHARED)][:TOP]
    turns: dict[WaitingRecording, int] = {}

    def place(own: Events) -> tuple[float, ...]:
        """Lesser news keeps its own editor's order, in which one item often leads into the next."""
        tellings, first = _tellings(own), _openers(own)[0]
        if not _is_big(tellings) and (gravity := desk.gravity(tellings)) < LIGHT:
            return 2, -gravity
        if _is_big(tellings) or any(each.worth * each.source.weight >= HIGH for each in tellings):
            return (0,)
        return 1, turns.setdefault(first.recording, len(turns)), first.story.start

    rest = sorted((own for own in subjects if own not in top), key=place)
    related = grouped(desk.kinship(list(map(_tellings, rest))), RELATED) if rest else []
    return top + [rest[index] for group in related for index in group]


def _tellings(events: Events) -> list[Candidate]:
    return [each for event in events for each in event.tellings]


def _openers(events: Events) -> list[Candidate]:
    """The tellings that play, less the follow-ups, which are placed with their stories."""
    return [each for event in events for each in event.playing if not each.follows]


def _is_big(tellings: Sequence[Candidate]) -> bool:
    return has_several_sources(tellings) or any(each.preferred for each in tellings)


def _size(tellings: Sequence[Candidate], desk: Desk) -> tuple[bool, float]:
    """Each source that carries it counts by its weight, and by how high and how long it ran it."""
    by_source: dict[SourcePolicy, list[Candidate]] = defaultdict(list)
    for each in tellings:
        by_source[each.source].append(each)
    size = 0.0
    for source, own in by_source.items():
        seconds = sum(Span(each.story.start, each.story.end).seconds for each in own)
        height, length = max(each.worth for each in own), seconds / (seconds + LONG_STORY)
        size += math.sqrt(source.weight) * (CARRIED + height + length / 2)
    is_preferred = any(each.preferred for each in tellings)
    return is_preferred, size * math.exp(GRAVITY * desk.gravity(tellings))


def _catch_up(events: Events, desk: Desk, now: float) -> None:
    """Where a source has days of stories waiting on a subject, only its latest state plays."""
    behind = {each.source for each in _tellings(events) if each.recording.age(now) > LAST_EDITION}
    playing = [each for event in events for each in event.playing]
    for event in events:
        newest = event.tellings[-1]
        is_behind = newest.source in behind and not any(each.mark for each in event.playing)
        later = [each for each in playing if is_behind and _carries_on(each, newest, desk, SURE)]
        if later:
            event.playing = []
            for each in event.tellings:
                each.refuse("overtaken", max(later, key=lambda each: each.told_at).citation)


def _in_order(events: Events, desk: Desk) -> list[Candidate]:
    """The biggest first, but a later development never comes before the news that it develops."""
    waiting = sorted(_openers(events), key=lambda each: each.rank, reverse=True)
    order: list[Candidate] = []
    while waiting:
        first = waiting[0]
        while earlier := next((each for each in waiting if _carries_on(first, each, desk)), None):
            first = earlier
        order.append(first)
        waiting.remove(first)
    return order


def _carries_on(later: Candidate, earlier: Candidate, desk: Desk, least: float = ON_ONE_SUBJECT) -> bool:
    return later.told_at - earlier.told_at >= LATER and desk.subject_chance(earlier, later) >= least


def _name(opener: Candidate, tellings: Sequence[Candidate], desk: Desk) -> str:
    """A subject's name: one or two names from its first story that most of its leads have too."""
    wordings = list(map(desk.wording, tellings))
    shared = {stem: sum(stem in each.stems for each in wordings) for stem in desk.wording(opener).names}
    names = [
        min((each.names[stem] for each in wordings if stem in each.names), key=len)
        for stem in sorted(shared, key=shared.__getitem__, reverse=True)
        if shared[stem] > max(1, len(tellings) / 2)
    ]
    return ", ".join([name for name in names if not mentioned(opener.source.name, [name])][:2])
