"""The worker's job of planning and rendering an edition. It changes nothing outside the scratch folder."""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from bnsumd.config import Config, Source
from bnsumd.daemon import planning
from bnsumd.daemon.problems import failed_recordings, find_problems, outage
from bnsumd.daemon.publishing import Draft, staging
from bnsumd.edition.entry import Entry
from bnsumd.edition.render import UnreadableRecordingError, render_edition
from bnsumd.edition.values import Plan, Problem
from bnsumd.store import codec, recordings, settings, stories
from bnsumd.store.database import Database
from bnsumd.store.home import Home
from bnsumd.store.space import remove
from bnsumd.text.transcript import Transcript

Progress = Callable[[], None]


def draft_edition(
    config: Config, sources: Mapping[int, Source], troubles: Sequence[str], progress: Progress
) -> Draft:
    with Home(config.storage.dir).open() as db:
        waiting = planning.waiting(db, sources)
        failed = failed_recordings(db)
        problems = [*(Problem("bnsumd", trouble) for trouble in troubles), *find_problems(db, failed)]
        while True:
            plan = planning.plan(db, config, waiting)
            told = problems if plan.chapters else outage(db, problems, time.time())
            try:
                draft = _draft(db, config, plan, told, progress)
            except UnreadableRecordingError as error:
                lost = waiting.withdraw(error.recording)
                problems.append(Problem(lost.source.name, f'the audio of "{lost.title}" is gone or damaged'))
            else:
                reported = [
                    recording.id for recording in failed if recording.state == "failed" and draft.entry
                ]
                return replace(draft, settlements=waiting.settlements(plan), reported=reported)


def draft_notice(config: Config, troubles: Sequence[str], progress: Progress) -> Draft:
    """Leaves every story waiting."""
    with Home(config.storage.dir).open() as db:
        return _draft(db, config, Plan(), [Problem("bnsumd", trouble) for trouble in troubles], progress)


def _draft(
    db: Database, config: Config, plan: Plan, problems: Sequence[Problem], progress: Progress
) -> Draft:
    is_untold = bool({problem.source for problem in problems} - set(settings.lines(db, settings.OUTAGE)))
    return Draft(
        _render(db, config, plan, problems, progress) if plan.chapters or is_untold else None, problems
    )


def _render(
    db: Database, config: Config, plan: Plan, problems: Sequence[Problem], progress: Progress
) -> Entry:
    home, now = Home(config.storage.dir), datetime.now(config.digest.zone)
    used = filter(
        None, (recordings.get(db, id) for id in {chapter.recording.id for chapter in plan.chapters})
    )
    paths = {recording.id: home.root / (recording.path or "") for recording in used}
    words = {id: stories.load_transcript(db, id) for id in paths}
    remove(staging(home))
    staging(home).mkdir()
    return render_edition(
        plan,
        paths,
        staging(home),
        f"{now:%Y-%m-%d-%H%M}-{secrets.token_hex(3)}",
        album=config.digest.title,
        now=now,
        problems=problems,
        transcripts={id: codec.load(Transcript, text) for id, text in words.items() if text},
        progress=progress,
    )
