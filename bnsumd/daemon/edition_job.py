"""The worker's jobs of planning and rendering an edition. They write only scratch and cached files.

Each is for one digest, and is given the configuration as narrowed to that one.
"""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from math import inf

from bnsumd import log
from bnsumd.analysis import Story
from bnsumd.config import Config, Digest, Source
from bnsumd.edition import notes
from bnsumd.edition.announcements import Announcer
from bnsumd.edition.in_full import plan_in_full
from bnsumd.edition.phrases import phrases_for, voice_for
from bnsumd.edition.plan import plan_edition, plan_notice
from bnsumd.edition.publish import Draft, Settlement, staging
from bnsumd.edition.render import MP3, UnreadableRecordingError, render_edition
from bnsumd.edition.rss import Entry
from bnsumd.edition.sounds import Synthesizer, VoiceError
from bnsumd.edition.values import Past, Plan, Problem, SourcePolicy, WaitingRecording, Wishes
from bnsumd.span import RATE
from bnsumd.store import codec, digests, editions, fates, folder_files, recordings, repeats, sources, stories
from bnsumd.store.clock import DAY
from bnsumd.store.database import Database, snapshot
from bnsumd.store.editions import Edition
from bnsumd.store.fates import CHOSEN, WITHDRAWN, Known, Outcome
from bnsumd.store.home import Home, remove
from bnsumd.store.recordings import Recording
from bnsumd.store.requests import Again
from bnsumd.text import base_language, line
from bnsumd.transcripts.transcript import Transcript

Progress = Callable[[int], object]  # takes the id of the recording in hand, or 0
OURSELVES = "bnsumd"  # the "source" of a problem that is no source's
REMEMBERED_DAYS = 2  # beyond the days between two editions; what is still news after that has moved on
MOST_REMEMBERED = 300  # stories of each kind of fate
FULL_SHARE = 0.5  # of `max_gb`: the most that one edition in full may take


@dataclass
class Waiting:
    playable: list[WaitingRecording] = field(default_factory=list)  # in the configuration's order of sources
    withdrawn: list[Settlement] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def withdraw(self, recording_id: int, length: int, own: Sequence[Story]) -> None:
        self.withdrawn.append(Settlement(recording_id, length, [Outcome(story, WITHDRAWN) for story in own]))

    def give_up(self, recording_id: int) -> None:
        (lost,) = (recording for recording in self.playable if recording.id == recording_id)
        self.playable.remove(lost)
        self.withdraw(lost.id, lost.analysis.length, lost.stories)
        self.problems.append(_unusable(lost.source.name, lost.title))

    def settlements(self, plan: Plan) -> list[Settlement]:
        outcomes: dict[int, list[Outcome]] = {recording.id: [] for recording in self.playable}
        for chapter in plan.chapters:
            outcomes[chapter.recording.id].append(Outcome(chapter.story, CHOSEN, chapter.clip))
        for left_out in plan.left_out:
            outcomes[left_out.recording.id].append(
                Outcome(left_out.story, left_out.reason, cause=left_out.cause)
            )
        played = (Settlement(each.id, each.analysis.length, outcomes[each.id]) for each in self.playable)
        return [*self.withdrawn, *played]


def draft_edition(
    config: Config,
    digest_id: int,
    active: Mapping[int, Source],
    troubles: Sequence[str],
    left_out: Sequence[int],
    again: Again | None,
    progress: Progress,
) -> Draft:
    """A recording that fails is left out, like those in `left_out`. So is a voice that fails."""
    with Home(config.storage.dir).open() as db:
        if again:
            digest = config.digest.model_copy(update={"minutes": again.minutes})
            waiting = load_again(db, digest_id, digest, active, again.hours, left_out, progress)
        else:
            digest = config.digest
            waiting = load_waiting(db, digest_id, digest, active, left_out, progress)
        failed = recordings.unreported_failures(db, digest_id)
        known = [
            *(Problem(OURSELVES, trouble) for trouble in troubles),
            *find_problems(db, digest_id, failed),
        ]
        renderer = _Renderer(db, config, digest_id, progress, again)
        unspoken: list[Problem] = []  # worth a line in the notes, but no outage
        while True:
            try:
                announcer = renderer.announcer(known + waiting.problems)
                plan = plan_waiting(
                    db, None if again else digest_id, digest, waiting, renderer.now, announcer
                )
                problems, now = known + waiting.problems, renderer.now.timestamp()
                told = problems + unspoken if plan.chapters else outage(db, digest_id, problems, now)
                draft = renderer.draft(plan, told)
            except UnreadableRecordingError as error:
                log.warning("left a recording out", recording=error.recording, cause=str(error))
                waiting.give_up(error.recording)
            except VoiceError as error:
                log.warning("made the edition without announcements", cause=str(error))
                renderer.synthesizer = None
                unspoken.append(Problem(OURSELVES, "its voice failed; the log says why"))
            else:
                reported = [each.id for each in failed if each.state == "failed" and draft.entry]
                return replace(draft, settlements=waiting.settlements(plan), reported=reported)


