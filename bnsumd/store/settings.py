"""Single values: those that are minted once and then kept, and the daemon's own troubles."""

import secrets
import uuid

from bnsumd.store.database import Database


def token(db: Database) -> str:
    """The unguessable part of the feed's address."""
    return _minted(db, "token", _new_secret())


def owner_key(db: Database) -> str:
    """The second secret, needed to change anything from the page."""
    return _minted(db, "owner_key", _new_secret())


def podcast_guid(db: Database) -> str:
    return _minted(db, "podcast_guid", str(uuid.uuid4()))


def rotate_secrets(db: Database) -> None:
    db.execute("DELETE FROM settings WHERE key IN ('token', 'owner_key')")


def troubles(db: Database) -> tuple[str, ...]:
    row = db.execute("SELECT value FROM settings WHERE key = 'troubles'").fetchone()
    return tuple(row["value"].splitlines()) if row else ()


def set_troubles(db: Database, lines: tuple[str, ...]) -> None:
    db.execute("REPLACE INTO settings VALUES ('troubles', ?)", ("\n".join(lines),))


def _new_secret() -> str:
    # Hexadecimal survives being typed on a phone, and apps that change the case of an address.
    return secrets.token_hex(16)


def _minted(db: Database, key: str, fresh: str) -> str:
    query = "SELECT value FROM settings WHERE key = ?"
    if (row := db.execute(query, (key,)).fetchone()) is None:
        db.execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", (key, fresh))
        row = db.execute(query, (key,)).fetchone()
    return str(row["value"])
