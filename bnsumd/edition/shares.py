"""How much of each story plays: to its depth at most, with the time shared by weighted fair queueing.

Every source is heard first, and then the stories that are preferred or that several sources carry. After
those, the source that has had the least time for its weight takes the next step: another story, at its
shortest worthwhile length, or, once it has no more that fit, another second for those that it has. A source
that wants no more stops asking, which passes its share on to the others.
"""

import heapq
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from bnsumd.analysis import Story
from bnsumd.clips.budget import share_time, shortest
from bnsumd.clips.layout import GAP
from bnsumd.edition.candidates import Candidate
from bnsumd.edition.depth import at_depth, in_full
from bnsumd.edition.values import Aired, Chime, Reason, SourcePolicy
from bnsumd.span import RATE, Span

# With words, a clip plays until the finder gives its news one of these chances of having been told.
# In real programmes, the gist has played by then in 87% and in 98% of leads.
TOLD, SURELY_TOLD = 0.8, 0.98
BIG = 0.3  # the reach from which a story must be surely told
HEARINGS = 0.5  # at most this share of the time goes to giving every source one story first


@dataclass(slots=True)
class Shares:
    spare: int  # samples
    heard: dict[int, list[Span]]  # by recording: what was published, or has a place
    pieces: dict[Candidate, list[Span]] = field(default_factory=dict)  # several only for a story in full
    refused: dict[Candidate, Reason] = field(default_factory=dict)  # for another reason than time
    sections: set[object] = field(default_factory=set)  # the sections whose opening chime is already counted


class _Account:
    """What one source has been granted, and what it still asks for. Follow-ups count with their story."""

    def __init__(self, source: SourcePolicy, queue: Sequence[Candidate], shares: Shares) -> None:
        self.source, self.queue, self.shares = source, deque(queue), shares
        self.is_playing = any(each.source == source for each in shares.pieces)
        self.leads: dict[Candidate, Story] = {}  # admitted, and still to be given their lengths
        self.granted = 0  # samples that those leads have been given
        self.wanted = 0  # samples that they would need to reach their depth
        self.spent = 0  # samples used in all, with gaps and chimes

    def price(self, brief: bool = False) -> int:
        if not self.queue:
            return min(RATE, self.wanted - self.granted)
        chime = Chime("story" if self.queue[0].section in self.shares.sections else "section")
        return chime.length + _length(_least(self.queue[0], brief))

    def turn(self) -> tuple[bool, bool, float, float]:
        """A sort key: the lowest account goes next. A first story is priced by its lead, not its report."""
        if self.queue:
            (preferred, reach), is_extra = self.queue[0].standing, bool(self.queue[0].addition)
        else:  # with subjects, retellings are gone, so another story is worth more than longer leads
            preferred, reach, is_extra = False, 0, any(each.subject for each in self.leads)
        share = (self.spent + self.price(not self.is_playing)) / self.source.weight
        return is_extra, not preferred, -reach, share

    def advance(self) -> bool:
        """Deals with its next story, or else lengthens those that it has. Says whether it asks for more."""
        if not self.queue:
            return self._step() and self.price() > 0
        candidate = self.queue[0]
        if candidate.follows and candidate.follows not in self.shares.pieces:
            self.queue.popleft()
        # Repeats are judged only now, so that a story is refused only if its copy is really going to play.
        elif reason := candidate.vet(self.shares.heard):
            self.shares.refused[self.queue.popleft()] = reason
        elif not self._step():
            if self.is_playing and not (candidate.mark or any(candidate.standing)):
                # A lesser story must not get in ahead of a greater one just by being short.
                self.queue.clear()
            elif not self._step(brief=True):  # its lead is better than nothing
                self.queue.popleft()
        return self.price() > 0

    def _step(self, brief: bool = False) -> bool:
        """Pays for the next story, or else for another second. Says whether there was time."""
        shares = self.shares
        if (price := self.price(brief)) > shares.spare:
            return False
        self.spent += price
        shares.spare -= price
        if not self.queue:
            self.granted += price
            return True
        candidate, self.is_playing = self.queue.popleft(), True
        shares.pieces[candidate] = least = _least(candidate, brief)
        shares.sections.add(candidate.section)
        shares.heard.setdefault(candidate.recording.id, []).append(candidate.story.lead)
        if not _is_in_full(candidate, brief):
            self.leads[candidate] = lead = _lead(candidate, brief)
            self.granted += least[0].length
            self.wanted += lead.lead.length
        return True