def draft_notice(config: Config, digest_id: int, troubles: Sequence[str], progress: Progress) -> Draft:
    """The last resort, so it does without the voice. Leaves every story waiting."""
    with Home(config.storage.dir).open() as db:
        renderer = _Renderer(db, config, digest_id, progress)
        renderer.synthesizer = None
        return renderer.draft(Plan(), [Problem(OURSELVES, trouble) for trouble in troubles])


def draft_full(config: Config, edition: Edition, progress: Progress) -> Entry | None:
    """Renders an edition's stories whole, as far as their audio is still here and `max_gb` allows."""
    with Home(config.storage.dir).open() as db:
        entry, played = codec.load(Entry, edition.entry), fates.played(db, edition.id)
        loaded = {}
        for id in {id for id, _ in played}:
            if (row := recordings.get(db, id)) and row.path:
                loaded[id] = _load(db, row, _policy(db, row.source_id, None, config.digest), [])
        told = [
            (recording, story)
            for mark in entry.chapters
            if (recording := loaded.get(mark.recording)) and (story := played.get((mark.recording, mark.at)))
        ]
        room = FULL_SHARE * config.storage.max_bytes * 8 / (1000 * MP3.kilobits) * RATE
        renderer = _Renderer(db, config, edition.digest_id, progress)
        while plan := plan_in_full(told) if told else None:
            if plan.length > room:
                told.pop()
                continue
            try:
                return renderer.render(
                    plan, (), editions.name_of(edition.name, "full"), f"In full: {entry.title}"
                )
            except UnreadableRecordingError as error:
                log.warning("left a recording out", recording=error.recording, cause=str(error))
                told = [each for each in told if each[0].id != error.recording]
    return None


def load_again(
    db: Database,
    digest_id: int,
    digest: Digest,
    followed: Mapping[int, Source],
    hours: float,
    left_out: Sequence[int],
    progress: Progress,
) -> Waiting:
    """The stories of the last `hours`, as if none had played."""
    waiting, since = Waiting(), time.time() - hours * 3600
    with snapshot(db):
        rows = [each for each in recordings.playable_since(db, digest_id, since) if each.id not in left_out]
        for source_id, source in followed.items():
            policy = replace(_policy(db, source_id, source, digest), max_age_hours=inf)
            for row in rows:
                if row.source_id == source_id and (own := fates.whether_played_or_not(db, digest_id, row.id)):
                    progress(row.id)
                    waiting.playable += filter(None, [_load(db, row, policy, own)])
    progress(0)
    return waiting


def load_waiting(
    db: Database,
    digest_id: int,
    digest: Digest,
    active: Mapping[int, Source],
    left_out: Sequence[int] = (),
    progress: Progress = lambda recording: None,
) -> Waiting:
    waiting = Waiting()
    by_source: dict[int, list[WaitingRecording]] = {source_id: [] for source_id in active}
    with snapshot(db):
        for id, own in fates.waiting(db, digest_id).items():
            row = recordings.get(db, id)
            assert row is not None
            if row.source_id in active and not row.path and row.state in ("announced", "stored"):
                continue  # its audio is being fetched again
            policy = _policy(db, row.source_id, active.get(row.source_id), digest)
            # A paused source plays only what its owner has asked for.
            offered = [each for each in own if row.source_id in active or each.keep]
            if offered and digest.is_paused(time.time()):
                continue  # until after the holiday
            loaded = None
            if offered and row.path and id not in left_out:
                progress(id)
                loaded = _load(db, row, policy, offered)
            if loaded:
                by_source.setdefault(row.source_id, []).append(loaded)
            elif offered and row.path:
                waiting.problems.append(_unusable(policy.name, row.title))
            if rest := [each.story for each in own if not (loaded and each in offered)]:
                waiting.withdraw(id, row.length, rest)
    progress(0)
    waiting.playable = [recording for of_source in by_source.values() for recording in of_source]
    return waiting


