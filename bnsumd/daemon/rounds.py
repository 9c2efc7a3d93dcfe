"""Decides when each digest is to have a round, and sees it through."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

from bnsumd import log
from bnsumd.config import Config, Digest, Source
from bnsumd.config.schedule import Appointment, Stage
from bnsumd.daemon.context import Context, tidy
from bnsumd.daemon.inputs import Inputs
from bnsumd.daemon.worker import DiskFull, JobFailed, JobHung, Worker
from bnsumd.edition.publish import Draft, commit, commit_again, commit_full, refresh
from bnsumd.edition.values import Problem
from bnsumd.store import (
    backup,
    clock,
    digests,
    editions,
    recordings,
    requests,
    retention,
    sources,
    timetable,
)
from bnsumd.store.database import Database
from bnsumd.store.fates import CHOSEN
from bnsumd.store.requests import Again, Receipt, Request

LEAST_GATHER_SECONDS = 45
LATE_GATHER_SECONDS = 1800  # with no time to be ready by, completeness counts for more
LATE_WORDS_SECONDS = 120
ONCE_GATHER_SECONDS = 6 * 3600
ONCE_WORDS_SECONDS = 600
GATHERING_KEEPS_SECONDS = 900  # tries at a round that is held up do not poll each time
RENDER_TRIES = 3
WILD_JUMP_SECONDS = 2 * 86_400  # no round is held on such a clock until it is believed
NO_STORY_FITS = "no story fits in so short an edition, so they all wait; raise minutes under [digest]"
NOT_MADE = "the edition could not be made; the daemon's log says why"
JOBS = "bnsumd.daemon.edition_job"


@dataclass(frozen=True, slots=True)
class Call:
    """Where one digest stands: whether it wants a round, and why."""

    digest_id: int
    digest: Digest
    appointment: Appointment
    is_due: bool
    request: int | None
    is_owed: bool

    @property
    def is_wanted(self) -> bool:
        return self.is_due or self.request is not None or self.is_owed


class Publisher:
    """Digests that are due together share one gathering and one worker."""

    def __init__(self, context: Context, inputs: Inputs) -> None:
        self._context = context
        self._inputs = inputs
        self._gathered_until = 0.0
        self._given_up_on: dict[int, Config] = {}  # by digest: no edition could be made with it
        # By digest, the recordings that look too old only by a clock that may be wrong.
        self.deferred: dict[int, set[int]] = {}
        self._unlisted: dict[int, tuple[Receipt, int | None]] = {}  # committed, but not in the feed yet
        self.last_request = 0  # the configuration is up to date for the requests up to this one
        self._stages: dict[int, Stage] = {}
        self.worker = Worker(niceness=5, patience=120)

    def next_begin(self) -> float:
        return min((call.appointment.begin for call in self._calls()), default=time.time() + 3600)

    def stage(self, digest_id: int) -> Stage:
        """How far the digest's round is, counting one that is about to start. Any thread may ask."""
        stage = self._stages.get(digest_id)
        return stage or ("gathering" if any(call.is_owed for call in self._wanted(digest_id)) else None)

    def step(self) -> bool:
        for digest_id in list(self._unlisted):
            self._list(digest_id)
        try:
            # What is wanted by a time comes first.
            if worked := self._hold_rounds() or self._cut_asked() or self._render_one_in_full():
                tidy(self._context)
            return worked
        finally:
            self._stages = {}
            self.worker.rest()

    def once(self, only: Digest | None = None) -> dict[str, Receipt]:
        """A round for each digest, or for one. Gives the receipts by name."""
        with self._context.home.open() as db:
            self.last_request = max((each.id for each in requests.waiting(db)), default=0)
        self._inputs.gather(ONCE_GATHER_SECONDS, ONCE_WORDS_SECONDS)
        calls = [replace(call, is_due=False) for call in self._calls() if only in (None, call.digest)]
        try:
            receipts = self._hold_each(calls)
            while self._render_one_in_full():
                pass
        finally:
            self.worker.rest()
        tidy(self._context)
        return receipts

    def cut_again(self, request: Request) -> None:
        """Uses only the recordings that are here already, since someone is waiting for the result."""
        context = self._context
        with context.home.open() as db:
            retention.make_room(context.config, context.home, db)
            draft = Draft(None, ())
            if digest := self._configured(db).get(request.digest_id):
                configured = {**context.resting, **context.sources}
                followed = {
                    id: each for id, each in configured.items() if digest.follows(each) and not each.paused
                }
                failure = Draft(None, [Problem("bnsumd", NOT_MADE)])
                draft = self._attempt(request.digest_id, digest, followed, request.again) or failure
            commit_again(context.home, db, request.digest_id, draft, request.id)
            refresh(context.config, context.home, db, request.digest_id)

    def _configured(self, db: Database) -> dict[int, Digest]:
        known = digests.recognise(db, self._context.config)
        return {record.id: digest for digest, record in known.items() if record.active}

    def _requests(self, db: Database) -> list[Request]:
        return [each for each in requests.waiting(db) if each.id <= self.last_request]

    def _calls(self, only: int | None = None) -> list[Call]:
        calls, now = [], time.time()
        with self._context.home.open() as db:
            asked = {each.digest_id: each.id for each in self._requests(db) if not each.again}
            for id, digest in self._configured(db).items():
                if only in (None, id):
                    at = timetable.appointment(db, id, digest, now)
                    calls.append(
                        Call(id, digest, at, at.begin <= now, asked.get(id), self._is_owed(db, id, digest))
                    )
        return calls

    def _wanted(self, only: int | None = None) -> list[Call]:
        if self._context.clock.doubt >= WILD_JUMP_SECONDS:
            return []
        return [call for call in self._calls(only) if call.is_wanted]

    def _hold_rounds(self) -> bool:
        if not (wanted := self._wanted()):
            return False
        self._stages = {call.digest_id: "gathering" for call in wanted}
        if time.monotonic() > self._gathered_until:
            self._gather(wanted)
            self._gathered_until = time.monotonic() + GATHERING_KEEPS_SECONDS
        # Asked again, as the clock may have been set meanwhile. A digest that has only now become due waits
        # for a gathering of its own, or it would miss what came in since this one began.
        self._hold_each([call for call in self._wanted() if call.digest_id in self._stages])
        self._gathered_until = 0
        return True

    def _gather(self, wanted: Sequence[Call]) -> None:
        """Fetches and analyses the latest news, for no longer than every digest's next edition allows."""
        now = time.time()
        if slots := [call.appointment.slot for call in wanted if call.is_due and call.appointment.slot > now]:
            self._gather_by(min(slots))
            return
        is_only_asked = all(call.request and not call.is_due for call in wanted)
        busy = {call.digest_id for call in wanted if not is_only_asked}
        begins = [call.appointment.begin for call in self._calls() if call.digest_id not in busy]
        seconds = min(LATE_GATHER_SECONDS, min(begins, default=inf) - now)
        if is_only_asked:
            self._inputs.gather(seconds, LATE_WORDS_SECONDS)
        else:
            self._gather_late(max(seconds, LEAST_GATHER_SECONDS))

    def _gather_by(self, slot: float) -> None:
        """Half of the time left is for inputs, and half for rendering."""
        deadline = time.monotonic() + max((slot - time.time()) / 2, LEAST_GATHER_SECONDS)
        self._inputs.gather(deadline - time.monotonic(), (slot - time.time()) / 2)
        if self._inputs.await_network():
            self._inputs.gather(max(deadline - time.monotonic(), LEAST_GATHER_SECONDS), 0)

    def _gather_late(self, seconds: float) -> None:
        self._inputs.await_clock()
        self._inputs.gather(seconds, LATE_WORDS_SECONDS)
        if self._inputs.await_network():
            self._inputs.gather(seconds, LATE_WORDS_SECONDS)

    def _is_owed(self, db: Database, id: int, digest: Digest) -> bool:
        """Whether an edition is due at once: the first one, or one that an outage prevented."""
        # Any recovery will do: a feed that is dead for good must not keep the others waiting.
        failing = {source.name for source in sources.active_in(db, id) if source.failures}
        has_recovered = bool(digests.get(db, id).failing - failing)
        is_first = editions.latest_with_stories(db, id) is None
        may_hold = not (
            self._given_up_on.get(id) == self._context.config or digest.name in self._context.paused
        )
        is_owed = may_hold and (is_first or has_recovered)
        return is_owed and bool(recordings.with_finished_stories(db, id) - self.deferred.get(id, set()))

    def _hold_each(self, calls: Sequence[Call]) -> dict[str, Receipt]:
        """A digest for which not even a notice can be made holds up no other."""
        receipts, failures = {}, []
        with self._context.home.open() as db:
            backup.check_current(self._context.home, db)
            for call in calls:
                retention.make_room(self._context.config, self._context.home, db)
                self._stages[call.digest_id] = "rendering"
                try:
                    receipts[call.digest.name] = self._hold(db, call)
                except DiskFull:
                    raise
                except JobFailed as error:
                    failures.append(error)
                self._stages[call.digest_id] = None
        if failures:
            raise failures[0]
        return receipts

    def _hold(self, db: Database, call: Call) -> Receipt:
        """While a digest is paused, its rounds only let go of the waiting stories, so none piles up."""
        id, paused = call.digest_id, call.digest.name in self._context.paused
        slot = call.appointment.slot if call.is_due else None
        draft = Draft(None, ()) if paused and slot is None else self._draft(id, call.digest, paused=paused)
        if clock.read(db, time.time()).in_doubt:
            draft = self._without_stale(id, draft)
        if slot is None and call.request and draft.entry and not draft.entry.chapters:
            draft = replace(draft, entry=None, reported=())  # no notice: the receipt tells whoever asked
        if paused:
            draft = replace(draft, entry=None, problems=(), reported=())
        receipt = replace(commit(self._context.home, db, id, draft, slot), paused=paused)
        self._unlisted[id] = receipt, call.request
        self._list(id)
        return receipt

    def _cut_asked(self) -> bool:
        with self._context.home.open() as db:
            asked = [each for each in self._requests(db) if each.again]
        for request in asked[:1]:
            self.cut_again(request)
        return bool(asked)

    def _render_one_in_full(self) -> bool:
        """Renders only one, so that a round that falls due meanwhile comes next."""
        config, home = self._context.config, self._context.home
        with home.open() as db:
            if not (edition := next(iter(editions.due_in_full(db)), None)):
                return False
            entry, digest = None, self._configured(db).get(edition.digest_id)
            if digest and digest.in_full:
                retention.make_room(config, home, db)
                try:
                    entry = self.worker.call(f"{JOBS}:draft_full", config.narrowed(digest), edition)
                except JobFailed as error:
                    log.warning("could not make the edition in full", edition=edition.id, cause=error)
            commit_full(home, db, edition, entry)
            refresh(config, home, db, edition.digest_id)
        return True

    def _without_stale(self, digest_id: int, draft: Draft) -> Draft:
        """Leaves the stories that seem too old waiting, since a clock that runs ahead ages all news."""
        fates = {each.recording_id: {outcome.fate for outcome in each.outcomes} for each in draft.settlements}
        deferred = {id for id, own in fates.items() if "stale" in own and CHOSEN not in own}
        self.deferred[digest_id] = deferred
        return replace(draft, settlements=[s for s in draft.settlements if s.recording_id not in deferred])

    def _list(self, digest_id: int) -> None:
        receipt, request = self._unlisted[digest_id]
        with self._context.home.open() as db:
            refresh(self._context.config, self._context.home, db, digest_id)
            if request:
                requests.answer(db, request, receipt)
            name = digests.get(db, digest_id).name
        del self._unlisted[digest_id]
        if receipt.stories:
            log.info(
                "published",
                digest=name,
                edition=receipt.edition_id,
                stories=receipt.stories,
                seconds=round(receipt.seconds),
            )
        elif receipt.edition_id:
            log.warning("published a notice of failure", digest=name, edition=receipt.edition_id)
        else:
            log.info("nothing new to publish", digest=name, problems=len(receipt.problems))

    def _draft(self, id: int, digest: Digest, *, paused: bool) -> Draft:
        active = {
            key: each for key, each in self._context.sources.items() if digest.follows(each) and not paused
        }
        if (draft := self._attempt(id, digest, active, None)) is None:
            return self._give_up(id, digest, NOT_MADE)
        self._given_up_on.pop(id, None)
        fates = {outcome.fate for each in draft.settlements for outcome in each.outcomes}
        return (
            self._give_up(id, digest, NO_STORY_FITS) if "no time" in fates and CHOSEN not in fates else draft
        )

    def _attempt(
        self, id: int, digest: Digest, active: dict[int, Source], again: Again | None
    ) -> Draft | None:
        """A recording that the worker hangs on, or crashes on twice, is left out. That costs no try."""
        strikes = Counter[int]()  # by recording; under 0, the failures that none is to blame for
        while strikes[0] < RENDER_TRIES:
            left_out = [recording for recording, count in strikes.items() if recording and count >= 2]
            config, troubles = self._context.config.narrowed(digest), self._inputs.troubles
            try:
                draft: Draft = self.worker.call(
                    f"{JOBS}:draft_edition", config, id, active, troubles, left_out, again
                )
                return draft
            except DiskFull:
                raise
            except JobFailed as error:
                subject = 0 if self.worker.subject in left_out else self.worker.subject
                strikes[subject] += 2 if subject and isinstance(error, JobHung) else 1
                log.warning("could not make the edition", cause=error, recording=subject or None)
            if strikes[0] == RENDER_TRIES - 1:  # the voice may be the cause, and chimes will do
                digest = digest.model_copy(update={"announce": False})
        return None

    def _give_up(self, id: int, digest: Digest, cause: str) -> Draft:
        """The stories go on waiting, but the listener must not take this for a quiet day."""
        config, troubles = self._context.config, [*self._inputs.troubles, cause]
        notice: Draft = self.worker.call(f"{JOBS}:draft_notice", config.narrowed(digest), id, troubles)
        self._given_up_on[id] = config
        return notice
