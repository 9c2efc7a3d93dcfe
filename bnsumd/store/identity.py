"""Tells which stories of one analysis are those of another, and reads and writes a story's row."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from bnsumd.analysis import Stop, Story
from bnsumd.store import codec
from bnsumd.store.database import Database

SAME_WORDS = 0.6  # the share of their words that two leads have in common, if they are one


def pair(
    known: Mapping[int, Story], found: Sequence[Story], displaced: Collection[int] = ()
) -> dict[int, int]:
    """By index in `found`, the id of the known story that it is.

    Leads must mostly overlap, and where stories were joined or parted, the nearest start decides. Those that
    are `displaced` had their places in other audio, so only their words can tell.
    """
    likely = [
        (
            0 if id in displaced else 1,
            abs(old.start - new.start),
            abs(old.lead.end - new.lead.end),
            -id,
            index,
        )
        for id, old in known.items()
        for index, new in enumerate(found)
        if (_says_the_same(old, new) if id in displaced else _overlaps(old, new))
    ]
    pairs: dict[int, int] = {}
    for *_, negated, index in sorted(likely):
        if index not in pairs and -negated not in pairs.values():
            pairs[index] = -negated
    return pairs


def _overlaps(one: Story, other: Story) -> bool:
    if one.start >= other.stops[-1].at or other.start >= one.stops[-1].at:
        return False
    return 2 * one.lead.overlap(other.lead) > min(one.lead.length, other.lead.length)


def _says_the_same(one: Story, other: Story) -> bool:
    ours, theirs = (set(each.text.casefold().split()) for each in (one, other))
    return len(ours & theirs) > SAME_WORDS * len(ours | theirs)


def from_row(row: sqlite3.Row) -> Story:
    stops = codec.load(tuple[Stop, ...], row["stops"])
    return Story(row["start"], stops, row["end"], row["confidence"], **words_of(row))


def words_of(row: sqlite3.Row) -> dict[str, Any]:
    return {name: row[name] for name in ("title", "text", "meaning", "keywords")}


def write(db: Database, recording_id: int, story: Story, id: int | None, standing: str = "found") -> int:
    """Gives its id, which is new if it had none."""
    columns = "start, lead_end, end, stops, confidence, title, text, meaning, keywords, standing"
    stops = codec.dump(tuple[Stop, ...], story.stops)
    values = story.start, story.lead.end, story.end, stops, story.confidence, story.title, story.text
    (written,) = db.execute(
        f"INSERT INTO stories (id, recording_id, {columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        f" ON CONFLICT DO UPDATE SET ({columns}) = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) RETURNING id",
        (id, recording_id, *values, story.meaning, story.keywords, standing),
    ).fetchall()
    return int(written["id"])