def load_past(db: Database, digest_id: int, waiting: Waiting, since: float) -> Past:
    twins = {repeat.other for recording in waiting.playable for repeat in recording.repeats}
    # A story that there was no time for only shows that its event is big, so it must crowd out no other.
    kinds = ([CHOSEN], ["dropped", "muted"], ["no time"])
    return Past(
        {id: fates.played_clips(db, digest_id, id) for id in twins},
        [each for some in kinds for each in fates.dealt_with(db, digest_id, since, some, MOST_REMEMBERED)],
    )


def plan_waiting(
    db: Database,
    digest_id: int | None,
    digest: Digest,
    waiting: Waiting,
    now: datetime,
    announcer: Announcer | None = None,
) -> Plan:
    """Gives up on the recordings that cannot be planned even alone. With no id, nothing has played."""
    wishes = Wishes(
        digest.prefer, digest.mute, digest.order, base_language(digest.language) or "", _days_apart(digest)
    )
    since = now.timestamp() - (wishes.days_apart + REMEMBERED_DAYS) * DAY
    past = load_past(db, digest_id, waiting, since) if digest_id else Past()

    def plan(offered: Sequence[WaitingRecording], announcer: Announcer | None) -> Plan:
        planned = plan_edition(
            offered, digest.minutes, now.timestamp(), wishes=wishes, past=past, announcer=announcer
        )
        notes.full_notes(planned, (), now)  # a title or a date that cannot be written shows here
        return planned

    def fails(offered: Sequence[WaitingRecording]) -> bool:
        try:
            plan(offered, None)
        except Exception:
            return True
        return False

    try:
        return plan(waiting.playable, announcer)
    except VoiceError:
        raise
    except Exception as error:
        faulty = [recording.id for recording in waiting.playable if fails([recording])]
        # A fault that all of them share is ours, and their stories had better go on waiting.
        if not faulty or len(faulty) == len(waiting.playable):
            raise
        log.warning("left recordings out", recordings=faulty, cause=repr(error))
    for recording_id in faulty:
        waiting.give_up(recording_id)
    return plan(waiting.playable, announcer)


def _days_apart(digest: Digest) -> int:
    days = sorted({day for at in digest.at for day in at.days})
    return max(later - earlier for earlier, later in pairwise([*days, days[0] + 7]))


def _policy(db: Database, source_id: int, source: Source | None, digest: Digest) -> SourcePolicy:
    record = sources.get(db, source_id)
    policy = SourcePolicy(
        record.name,
        live=record.kind in sources.LIVE_KINDS,
        looks_rolling=record.rolling,
        depth=(source and source.depth) or digest.depth,
        top=(source and source.top) or digest.top,
        max_age_hours=(source and source.max_age_hours) or digest.max_age_hours,
    )
    return replace(policy, weight=source.weight, rolling=source.rolling) if source else policy


def _load(
    db: Database, row: Recording, policy: SourcePolicy, known: Sequence[Known]
) -> WaitingRecording | None:
    own = [each.story for each in known]
    try:
        analysis = stories.load_analysis(db, row.id)
    except ValueError:
        analysis = None
    if analysis is None:
        return None
    shared = repeats.of(db, row.id)
    may_be_trimmed = any(repeat.span.overlap(story.lead) for repeat in shared for story in own)
    transcript = _transcript(db, row.id)
    if not may_be_trimmed:  # the words of hundreds of whole episodes would fill the memory
        leads = tuple(word for story in own for word in transcript.within(story.lead))
        transcript = replace(transcript, words=leads)
    return WaitingRecording(
        *(row.id, policy, row.title, row.aired_at, analysis, own, row.link, shared),
        transcript=transcript,
        marks={each.story.start: each.keep for each in known if each.keep is not None},
        arrived_at=row.fresh_at,
        is_newest=row.aired_at >= stories.latest_broadcast(db, row.source_id),
        folder=folder_files.folder_of(db, row.id),
    )


