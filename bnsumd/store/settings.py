"""Single values: those that are minted once and then kept, and two short lists."""

import json
import secrets
import uuid

from bnsumd.store.database import Database

TROUBLES = "troubles"  # what holds up the running daemon
OUTAGE = "outage"  # the failing sources that a notice has named, since the last edition


def token(db: Database) -> str:
    """The unguessable part of the feed's address."""
    return _minted(db, "token", _new_secret())


def owner_key(db: Database) -> str:
    """The second secret, needed to change anything from the page."""
    return _minted(db, "owner_key", _new_secret())


def podcast_guid(db: Database) -> str:
    return _minted(db, "podcast_guid", str(uuid.uuid4()))


def rotate_secrets(db: Database) -> None:
    db.execute("REPLACE INTO settings VALUES ('token', ?), ('owner_key', ?)", (_new_secret(), _new_secret()))


def lines(db: Database, key: str) -> list[str]:
    row = db.execute("SELECT value FROM settings WHERE key = ?", (key,)).fetchone()
    return list(json.loads(row["value"])) if row else []


def set_lines(db: Database, key: str, new: list[str]) -> None:
    if new != lines(db, key):
        db.execute("REPLACE INTO settings VALUES (?, ?)", (key, json.dumps(new)))


def _new_secret() -> str:
    # Hexadecimal survives being typed on a phone, and apps that change the case of an address.
    return secrets.token_hex(16)


def _minted(db: Database, key: str, fresh: str) -> str:
    query = "SELECT value FROM settings WHERE key = ?"
    if (row := db.execute(query, (key,)).fetchone()) is None:
        db.execute("INSERT OR IGNORE INTO settings VALUES (?, ?)", (key, fresh))
        row = db.execute(query, (key,)).fetchone()
    return str(row["value"])
