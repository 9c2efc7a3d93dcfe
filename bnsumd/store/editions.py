"""What was published, and when the waiting stories were last dealt with."""

from dataclasses import dataclass
from typing import Any, Literal

from bnsumd.config.schedule import Round
from bnsumd.store.database import Database

# again: news that was cut again on request. full: a regular one's stories whole, for the companion feed.
Kind = Literal["regular", "again", "full"]
ROUNDS_KEPT = 100  # for each digest
_LISTED = "digest_id = ? AND kind != 'full'"


@dataclass(frozen=True, slots=True)
class Edition:
    """A row of `editions`; the schema explains the fields."""

    id: int
    name: str
    notice: bool
    published_at: float
    entry: str
    online: bool
    announced: bool
    kept_from: float | None
    digest_id: int
    kind: Kind
    full_due: bool


def add(
    db: Database, digest_id: int, name: str, entry: str, *, notice: bool, now: float, kind: Kind = "regular"
) -> int:
    query = (
        "INSERT INTO editions (digest_id, kind, name, notice, published_at, entry) VALUES (?, ?, ?, ?, ?, ?)"
    )
    return db.execute(query, (digest_id, kind, name, notice, now, entry)).lastrowid or 0


def name_of(regular: str, kind: Kind) -> str:
    """The kind shows in the name, so that a restore can tell it from the published files."""
    return regular if kind == "regular" else f"{regular}-{kind}"


def kind_of(name: str) -> Kind:
    return "full" if name.endswith("-full") else "again" if name.endswith("-again") else "regular"


def _select(db: Database, condition: str, *values: Any) -> list[Edition]:
    return [Edition(**row) for row in db.execute(f"SELECT * FROM editions WHERE {condition}", values)]


def online(db: Database, digest_id: int | None = None) -> list[Edition]:
    """The editions of one digest or of all, newest first. The order is by id, as the clock may be wrong."""
    return _select(db, "online AND digest_id = coalesce(?, digest_id) ORDER BY +id DESC", digest_id)


def names(db: Database) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM editions")}


def latest(db: Database, digest_id: int) -> Edition | None:
    return next(iter(_select(db, f"{_LISTED} ORDER BY id DESC LIMIT 1", digest_id)), None)


def latest_with_stories(db: Database, digest_id: int) -> Edition | None:
    regular = "digest_id = ? AND kind = 'regular' AND NOT notice"
    return next(iter(_select(db, f"{regular} ORDER BY id DESC LIMIT 1", digest_id)), None)


def get(db: Database, digest_id: int, edition_id: int | None) -> Edition | None:
    return next(iter(_select(db, f"{_LISTED} AND id = ?", digest_id, edition_id)), None)


def after(db: Database, digest_id: int, edition_id: int, limit: int) -> list[Edition]:
    """The next ones, oldest first."""
    return _select(db, f"{_LISTED} AND id > ? ORDER BY id LIMIT ?", digest_id, edition_id, limit)


def up_to(db: Database, digest_id: int, edition_id: int | None, limit: int) -> list[Edition]:
    """This one and those before it, newest first."""
    return _select(db, f"{_LISTED} AND id <= ? ORDER BY id DESC LIMIT ?", digest_id, edition_id, limit)


def in_full(db: Database, edition: Edition) -> Edition | None:
    return next(iter(_select(db, "name = ?", name_of(edition.name, "full"))), None)


def due_in_full(db: Database) -> list[Edition]:
    return _select(db, "full_due ORDER BY id")


def set_full_due(db: Database, edition_id: int, is_due: bool) -> None:
    db.execute("UPDATE editions SET full_due = ? WHERE id = ?", (is_due, edition_id))


def unannounced(db: Database, digest_id: int, since: float) -> list[Edition]:
    fresh = "online AND NOT notice AND NOT announced AND published_at > ?"
    return _select(db, f"+{_LISTED} AND {fresh} ORDER BY +id", digest_id, since)


def mark_announced(db: Database, digest_id: int, up_to_id: int) -> None:
    query = "UPDATE editions SET announced = TRUE WHERE digest_id = ? AND id <= ? AND NOT announced"
    db.execute(query, (digest_id, up_to_id))


def take_offline(db: Database, edition_id: int) -> None:
    db.execute("UPDATE editions SET online = FALSE WHERE id = ?", (edition_id,))


def record_round(db: Database, digest_id: int, slot: float | None, now: float) -> None:
    db.execute("INSERT INTO rounds VALUES (?, ?, ?)", (slot, now, digest_id))
    older = "SELECT rowid FROM rounds WHERE digest_id = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?"
    db.execute(f"DELETE FROM rounds WHERE rowid IN ({older})", (digest_id, ROUNDS_KEPT))


def rounds(db: Database, digest_id: int | None = None) -> list[Round]:
    """The latest of one digest or of all, in the order that they were held."""
    query = "SELECT slot, held_at FROM rounds WHERE digest_id = coalesce(?, digest_id) ORDER BY rowid"
    return [Round(*row) for row in db.execute(query, (digest_id,))]
