"""Each source's identity and health."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any

from bnsumd.config import Source
from bnsumd.config.tables import match_sources
from bnsumd.store.database import Database, transaction, update_row

LIVE_KINDS = ("stream", "device")
FAILURES_IN_A_ROW = 3
LIVE_FAILING_SECONDS = 900
_ACTIVE_IN = "active AND id IN (SELECT source_id FROM follows WHERE digest_id = ?)"


@dataclass(frozen=True, slots=True)
class SourceRecord:
    """A row of `sources`; the schema explains the fields."""

    id: int
    name: str
    kind: str
    locator: str
    active: bool
    tried_at: float | None
    succeeded_at: float | None
    due_at: float
    barred_until: float
    failures: int
    failing_since: float | None
    error: str | None
    alerted: bool
    warning: str | None
    rolling: bool
    poll_state: str | None
    memory: str
    watched_since: float | None
    empty_since: float | None

    def keeps_failing(self, now: float) -> bool:
        """A live source tries again within seconds, so its count of failures says little."""
        if self.kind in LIVE_KINDS:
            return now - (self.failing_since or now) >= LIVE_FAILING_SECONDS
        return self.failures >= FAILURES_IN_A_ROW


def _select(db: Database, condition: str, *values: Any) -> list[SourceRecord]:
    return [SourceRecord(**row) for row in db.execute(f"SELECT * FROM sources WHERE {condition}", values)]


def get(db: Database, source_id: int) -> SourceRecord:
    return _select(db, "id = ?", source_id)[0]


def active(db: Database) -> list[SourceRecord]:
    """The sources that are configured, not paused, and taken by a digest."""
    return _select(db, "active")


def active_in(db: Database, digest_id: int) -> list[SourceRecord]:
    return _select(db, _ACTIVE_IN, digest_id)


def feeds_to_poll(db: Database, now: float, *, everything: bool = False) -> list[SourceRecord]:
    """The feeds that are due or, with `everything`, all whose servers have not asked us to wait."""
    due = "barred_until <= ?1" if everything else "due_at <= ?1"
    # A last try in the future means that the clock was set back.
    return _select(db, f"active AND kind = 'feed' AND ({due} OR tried_at > ?1)", now)


def with_pending_audio(db: Database, digest_id: int) -> list[SourceRecord]:
    """The digest's sources with a recording that is still to be fetched or analysed, and has not failed."""
    pending = "SELECT source_id FROM recordings WHERE state IN ('announced', 'stored') AND error IS NULL"
    return _select(db, f"{_ACTIVE_IN} AND id IN ({pending})", digest_id)


def update(db: Database, source_id: int, **columns: Any) -> None:
    update_row(db, "sources", source_id, columns)


def recognise(db: Database, configured: Sequence[Source]) -> dict[str, SourceRecord]:
    """By configured name, the records of those sources that have a history."""
    stored = {record.id: record for record in _select(db, "TRUE")}
    ids = match_sources({id: (record.name, record.locator) for id, record in stored.items()}, configured)
    return {name: stored[id] for name, id in ids.items()}


def enrol(db: Database, configured: Sequence[Source], unwanted: Container[str] = ()) -> dict[int, Source]:
    """Brings the table into line with the configuration. Gives the active sources by id.

    `unwanted` names those that no digest is listening to, which rest as if they were paused.
    """
    enrolled = {}
    with transaction(db):
        known = recognise(db, configured)
        db.execute("UPDATE sources SET active = FALSE WHERE active")
        for source in configured:
            record = known.get(source.name)
            is_active = not (source.paused or source.name in unwanted)
            id = record.id if record else _add(db, source)
            update(db, id, name=source.name, locator=source.key, active=is_active)
            if record and record.locator != source.key:
                update(db, id, due_at=0, barred_until=0, watched_since=None)
            elif record and (record.failures or not record.active):
                update(db, id, due_at=record.barred_until)  # the user may just have mended it
            if record and not record.active:
                # It starts afresh, and does not catch up on its pause.
                update(db, id, succeeded_at=None, watched_since=None)
            if is_active:
                enrolled[id] = source
    return enrolled


def _add(db: Database, source: Source) -> int:
    query = "INSERT INTO sources (name, kind, locator) VALUES (?, ?, ?)"
    return db.execute(query, (source.name, source.kind, source.key)).lastrowid or 0


def succeeded(db: Database, source_id: int, now: float, **columns: Any) -> None:
    healthy = {"failures": 0, "failing_since": None, "error": None, "alerted": False}
    update(db, source_id, tried_at=now, succeeded_at=now, **healthy, **columns)


def failed(db: Database, source_id: int, error: str, now: float) -> None:
    """`error` is shown in `status`, on the page and in the notes: plain words, and no secret."""
    db.execute(
        "UPDATE sources SET tried_at = ?1, failing_since = coalesce(failing_since, ?1),"
        " failures = failures + 1, error = ?2 WHERE id = ?3",
        (now, error, source_id),
    )
