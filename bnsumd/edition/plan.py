"""Decides what an edition plays. Values in, values out: no files and no clock."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from bnsumd.analysis import Story
from bnsumd.clips.layout import lay_out
from bnsumd.edition.announcements import Announcer, Narration, narrate
from bnsumd.edition.candidates import Candidate, mentioned, reworded
from bnsumd.edition.rolling import Bulletin, Retold, supersede
from bnsumd.edition.screening import keep_to_top, screen
from bnsumd.edition.shares import Shares, share_out
from bnsumd.edition.values import (
    PADDING,
    Chapter,
    Chime,
    Excerpt,
    Item,
    LeftOut,
    Past,
    Plan,
    SourcePolicy,
    WaitingRecording,
    Wishes,
)
from bnsumd.span import Span, samples

NO_WISHES, NO_PAST = Wishes(), Past()
SPOKEN_SHARE = 0.08  # announcements take less than this share of `minutes`


def plan_edition(
    recordings: Sequence[WaitingRecording],
    minutes: float,
    now: float,
    *,
    wishes: Wishes = NO_WISHES,
    past: Past = NO_PAST,
    announcer: Announcer | None = None,
) -> Plan:
    """When sources play one after another, they keep the order in which `recordings` first names them."""
    by_source: dict[SourcePolicy, list[WaitingRecording]] = defaultdict(list)
    for recording in recordings:
        by_source[recording.source].append(recording)
    sources = [screen(own, now, past.clips, wishes) for own in by_source.values()]
    candidates = [each for bulletins in sources for each in _in_turn(bulletins)]
    order = _running_order(sources, candidates, now, wishes, past)
    budget = samples(minutes * 60) - PADDING - Chime("end").length

    def draft(reserved: int) -> Shares:
        shares = share_out(order, budget - reserved, past.clips)
        _separate(order, shares)
        shares.spare += reserved
        return shares

    def narration(shares: Shares, room: int) -> Narration:
        stories = [(each.recording, each.story) for each in shares.pieces]
        return narrate(announcer, stories, room) if announcer and stories else Narration()

    # What is announced depends on what plays, so the stories are chosen again if it does not fit beside them.
    shares, allowance = draft(0), samples(minutes * 60 * SPOKEN_SHARE) - 1
    if (needed := narration(shares, allowance).length) > shares.spare:
        shares = draft(needed)
        shares = shares if shares.pieces else draft(0)

    plan = _assemble(shares.pieces, narration(shares, min(allowance, shares.spare)))
    return replace(plan, left_out=tuple(_left_out(candidates, shares)))


def plan_notice(announcer: Announcer | None) -> Plan:
    """For when failures leave nothing to play. With no items, the recorded notice plays."""
    if not (announcer and announcer.phrases.trouble):
        return Plan()
    spoken = announcer.say(announcer.opening(), announcer.failures() or announcer.phrases.trouble)
    return Plan((*spoken, Chime("end"), *announcer.say(announcer.phrases.ending)))


def _in_turn(bulletins: Sequence[Bulletin]) -> list[Candidate]:
    """A source's newest episode plays first. A station's bulletins play as they went out."""
    is_live = bool(bulletins) and bulletins[0].stories[0].source.live
    ordered = bulletins if is_live else sorted(bulletins, key=lambda each: -each.airing.aired_at)
    return [each for bulletin in ordered for each in bulletin.stories]


def _running_order(
    sources: Sequence[Sequence[Bulletin]],
    candidates: Sequence[Candidate],
    now: float,
    wishes: Wishes,
    past: Past,
) -> list[Candidate]:
    """All that would play if there were time. `candidates` are the sources' stories, in turn."""

    def thin_out(retold: Retold) -> None:
        for bulletins in sources:
            supersede(bulletins, retold)
            keep_to_top(_in_turn(bulletins))

    worded = [each for each in candidates if each.story.text and each.refusal not in ("advert", "stale")]
    if not worded:
        thin_out(lambda earlier, later: None)
        return [each for each in candidates if not each.refusal]

    # These are imported here because their word lists are slow to load, and planning by ear needs none.
    from bnsumd.edition.desk import Desk
    from bnsumd.edition.events import find_events
    from bnsumd.edition.subjects import arrange

    # A story that was muted earlier counts only while its word is still muted.
    still = [each for each in past.stories if each.fate != "muted" or mentioned(each.story.text, wishes.mute)]
    desk = Desk(worded, still)
    thin_out(desk.retold)
    by_subject = arrange(find_events(desk, wishes.language), desk, now)
    by_ear = [each for each in candidates if not (each.refusal or each.story.text)]
    if wishes.order == "sources" or len({each.recording for each in by_subject}) < 2:
        # One bulletin alone keeps its own editor's order.
        playing = {*by_ear, *(each for each in by_subject if not each.addition)}
        return _by_source([each for each in candidates if each in playing])
    # Without words, nothing shows how big a story is. Such sources take their turns after the top subjects.
    opening = sum(bool(each.subject and each.subject.is_top) for each in by_subject)
    return [*by_subject[:opening], *by_ear, *by_subject[opening:]]


