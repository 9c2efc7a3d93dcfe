"""Keeps the files in step with the database: clears away what is old or over the cap, and finds losses."""

from collections import Counter, defaultdict
from functools import cached_property
from pathlib import Path

from bnsumd.config import Config
from bnsumd.store import clock, digests, editions, fates, recordings, sources
from bnsumd.store.clock import DAY
from bnsumd.store.database import Database, transaction
from bnsumd.store.editions import Edition
from bnsumd.store.home import Home, remove, shortfall, size_of
from bnsumd.store.recordings import Recording

HISTORY_DAYS = 400


def recover(home: Home, db: Database) -> None:
    """Squares the files with the database after a crash. Only for start-up, when nothing else writes."""
    home.make_folders()
    db.execute("UPDATE recordings SET state = 'stored' WHERE state = 'live'")
    named = set(map(_stem, recordings.paths(db)))
    for path in (*home.downloads.iterdir(), *home.spool.iterdir()):
        if _stem(path) not in named:
            remove(path)
    for path in home.scratch.iterdir():
        remove(path)


def replace_lost(home: Home, db: Database) -> set[int]:
    """Has what an edition still needs fetched or copied again, if our copy is gone. Gives their ids."""
    lost = [each for each in recordings.needing_audio(db) if _is_lost(home, each)]
    for each in lost:
        with transaction(db):
            if recordings.get(db, each.id) == each:
                lose_audio(db, each)
    return {each.id for each in lost}


def lose_audio(db: Database, recording: Recording) -> None:
    """Our copy is gone, or is not this recording's. If an edition needs it, it is fetched or copied again."""
    if recording.state != "stored" and not fates.is_awaited(db, recording.id):
        recordings.update(
            db, recording.id, path=None, words=None if recording.words == "wanted" else recording.words
        )
    elif sources.get(db, recording.source_id).kind in sources.LIVE_KINDS:
        recordings.advance(db, recording.id, "failed", path=None, error="its audio was deleted")
    else:
        recordings.advance(db, recording.id, "announced", path=None)


def expire(config: Config, home: Home, db: Database, now: float) -> None:
    """Ages are on the steady clock, and count from the first call that sees a thing."""
    keep_days = config.storage.keep_days
    with transaction(db):
        steady = clock.advance(db, now).steady
        for table in ("recordings", "editions"):
            db.execute(f"UPDATE {table} SET kept_from = ? WHERE kept_from IS NULL", (steady,))
    files = _Files(home)
    audio_days = min(config.storage.audio_days, keep_days)
    for recording in recordings.spent(db, steady - audio_days * DAY):
        files.release(db, recording)
    for edition in _dispensable(db):
        days = audio_days if edition.kind == "full" else keep_days
        if (edition.kept_from or steady) < steady - days * DAY:
            editions.take_offline(db, edition.id)
    _forget(db, steady - keep_days * DAY, all_before=steady - max(HISTORY_DAYS, keep_days) * DAY)


def _dispensable(db: Database) -> list[Edition]:
    """The editions that may be deleted, oldest first.

    Each digest keeps its newest, since apps take an empty feed for a broken one.
    """
    online, active = editions.online(db)[::-1], {each.id for each in digests.every(db) if each.active}
    newest = {
        each.digest_id: each.id for each in online if each.kind == "regular" and each.digest_id in active
    }
    return [each for each in online if each.id != newest.get(each.digest_id)]


def make_room(config: Config, home: Home, db: Database) -> None:
    """The least missed goes first. Editions yield only to our own cap, never to a disk that others filled."""
    if (needed := shortfall(config, home)) <= 0:
        return
    files = _Files(home)
    for recording in recordings.spent(db):
        if (needed := needed - files.release(db, recording)) <= 0:
            return
    sizes = Counter[str]()
    for path in (*home.public.glob("*/*"), *home.retired.glob("*/*")):
        sizes[_stem(path)] += size_of(path)
    # An edition's files go only when the feed is next written, so those already offline do not count.
    published = sum(sizes[each.name] for each in editions.online(db))
    spooled, downloaded = size_of(home.spool), size_of(home.downloads)
    cover_and_feed = sum(size_of(path) for kind in ("png", "xml") for path in home.public.glob(f"*/*.{kind}"))
    excess = (
        size_of(home.private) - size_of(home.retired) + published + cover_and_feed - config.storage.max_bytes
    )
    online = sorted(_dispensable(db), key=lambda each: each.kind != "full")
    takes = recordings.analysed_takes(db)
    # The largest part gives way. Downloads do so by waiting, until an edition has used those that are here.
    while excess > 0:
        is_full_left = bool(online) and online[0].kind == "full"  # those go before any news is lost
        if takes and spooled > published and not is_full_left:
            freed = files.release(db, takes.pop())
            spooled -= freed
        elif is_full_left or (online and published > downloaded):
            oldest = online.pop(0)
            freed = sizes[oldest.name]
            editions.take_offline(db, oldest.id)
            published -= freed
        else:
            return
        excess -= freed


class _Files:
    """Our copies of audio, each with the sidecars that share its name. The folders are listed once."""

    def __init__(self, home: Home) -> None:
        self._home = home

    @cached_property
    def _by_stem(self) -> defaultdict[str, list[Path]]:
        found = defaultdict[str, list[Path]](list)
        for path in (*self._home.downloads.glob("*"), *self._home.spool.glob("*")):
            found[_stem(path)].append(path)
        return found

    def release(self, db: Database, recording: Recording) -> int:
        """Deletes its files, unless it has just been queued again. Gives the bytes freed."""
        # The files go before the commit, which on a full disk needs their room.
        with transaction(db):
            released = db.execute(
                "UPDATE recordings SET path = NULL, words = nullif(words, 'wanted')"
                " WHERE id = ? AND state = ?",
                (recording.id, recording.state),
            ).rowcount
            files = self._by_stem[_stem(recording.path or "")] if released else []
            size = sum(map(size_of, files))
            for path in files:
                remove(path)
        return size


def _stem(path: Path | str) -> str:
    return Path(path).name.partition(".")[0]


def _is_lost(home: Home, recording: Recording) -> bool:
    """No audio with a digest was empty when it came."""
    path = home.root / (recording.path or "")
    return not (size_of(path) if recording.digest else path.exists())


def _forget(db: Database, analyses_before: float, all_before: float) -> None:
    with transaction(db):
        db.execute(
            "DELETE FROM analyses WHERE recording_id IN"
            " (SELECT id FROM recordings WHERE path IS NULL AND kept_from < ?)",
            (analyses_before,),
        )
        db.execute("DELETE FROM recordings WHERE path IS NULL AND kept_from < ?", (all_before,))
        db.execute("DELETE FROM editions WHERE NOT online AND kept_from < ?", (all_before,))
    db.execute("PRAGMA incremental_vacuum").fetchall()
