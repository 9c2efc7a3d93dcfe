"""The desk holds the waiting and past leads that have words, and tells planning how they are linked."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bnsumd.clips.budget import shortest
from bnsumd.diarization.features import Floats
from bnsumd.edition.candidates import HOUR, Candidate
from bnsumd.repeats.links import FEWEST_TERMS, Lead, between, link
from bnsumd.repeats.wording import Wording, wording
from bnsumd.span import Span
from bnsumd.store.fates import CHOSEN, PastStory

ON_ONE_SUBJECT = 0.5  # the least chance at which two leads count as being on one subject
NEIGHBOURS = 0.8  # the same for a lead to be tied to the one before it


class Desk:
    def __init__(self, waiting: Sequence[Candidate], past: Sequence[PastStory]) -> None:
        """`waiting` has each recording's stories together, in their order."""
        self.waiting, self._past = waiting, past
        self._rows = {each: row for row, each in enumerate(waiting)}
        self._before = {b: a for a, b in pairwise(waiting) if a.recording is b.recording}
        leads = [
            Lead.of(each.story, each.told_at / HOUR, each.source.name, each in self._before)
            for each in waiting
        ] + [Lead.of(each.story, each.aired_at / HOUR, each.source) for each in past]
        self.links = link(leads)
        self._sources = np.array([each.source for each in leads])
        self._is_unheard = np.array([True] * len(waiting) + [each.fate != CHOSEN for each in past])

    def wording(self, telling: Candidate) -> Wording:
        return self.links.wordings[self._rows[telling]]

    def said(self, telling: Candidate, span: Span) -> Wording:
        return wording(telling.recording.transcript.text(span), self.wording(telling).language)

    def gist(self, telling: Candidate) -> Wording:
        """Its lead until the news is told, or all of it where the words have no times."""
        said = self.said(telling, shortest(telling.story))
        return said if said.stems else self.wording(telling)

    def gravity(self, tellings: Sequence[Candidate]) -> float:
        return float(self.links.gravity[self._rows_of(tellings)].mean())

    def event_chance(self, one: Candidate, other: Candidate) -> float:
        return float(self.links.event[self._rows[one], self._rows[other]])

    def subject_chance(self, one: Candidate, other: Candidate) -> float:
        return float(self.links.subject[self._rows[one], self._rows[other]])

    def kinship(self, groups: Sequence[Sequence[Candidate]]) -> Floats:
        """For each two groups, the mean chance that their leads are on one subject."""
        return between(self.links.subject, list(map(self._rows_of, groups)))

    def sameness(self, groups: Sequence[Sequence[Candidate]]) -> Floats:
        """For each two groups, the mean chance that their leads tell one event."""
        return between(self.links.event, list(map(self._rows_of, groups)))

    def shared(self, tellings: Sequence[Candidate]) -> float:
        """The chance that a subject is waiting in two sources, by its strongest link between any."""
        rows, count = self._rows_of(tellings), len(self.waiting)
        is_across = self._sources[rows, None] != self._sources[:count]
        return float((self.links.subject[rows, :count] * is_across).max())

    def leans_on(self, telling: Candidate) -> Candidate | None:
        """The story just before it, if that is on the same subject. The lead may make no sense without it.

        A doubtful start needs less evidence, since it may be the middle of that story.
        """
        before, least = self._before.get(telling), NEIGHBOURS * telling.story.confidence**2
        return before if before and self.subject_chance(before, telling) >= least else None

    def past_like(self, tellings: Sequence[Candidate], least: float) -> dict[PastStory, float]:
        """The past stories that have at least this chance of telling the same event."""
        chances = self.links.event[self._rows_of(tellings), len(self.waiting) :].mean(axis=0)
        return {self._past[n]: float(chances[n]) for n in np.flatnonzero(chances >= least).tolist()}

    def carriers(self, tellings: Sequence[Candidate], least: float) -> dict[str, float]:
        """By source, the chance that it has carried the event, in a story that has not played."""
        chances = self.links.event[self._rows_of(tellings)].mean(axis=0) * self._is_unheard
        rows = sorted(np.flatnonzero(chances >= least), key=lambda row: chances[row])
        doubtful = {str(self._sources[row]): float(chances[row]) for row in rows}
        return doubtful | {each.source.name: 1 for each in tellings}

    def retold(self, earlier: Sequence[Candidate], later: Sequence[Candidate]) -> float | None:
        """The share of the `earlier` stories whose subjects the `later` ones have. None if it cannot tell."""
        old, new = (
            [each for each in some if each in self._rows and len(self.wording(each).stems) >= FEWEST_TERMS]
            for some in (earlier, later)
        )
        if 2 * len(old) <= len(earlier) or 2 * len(new) <= len(later):
            return None
        chances = self.links.subject[np.ix_(self._rows_of(old), self._rows_of(new))]
        return float((chances.max(axis=1) >= ON_ONE_SUBJECT).mean())

    def _rows_of(self, tellings: Sequence[Candidate]) -> list[int]:
        return [self._rows[each] for each in tellings]
