"""Opening the database, and bringing its schema up to date."""

import fcntl
import secrets
import sqlite3
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from bnsumd.errors import BnsumdError, StoreError
from bnsumd.store.terms import terms

Database = sqlite3.Connection

# NNN_topic.sql leads to version NNN.
MIGRATIONS = Path(__file__).with_name("migrations")
LOCK_WAIT_SECONDS = 30


def read_migrations(folder: Path) -> dict[int, str]:
    return {int(script.name[:3]): script.read_text() for script in sorted(folder.glob("*.sql"))}


# Read once, so that a daemon keeps to its own schema when its checkout is updated under it.
SCRIPTS = read_migrations(MIGRATIONS)


@contextmanager
def connect(
    path: Path,
    scripts: Mapping[int, str] = SCRIPTS,
    *,
    may_be_new: bool = True,
    is_in_use: Callable[[], bool] = lambda: False,
) -> Iterator[Database]:
    """A connection for one thread. Outside a `transaction`, each statement commits by itself.

    `is_in_use` says whether a daemon is running on it, whose schema must not change.
    """
    address = f"{path.absolute().as_uri()}?mode={'rwc' if may_be_new else 'rw'}"
    with naming_damage(path), ExitStack() as stack:
        try:
            db = sqlite3.connect(address, uri=True, timeout=LOCK_WAIT_SECONDS, isolation_level=None)
            stack.enter_context(closing(db)).row_factory = sqlite3.Row
            if not (may_be_new or _version(db)):
                raise StoreError(f"{path} is empty")
            _migrate(db, path, scripts, is_in_use)
            db.execute("PRAGMA foreign_keys = ON")
        except sqlite3.OperationalError as error:
            raise BnsumdError(f"cannot open {path}: {error}; check its owner and its disk") from error
        yield db


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "decode to UTF-8" in str(error):
            raise StoreError(f"{path} is damaged") from error
        raise


def verify(db: Database) -> None:
    """Reads every page. SQLite cannot tell what a long value should hold, so those must still be JSON."""
    # Not the analyses: one that is garbled costs only its own recording.
    garbled = (
        "SELECT 1 FROM editions WHERE NOT json_valid(entry)"
        " UNION ALL SELECT 1 FROM sources WHERE NOT json_valid(memory)"
    )
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok" or db.execute(garbled).fetchall():
        raise StoreError(f"{db.execute('PRAGMA database_list').fetchone()[2]} is damaged")


@contextmanager
def transaction(db: Database) -> Iterator[None]:
    """All or nothing. Within another transaction, it is simply part of that one."""
    if db.in_transaction:
        yield
        return
    # Taking the write lock later, after a read, would fail at once instead of waiting.
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def snapshot(db: Database) -> Iterator[None]:
    """Reads that agree with each other, whatever is committed meanwhile. It blocks no writer."""
    db.execute("BEGIN")
    with db:
        yield


def update_row(db: Database, table: str, id: int, columns: Mapping[str, object]) -> None:
    assignments = ", ".join(f"{column} = ?" for column in columns)
    db.execute(f"UPDATE {table} SET {assignments} WHERE id = ?", (*columns.values(), id))


def data_version(db: Database) -> int:
    """A number that changes whenever another connection commits."""
    return int(db.execute("PRAGMA data_version").fetchone()[0])


def new_secret() -> str:
    # Hexadecimal survives being typed on a phone, and apps that change the case of an address.
    return secrets.token_hex(16)


def new_guid() -> str:
    return str(uuid.uuid4())


def _version(db: Database) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _migrate(db: Database, path: Path, scripts: Mapping[int, str], is_in_use: Callable[[], bool]) -> None:
    latest = max(scripts)
    found = _version(db)
    if found > latest:
        raise BnsumdError(f"{path} was written by a newer bnsumd (schema {found}, not {latest}); upgrade")
    if found == latest:
        return
    # Of two connections that change the journal's mode at once, SQLite fails one instead of making it wait.
    with path.with_suffix(".lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        db.execute("PRAGMA auto_vacuum = INCREMENTAL")
        db.execute("PRAGMA journal_mode = WAL")
    with transaction(db):
        found = _version(db)  # another process may have got here first
        # A daemon migrates before it takes its lock, so one that holds the lock now is of an older release.
        if found < latest and is_in_use():
            raise BnsumdError(f"an older bnsumd is still running on {path}; restart it to finish the upgrade")
        db.create_function("search_terms", 1, terms)
        db.create_function("new_secret", 0, new_secret)
        db.create_function("new_guid", 0, new_guid)
        for version, script in scripts.items():
            if version > found:
                for statement in _statements(script):
                    db.execute(statement)
        db.execute(f"PRAGMA user_version = {latest}")


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit half-way."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
