"""Commits a drafted edition exactly once, and keeps the published folders in line with the database."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path
from statistics import median_low
from uuid import NAMESPACE_URL, uuid5

from bnsumd.config import Config, Digest
from bnsumd.config.address import FEED_FILE, FULL_FEED_FILE, base_url
from bnsumd.edition.rss import AUDIO, COVER, Channel, Entry, feed_xml
from bnsumd.edition.values import Problem
from bnsumd.store import backup, codec, digests, editions, fates, recordings, requests
from bnsumd.store.database import Database, transaction
from bnsumd.store.digests import DigestRecord
from bnsumd.store.durable import put_in_place
from bnsumd.store.editions import Edition, Kind
from bnsumd.store.fates import Outcome
from bnsumd.store.home import Home, remove
from bnsumd.store.requests import Receipt
from bnsumd.text import line


@dataclass(frozen=True, slots=True)
class Settlement:
    recording_id: int
    until: int
    outcomes: Sequence[Outcome]


@dataclass(frozen=True, slots=True)
class Draft:
    entry: Entry | None  # None: there is nothing to publish. Without chapters, it is a notice.
    problems: Sequence[Problem]
    settlements: Sequence[Settlement] = ()
    reported: Sequence[int] = ()  # the failed recordings that it tells of
    wants_full: bool = False  # its stories are to follow whole, in the companion feed


def staging(home: Home) -> Path:
    """Where a draft's files are."""
    return home.scratch / "edition"


def commit(home: Home, db: Database, digest_id: int, draft: Draft, slot: float | None) -> Receipt:
    """Publishes in one transaction.

    A crash before it changes nothing. After it, only the feed is left to write.
    """
    entry = draft.entry
    with transaction(db):
        backup.check_current(home, db, digest_id)
        edition_id = _add_edition(home, db, digest_id, entry, "regular") if entry else None
        if edition_id and draft.wants_full:
            editions.set_full_due(db, edition_id, True)
        for each in draft.settlements:
            fates.settle(db, digest_id, each.recording_id, each.outcomes, each.until, edition_id)
        for recording_id in draft.reported:
            fates.mark_reported(db, digest_id, recording_id)
        recordings.skip_inactive(db)
        outage = set() if entry and entry.chapters else {problem.source for problem in draft.problems}
        if not entry:  # an outage counts as reported only once a notice has been published
            outage &= digests.get(db, digest_id).failing
        digests.set_failing(db, digest_id, outage)
        editions.record_round(db, digest_id, slot, time.time())
    return _receipt(draft, edition_id)


def commit_again(home: Home, db: Database, digest_id: int, draft: Draft, request_id: int) -> None:
    """Commits an edition that is cut again. No fate is recorded, so the next regular edition is unchanged."""
    with transaction(db):
        edition_id = _add_edition(home, db, digest_id, draft.entry, "again") if draft.entry else None
        requests.answer(db, request_id, replace(_receipt(draft, edition_id), is_again=True))


def commit_full(home: Home, db: Database, edition: Edition, entry: Entry | None) -> None:
    """Commits an edition's companion in full. With no `entry`, it will have none."""
    with transaction(db):
        if entry:
            _add_edition(home, db, edition.digest_id, entry, "full")
        editions.set_full_due(db, edition.id, False)


def _receipt(draft: Draft, edition_id: int | None) -> Receipt:
    counts = Counter(outcome.fate for each in draft.settlements for outcome in each.outcomes)
    return Receipt(
        edition_id,
        title=draft.entry.title if draft.entry else "",
        stories=counts.pop(fates.CHOSEN, 0),
        seconds=draft.entry.seconds if draft.entry else 0,
        left_out=counts,
        problems=tuple(line(f"{each.source}: {each.cause}", 400) for each in draft.problems),
    )


def _add_edition(home: Home, db: Database, digest_id: int, entry: Entry, kind: Kind) -> int:
    folder = published_folder(home, digests.get(db, digest_id))
    for path in list(staging(home).iterdir()):
        path.chmod(0o644)
        put_in_place(path, folder / path.name)
    stored, is_notice = codec.dump(Entry, entry), not entry.chapters
    return editions.add(
        db, digest_id, entry.name, stored, notice=is_notice, now=entry.published_at, kind=kind
    )


