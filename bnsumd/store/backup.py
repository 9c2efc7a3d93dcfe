"""Copies of the database, and telling whether it is in step with what is published."""

import errno
import os
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element, ParseError, parse

from bnsumd.config.address import FEED_FILE
from bnsumd.errors import BnsumdError, StoreError, UsageError
from bnsumd.store import digests, editions, settings
from bnsumd.store.database import Database, naming_damage, verify
from bnsumd.store.durable import put_in_place
from bnsumd.store.home import Home, reserve_missing, size_of

SQLITE_MAGIC = b"SQLite format 3\0"
_COPIED = "copied_round"


def channel_in(folder: Path, name: str = FEED_FILE) -> Element:
    """The <channel> of a feed as it was last written; empty if there is none."""
    with suppress(FileNotFoundError, NotADirectoryError, ParseError):
        return parse(folder / name).getroot()[0]
    return Element("channel")


def unknown_items(db: Database, channel: Element) -> dict[str, Element]:
    """By name, the feed's editions that the database has never heard of."""
    known = editions.names(db)
    items = {
        PurePosixPath(enclosure.attrib["url"]).stem: item
        for item in channel.iter("item")
        for enclosure in item.iter("enclosure")
    }
    return {name: item for name, item in items.items() if name not in known}


def check_current(home: Home, db: Database, digest_id: int | None = None) -> None:
    """A feed is written only from what is committed, so no crash can put it ahead of the database.

    With `digest_id`, the other digests' feeds are not read.
    """
    folders = home.token_folders()
    owners = {token: each.id for each in digests.every(db) for token in (each.token, each.previous_token)}
    read = [folder for folder in folders if digest_id in (None, owners.get(folder.name))]
    if any(folder.name not in owners for folder in folders) or any(
        unknown_items(db, channel_in(folder)) for folder in read
    ):
        raise StoreError(f"{home.database} is older than the published feed, or belongs to another")


def write(db: Database, path: Path) -> None:
    """Writes one consistent copy, whatever is committed meanwhile. A damaged database replaces no copy."""
    verify(db)
    draft = path.with_name(f".{path.name}.part")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(0o600)  # it holds the feed's token and private addresses
        db.execute("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(draft),))
        put_in_place(draft, path)
    finally:
        with suppress(OSError):
            draft.unlink()


def export(home: Home, db: Database, path: Path) -> None:
    """A copy where the user asks for it. It replaces an earlier copy of this feed, but no other file."""
    check_current(home, db)
    try:
        if home.root.resolve() in path.resolve().parents:
            raise UsageError(f"{path} is in the data folder; a backup belongs elsewhere")
        if path.exists():
            _check_replaceable(db, path)
        write(db, path)
    except (OSError, sqlite3.OperationalError) as error:
        raise BnsumdError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from error


def _check_replaceable(db: Database, path: Path) -> None:
    """A new feed may start where a data folder was lost. The old one's backup must outlast that."""
    try:
        held = _feeds_in(path) if size_of(path) or not path.is_file() else set()
    except StoreError:
        return
    if held is None:
        raise UsageError(f"{path} is there already, and is no backup; give another name")
    if held and held.isdisjoint(key for each in digests.every(db) for key in (each.guid, each.token)):
        raise BnsumdError(
            f"{path} is the backup of another feed, so it was left alone; give another name or, if this"
            " feed's data was lost, run `bnsumd restore` on it"
        )


def _feeds_in(path: Path) -> set[str] | None:
    """Its podcasts' ids and tokens, or None if it is not a database of ours.

    Raises StoreError if it is too damaged to tell.
    """
    if not (stat.S_ISREG(path.stat().st_mode) and _head(path) == SQLITE_MAGIC):
        return None
    with naming_damage(path), closing(sqlite3.connect(path)) as db:
        tables = {name for (name,) in db.execute("SELECT name FROM sqlite_schema")}
        if not tables >= {"settings", "editions", "recordings"}:
            return None
        # A backup is read as it is, and one from before there were digests has these among its settings.
        old = "SELECT value FROM settings WHERE key IN ('podcast_guid', 'token')"
        query = "SELECT guid, token FROM digests" if "digests" in tables else old
        return {value for row in db.execute(query) for value in row}


def keep_copy(home: Home, db: Database, *, anyway: bool = False) -> None:
    """The automatic copy: after each round, so that it knows every story that has been played."""
    last_round = repr(editions.rounds(db)[-1:])
    if anyway or settings.get(db, _COPIED) != last_round or not home.copy.exists():
        check_current(home, db)
        if reserve_missing(home.private) + size_of(home.database) > 0:  # the room is for the next edition
            raise OSError(errno.ENOSPC, "the disk has no room for a copy of the database")
        write(db, home.copy)
        if not anyway:
            settings.put(db, _COPIED, last_round)


def check_restorable(copy: Path) -> None:
    with _reading(copy):
        if (held := _feeds_in(copy)) is None:
            raise UsageError(f"{copy} is not a backup; `bnsumd backup` writes one")
    if not held:
        raise UsageError(f"{copy} is the backup of an empty data folder; try another backup")


def unpack(copy: Path, draft: Path) -> None:
    """Makes a working database of a backup, or of a database that was copied by hand."""
    with _reading(copy), closing(sqlite3.connect(copy)) as source, closing(sqlite3.connect(draft)) as target:
        verify(source)
        source.backup(target)
        target.execute("PRAGMA journal_mode = WAL")


@contextmanager
def _reading(copy: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError, StoreError) as error:
        cause = "it is damaged" if isinstance(error, StoreError) else getattr(error, "strerror", error)
        raise BnsumdError(f"cannot restore from {copy}: {cause}; try another backup") from error


def swap_in(home: Home, draft: Path) -> None:
    """SQLite would apply the old database's log to the new one, so that is set aside with it."""
    if home.database.exists():
        for suffix in ("-wal", "-shm"):
            Path(f"{home.replaced}{suffix}").unlink(missing_ok=True)
    for suffix in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{home.database}{suffix}").replace(f"{home.replaced}{suffix}")
    put_in_place(draft, home.database)


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC))