def share_out(candidates: Sequence[Candidate], budget: int, aired: Aired) -> Shares:
    """Chooses pieces that last at most `budget` samples with their gaps and chimes. Kept stories go first."""
    shares = Shares(budget, {recording: list(clips) for recording, clips in aired.items()})
    for is_kept in (True, False):
        queues = _queues([each for each in candidates if bool(each.mark) == is_kept])
        accounts = [_Account(source, queue, shares) for source, queue in queues.items()]
        _grant(accounts, shares)
        # Clips end at sentences, so each source leaves a remainder, which the next may be able to use.
        for account in sorted(accounts, key=lambda account: -account.source.weight):
            if leads := list(account.leads.values()):
                shares.spare += account.granted
                clips = share_time(leads, shares.spare, range(len(leads), 0, -1))
                for candidate, clip in zip(account.leads, clips, strict=True):
                    if clip is None:
                        del shares.pieces[candidate]
                    else:
                        shares.pieces[candidate] = [clip]
                        shares.spare -= clip.length
    _fill(candidates, shares)
    return shares


def _queues(candidates: Sequence[Candidate]) -> dict[SourcePolicy, list[Candidate]]:
    """Each source's queue, the best story first.

    A follow-up waits behind its story, in that story's queue.
    """
    queues, waiting = defaultdict(list), set(candidates)
    behind: dict[Candidate | None, list[Candidate]] = defaultdict(list)
    owners: dict[Candidate | None, SourcePolicy] = {}

    def admit(each: Candidate) -> None:
        owners[each] = owners.get(each.follows, each.source)
        queues[owners[each]].append(each)
        waiting.remove(each)
        for follower in behind.pop(each, ()):
            admit(follower)

    for each in sorted(candidates, key=lambda each: each.rank, reverse=True):
        if each.follows in waiting:
            behind[each.follows].append(each)
        else:
            admit(each)
    return queues


def _grant(accounts: Sequence[_Account], shares: Shares) -> None:
    reserved = (1 - HEARINGS) * shares.spare
    for account in sorted(accounts, key=_Account.turn):
        while account.queue and not account.is_playing and shares.spare - account.price() >= reserved:
            account.advance()
    turns = sorted((account.turn(), index) for index, account in enumerate(accounts))
    while turns:
        index = heapq.heappop(turns)[1]
        if accounts[index].advance():
            heapq.heappush(turns, (accounts[index].turn(), index))


def _fill(candidates: Sequence[Candidate], shares: Shares) -> None:
    """With the time that the leads leave, the top stories get their reports."""
    wanting = [each for each in candidates if each.source.depth == "fill" and each in shares.pieces]
    for each in sorted(wanting, key=lambda each: (each.rank, each.source.weight), reverse=True):
        if not each.addition:
            whole = in_full(each.story, each.recording.analysis, each.recording.repeats)
            if (price := _length(whole) - _length(shares.pieces[each])) <= shares.spare:
                shares.pieces[each] = whole
                shares.spare -= price


def _is_in_full(candidate: Candidate, brief: bool) -> bool:
    return candidate.source.depth == "full" and not (brief or candidate.addition)


def _lead(candidate: Candidate, brief: bool) -> Story:
    """The lead, with only the stops at which a clip may end. With words, none is cut down to a teaser."""
    story, depth = candidate.story, candidate.source.depth
    told = SURELY_TOLD if candidate.reach >= BIG and depth != "headline" else TOLD
    return candidate.addition or at_depth(
        story, candidate.recording.analysis, depth, told if story.text and not brief else 0
    )


def _least(candidate: Candidate, brief: bool) -> list[Span]:
    if _is_in_full(candidate, brief):
        return in_full(candidate.story, candidate.recording.analysis, candidate.recording.repeats)
    return [shortest(_lead(candidate, brief))]


def _length(pieces: Sequence[Span]) -> int:
    return sum(piece.length + GAP for piece in pieces)