def refresh(config: Config, home: Home, db: Database, digest_id: int | None = None) -> None:
    """Writes every digest's feeds, or one's. Safe to repeat, and to break off."""
    # The database's write lock also keeps a rotation and a new edition from crossing here.
    with transaction(db):
        backup.check_current(home, db, digest_id)
        configured = {record.id: digest for digest, record in digests.recognise(db, config).items()}
        for record in digests.every(db):
            if digest_id not in (None, record.id):
                continue
            if not record.active:
                # Its feeds stay, as a restore learns from them which editions came after the backup.
                kept = {Path(name).stem for name in (FEED_FILE, FULL_FEED_FILE)}
                kept |= {each.name for each in editions.online(db, record.id)}
                _prune(published_folder(home, record), kept)
            elif digest := configured.get(record.id):
                _write_feeds(config, home, db, digest, record)


def _write_feeds(config: Config, home: Home, db: Database, digest: Digest, record: DigestRecord) -> None:
    """A file is deleted only once its feed has stopped naming it."""
    folder = published_folder(home, record)
    online = [each for each in editions.online(db, record.id) if (folder / f"{each.name}{AUDIO}").exists()]
    channels = [Channel(digest.title, record.guid, digest.language)]
    if digest.in_full:
        guid = str(uuid5(NAMESPACE_URL, f"{record.guid}/{FULL_FEED_FILE}"))
        channels.append(Channel(f"{digest.title}: in full", guid, digest.language, FULL_FEED_FILE))
        # A new feed starts with the latest edition, since apps take an empty one for broken.
        latest = None if (folder / FULL_FEED_FILE).exists() else editions.latest_with_stories(db, record.id)
        if latest and not editions.in_full(db, latest):
            editions.set_full_due(db, latest.id, True)
    else:
        (folder / FULL_FEED_FILE).unlink(missing_ok=True)
        for edition in online:
            if edition.kind == "full":
                editions.take_offline(db, edition.id)
    _write(home, folder / COVER.name, COVER.read_bytes())
    kept = {COVER.stem}
    for channel in channels:
        own = (each for each in online if (each.kind == "full") == (channel.file == FULL_FEED_FILE))
        entries = _in_order([codec.load(Entry, each.entry) for each in own])
        _write(home, folder / channel.file, feed_xml(channel, entries, base_url(config.server, folder.name)))
        kept |= {entry.name for entry in entries} | {Path(channel.file).stem}
    _prune(folder, kept)


def _prune(folder: Path, kept: set[str]) -> None:
    for path in folder.iterdir():
        if path.name.partition(".")[0] not in kept and path.is_file():
            path.unlink()


def _in_order(entries: Sequence[Entry]) -> list[Entry]:
    """Gives entries, newest first, dates that keep that order.

    Apps sort by date, so an entry that was dated by a wrong clock gets a date beside its neighbour's.
    """
    # If most of them lie in the future, it is the clock that is behind now.
    now = max(time.time(), median_low([entry.published_at for entry in entries] or [0]))
    following, previous = inf, -inf
    dates, dated = [], []
    for entry in entries:
        following = min(entry.published_at, following - 1) if entry.published_at > now else entry.published_at
        dates.append(following)
    for entry, date in zip(reversed(entries), reversed(dates), strict=True):
        previous = max(date, previous + 1)
        dated.append(replace(entry, published_at=previous))
    return dated[::-1]


def published_folder(home: Home, record: DigestRecord) -> Path:
    """A digest's folder, named by its token. It moves when the token changes or the digest is removed."""
    retired = home.retired / record.guid
    places = [home.public / token for token in (record.token, record.previous_token) if token] + [retired]
    folder = places[0] if record.active else retired
    found = [place for place in places if place.exists()]
    if folder not in found:
        folder.parent.mkdir(exist_ok=True)
        folder.parent.chmod(0o711)  # other users may pass through, but not read the tokens off it
        if found:
            found.pop(0).rename(folder)
        else:
            folder.mkdir()
        folder.chmod(0o755)
    for stray in found:
        if stray != folder:  # an address that was given up must not go on working
            remove(stray)
    return folder


def _write(home: Home, path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:  # an unchanged file keeps its ETag
        with home.writing(path) as draft:
            draft.write_bytes(content)
            draft.chmod(0o644)
