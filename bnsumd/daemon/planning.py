"""From the database to the planner, and from its plan to each story's fate."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from bnsumd.config import Config, Source
from bnsumd.daemon.publishing import Settlement
from bnsumd.edition import values
from bnsumd.edition.plan import TOLD_HOURS, plan_edition
from bnsumd.store import recordings, repeats, sources, stories
from bnsumd.store.database import Database, snapshot
from bnsumd.store.sources import LIVE_KINDS
from bnsumd.store.stories import CHOSEN, WITHDRAWN, Outcome


@dataclass
class Waiting:
    playable: list[values.Recording]  # in the configuration's order of sources
    withdrawn: list[Settlement]

    def withdraw(self, recording_id: int) -> values.Recording:
        (lost,) = (recording for recording in self.playable if recording.id == recording_id)
        self.playable.remove(lost)
        outcomes = [Outcome(story, WITHDRAWN) for story in lost.stories]
        self.withdrawn.append(Settlement(lost.id, lost.analysis.length, outcomes))
        return lost

    def settlements(self, plan: values.Plan) -> list[Settlement]:
        outcomes: dict[int, list[Outcome]] = {recording.id: [] for recording in self.playable}
        for chosen in plan.chosen:
            outcomes[chosen.recording.id].append(Outcome(chosen.story, CHOSEN, chosen.clip))
        for left_out in plan.left_out:
            outcomes[left_out.recording.id].append(Outcome(left_out.story, left_out.reason))
        return [
            *self.withdrawn,
            *(Settlement(r.id, r.analysis.length, outcomes[r.id]) for r in self.playable),
        ]


def waiting(db: Database, active: Mapping[int, Source]) -> Waiting:
    by_source: dict[int, list[values.Recording]] = {source_id: [] for source_id in active}
    withdrawn = []
    with snapshot(db):
        described = {id: _describe(source, sources.get(db, id).rolling) for id, source in active.items()}
        for id, own in stories.waiting(db).items():
            row = recordings.get(db, id)
            assert row is not None
            if row.source_id in active and row.path and (analysis := stories.load_analysis(db, id)):
                source = described[row.source_id]
                by_source[row.source_id].append(
                    values.Recording(
                        id, source, row.title, row.aired_at, analysis, own, row.link, repeats.of(db, id)
                    )
                )
            else:
                withdrawn.append(Settlement(id, row.length, [Outcome(story, WITHDRAWN) for story in own]))
    return Waiting([recording for own in by_source.values() for recording in own], withdrawn)


def plan(db: Database, config: Config, waiting: Waiting) -> values.Plan:
    twins = {repeat.other for recording in waiting.playable for repeat in recording.repeats}
    return plan_edition(
        waiting.playable,
        config.digest.minutes,
        aired={id: stories.played_clips(db, id) for id in twins},
        interests=values.Interests(config.digest.prefer, config.digest.mute),
        told=stories.told_since(db, time.time() - TOLD_HOURS * 3600),
    )


def _describe(source: Source, feed_looks_rolling: bool) -> values.Source:
    is_live = source.kind in LIVE_KINDS
    return values.Source(
        source.name, source.weight, source.rolling, source.method, is_live, feed_looks_rolling
    )
