"""The bounded index of audio fingerprints. It needs numpy, so only workers import it."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from bnsumd.diarization.features import HOP
from bnsumd.repeats.fingerprint import STORED, Fingerprint
from bnsumd.repeats.matches import IndexEntry, Match, find_matches
from bnsumd.span import samples
from bnsumd.store.database import Database, transaction

# An hour takes 0.5 MB. The first bound keeps a station that is always on from crowding out a weekly show.
MOST_PER_SOURCE = samples(60 * 3600)
MOST_IN_ALL = samples(240 * 3600)
LEAST_COUNTED = samples(600)  # of each recording, since a search visits every one however short


def find(db: Database, recording_id: int, fingerprint: Fingerprint) -> list[Match]:
    """Only reads, and may take a second: call it outside a transaction."""
    return find_matches(fingerprint, _others(db, recording_id))


def record(db: Database, recording_id: int, fingerprint: Fingerprint, matches: Sequence[Match]) -> None:
    """Replaces what an earlier analysis of the recording found, and forgets the oldest past the bounds."""
    with transaction(db):
        db.execute(
            "INSERT OR REPLACE INTO fingerprints VALUES (?, ?, ?, ?)",
            (
                *(recording_id, len(fingerprint.frames) * HOP),
                *(fingerprint.keys().tobytes(), fingerprint.stored().tobytes()),
            ),
        )
        for other in {match.other for match in matches}:
            db.execute(
                "DELETE FROM repeats WHERE (recording_id, other_id) IN (VALUES (?1, ?2), (?2, ?1))",
                (recording_id, other),
            )
        db.executemany(
            # The other recording may have been deleted since it was compared.
            "INSERT INTO repeats SELECT ?, ?, ?, id, ? FROM recordings WHERE id = ?",
            [(recording_id, m.span.start, m.span.end, m.shift, m.other) for m in matches],
        )
        _forget(db, "PARTITION BY source_id", MOST_PER_SOURCE)
        _forget(db, "", MOST_IN_ALL)


def _others(db: Database, recording_id: int) -> Iterator[IndexEntry]:
    rows = db.execute(
        "SELECT aired_at, id, keys FROM fingerprints CROSS JOIN recordings ON id = recording_id"
        " WHERE id != ?",
        (recording_id,),
    )
    # SQLite would sort megabytes of keys in a file.
    for aired_at, other, keys in sorted(rows, key=lambda row: -row["aired_at"]):
        yield IndexEntry(other, aired_at, np.frombuffer(keys, "<u4"), partial(_frames, db, other))


def _frames(db: Database, recording_id: int) -> NDArray[np.void]:
    row = db.execute("SELECT frames FROM fingerprints WHERE recording_id = ?", (recording_id,)).fetchone()
    return np.frombuffer(row[0] if row else b"", STORED)


def _forget(db: Database, partition: str, most: int) -> None:
    forgotten = db.execute(
        "DELETE FROM fingerprints WHERE recording_id IN (SELECT id FROM ("
        f" SELECT id, sum(max(f.length, ?)) OVER ({partition} ORDER BY id DESC) AS kept"
        " FROM fingerprints f CROSS JOIN recordings ON id = recording_id) WHERE kept > ?)"
        " RETURNING recording_id",
        (LEAST_COUNTED, most),
    ).fetchall()
    # A pair goes with the second of its two, unless a story of either still waits to be judged by it.
    if forgotten:
        db.execute(
            "WITH needed AS (SELECT recording_id FROM fingerprints"
            " UNION SELECT recording_id FROM waiting)"
            " DELETE FROM repeats WHERE recording_id NOT IN needed AND other_id NOT IN needed"
        )
