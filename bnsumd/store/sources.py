"""Each source's identity and health."""

from dataclasses import dataclass
from typing import Any

from bnsumd.store.database import Database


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
    failures: int
    failing_since: float | None
    error: str | None
    alerted: bool
    warning: str | None
    rolling: bool
    poll_state: str | None
    memory: str


def select(db: Database, condition: str = "active", *values: Any) -> list[SourceRecord]:
    return [SourceRecord(**row) for row in db.execute(f"SELECT * FROM sources WHERE {condition}", values)]


def get(db: Database, source_id: int) -> SourceRecord:
    return select(db, "id = ?", source_id)[0]


def update(db: Database, source_id: int, **columns: Any) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    db.execute(f"UPDATE sources SET {assignments} WHERE id = ?", (*columns.values(), source_id))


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