def _transcript(db: Database, recording_id: int) -> Transcript:
    """A story plays all the same if its words cannot be read."""
    try:
        return codec.load(Transcript, stories.load_transcript(db, recording_id) or "{}")
    except ValueError:
        return Transcript()


def _unusable(source: str, title: str) -> Problem:
    return Problem(source, f'"{line(title, 60)}" was left out, as it is gone or damaged')


class _Renderer:
    """Renders drafts, with the voice if it is on this machine."""

    def __init__(
        self, db: Database, config: Config, digest_id: int, progress: Progress, again: Again | None = None
    ) -> None:
        self._digest_id, self._again = digest_id, again
        self._db, self._digest, self._progress = db, config.digest, progress
        self._home = Home(config.storage.dir)
        self.now = datetime.now(config.digest.zone)
        weights = (voice := voice_for(config.digest)) and voice.find()
        self.synthesizer = Synthesizer(weights, self._home.private / "announcements") if weights else None

    def announcer(self, problems: Sequence[Problem]) -> Announcer | None:
        if not (synthesizer := self.synthesizer):
            return None

        def length(text: str) -> int:
            self._progress(0)
            return synthesizer.length(text)

        locale = synthesizer.locale(self._digest.language)
        failing = [problem.source for problem in problems if problem.source != OURSELVES]
        return Announcer(phrases_for(locale), locale, self.now, length, failing)

    def draft(self, plan: Plan, problems: Sequence[Problem]) -> Draft:
        name = f"{self.now:%Y-%m-%d-%H%M}-{secrets.token_hex(3)}"
        if self._again:
            name, title = (
                editions.name_of(name, "again"),
                f"{self._again}. {notes.edition_title(plan, self.now)}",
            )
            return Draft(self.render(plan, (), name, title) if plan.chapters else None, ())
        if plan.chapters:
            return Draft(self.render(plan, problems, name), problems, wants_full=self._digest.in_full)
        if {problem.source for problem in problems} <= digests.get(self._db, self._digest_id).failing:
            return Draft(None, problems)
        return Draft(self.render(plan_notice(self.announcer(problems)), problems, name), problems)

    def render(self, plan: Plan, problems: Sequence[Problem], name: str, title: str | None = None) -> Entry:
        db, home = self._db, self._home
        used = filter(None, (recordings.get(db, id) for id in {each.recording.id for each in plan.chapters}))
        paths = {recording.id: home.root / (recording.path or "") for recording in used}
        remove(staging(home))
        staging(home).mkdir()
        return render_edition(
            plan,
            paths,
            staging(home),
            name,
            title=title,
            album=self._digest.title,
            now=self.now,
            problems=problems,
            transcripts={id: _transcript(db, id) for id in paths},
            synthesizer=self.synthesizer,
            progress=self._progress,
        )


def find_problems(db: Database, digest_id: int, failed: Sequence[Recording]) -> list[Problem]:
    """What an edition must own up to, so that a failure never looks like a quiet day."""
    problems = []
    for source in sources.active_in(db, digest_id):
        if cause := source.error or source.warning:
            problems.append(Problem(source.name, cause))
        if own := [recording for recording in failed if recording.source_id == source.id]:
            others = f" and {len(own) - 1} more" if own[1:] else ""
            problems.append(Problem(source.name, f'"{line(own[-1].title, 60)}"{others}: {own[-1].error}'))
    return problems


def outage(db: Database, digest_id: int, problems: Sequence[Problem], now: float) -> list[Problem]:
    """What may be to blame for there being no stories: not a station that has only just dropped out."""
    blips = [
        Problem(source.name, source.error)
        for source in sources.active_in(db, digest_id)
        if source.error and source.kind in sources.LIVE_KINDS and not source.keeps_failing(now)
    ]
    return [
        *(problem for problem in problems if problem not in blips),
        *(
            Problem(source.name, "its audio was not ready in time")
            for source in sources.with_pending_audio(db, digest_id)
        ),
    ]