def _by_source(order: list[Candidate]) -> list[Candidate]:
    """Removes the subjects, for playing source by source.

    A follow-up can then depend only on an earlier story.
    """
    seen = set()
    for each in order:
        each.subject, each.follows = None, each.follows if each.follows in seen else None
        seen.add(each)
    return order


def _separate(order: Sequence[Candidate], shares: Shares) -> None:
    """Puts the pieces in running order, with nothing of a recording heard twice."""
    laid: dict[Candidate, list[Span]] = defaultdict(list)
    chosen = sorted(shares.pieces, key=lambda each: (each.recording.id, each.story.start))
    for _, group in groupby(chosen, lambda each: each.recording):
        owned = [(each, piece) for each in group for piece in shares.pieces[each]]
        for index, piece in lay_out([piece for _, piece in owned]).items():
            laid[owned[index][0]].append(piece)
    shares.refused |= dict.fromkeys(shares.pieces.keys() - laid.keys(), "repeat")
    shares.pieces = {each: laid[each] for each in order if each in laid}


def _left_out(candidates: Sequence[Candidate], shares: Shares) -> Iterator[LeftOut]:
    told_by = {version: each for each in candidates for version in each.versions}
    for each in candidates:
        best = told_by.get(each, each)
        if each.refusal:
            yield LeftOut(each.recording, each.waiting, each.refusal, each.cause)
        elif best not in shares.pieces:
            yield LeftOut(each.recording, each.waiting, shares.refused.get(best, "no time"))
        elif each not in shares.pieces:
            yield LeftOut(each.recording, each.waiting, "same story", best.citation)


def _also_on(telling: Candidate) -> tuple[tuple[WaitingRecording, Story], ...]:
    others = {each.source.name: each for each in telling.versions if each.source != telling.source}
    return tuple((each.recording, each.story) for _, each in sorted(others.items()))


def _assemble(pieces: Mapping[Candidate, Sequence[Span]], narration: Narration) -> Plan:
    items: list[Item] = []
    chapters: list[Chapter] = []
    section = None
    for index, (each, own) in enumerate(pieces.items()):
        last = chapters[-1] if chapters else None
        before: list[Item] = [] if last else [*narration.opening]
        before.append(Chime("story" if each.section == section else "section"))
        section = each.section
        before += [narration.origins[index]] if index in narration.origins else []
        told = [*before, *(Excerpt(each.recording, piece) for piece in own)]
        if index == len(pieces) - 1:
            told += [Chime("end"), *narration.ending]
        start = last.span.end if last else 0
        heard_at, end = (start + sum(item.length for item in some) for some in (before, told))
        clip = Span(own[0].start, own[-1].end)
        story = reworded(replace(each.addition, title=""), each.recording) if each.addition else each.story
        chapters.append(
            Chapter(each.recording, story, clip, Span(start, end), heard_at, each.subject, _also_on(each))
        )
        items += told
    return Plan(tuple(items), tuple(chapters))
