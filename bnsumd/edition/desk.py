"""The desk holds the waiting and past leads that have words, and tells planning how they are linked."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bnsumd.clips.budget import shortest
from bnsumd.diarization.features import Floats
from bnsumd.edition.candidates import HOUR, Candidate
from bnsumd.repeats.links import FEWEST_TERMS, Lead, kinship, link
from bnsumd.repeats.wording import Wording, wording
from bnsumd.span import Span
from bnsumd.store.fates import PastStory

ON_ONE_SUBJECT = 0.5  # the least chance at which two leads count as being on one subject
# The same for two leads in a row; it is lower, as the second need not name the subject again.
NEIGHBOURS = 0.3


class Desk:
    def __init__(self, waiting: Sequence[Candidate], past: Sequence[PastStory]) -> None:
        """`waiting` has each recording's stories together, in their order."""
        self.waiting, self._past = waiting, past
        self._rows = {each: row for row, each in enumerate(waiting)}
        self._leads = [
            Lead(each.story.text, each.story.meaning, each.told_at / HOUR, each.source.name)
            for each in waiting
        ] + [Lead(each.story.text, each.story.meaning, each.aired_at / HOUR, each.source) for each in past]
        self.links = link(self._leads)
        self._before = {b: a for a, b in pairwise(waiting) if a.recording is b.recording}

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
        """How near each group's subject is to each other group's, from 0 to 1."""
        return kinship(self.links, list(map(self._rows_of, groups)))

    def leans_on(self, telling: Candidate) -> Candidate | None:
        """The story just before it, if that is on the same subject. The lead may make no sense without it."""
        before = self._before.get(telling)
        return before if before and self.subject_chance(before, telling) >= NEIGHBOURS else None

    def past_like(self, tellings: Sequence[Candidate], least: float) -> dict[PastStory, float]:
        """The past stories that have at least this chance of telling the same event."""
        chances = self.links.event[self._rows_of(tellings), len(self.waiting) :].mean(axis=0)
        return {self._past[n]: float(chances[n]) for n in np.flatnonzero(chances >= least).tolist()}

    def carriers(self, tellings: Sequence[Candidate], least: float) -> dict[str, float]:
        """By source, the chance that it has carried the event, now or before."""
        chances = self.links.event[self._rows_of(tellings)].mean(axis=0)
        rows = sorted(np.flatnonzero(chances >= least), key=lambda row: chances[row])
        doubtful = {self._leads[row].source: float(chances[row]) for row in rows}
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
