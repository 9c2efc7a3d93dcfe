"""Editions that the owner has asked the running daemon for, and what came of each."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from bnsumd.errors import WrongValuesError
from bnsumd.store import codec
from bnsumd.store.database import Database, transaction
from bnsumd.text import count

KEPT = 100


@dataclass(frozen=True, slots=True)
class Receipt:
    """What a round came to."""

    edition_id: int | None = None  # of an edition or a notice, if one was published
    title: str = ""
    stories: int = 0
    seconds: float = 0
    left_out: Mapping[str, int] = field(default_factory=dict)  # stories, by the reason
    problems: tuple[str, ...] = ()
    paused: bool = False
    is_again: bool = False  # it answers a request to cut news again

    def __str__(self) -> str:
        if self.paused:
            return "Editions are paused, so nothing was published."
        if self.stories:
            return (
                f"Published {self.title}: {count(self.stories, 'story', 'stories')} in {self.seconds:.0f} s."
            )
        reasons = ", ".join(f"{number} {reason}" for reason, number in self.left_out.items())
        if reasons:
            return f"Nothing to play; stories left out: {reasons}."
        return "No news from that time has its audio here." if self.is_again else "Nothing new."


@dataclass(frozen=True, slots=True)
class Again:
    """The last `hours` of news in `minutes`, whether or not it has played."""

    hours: float = 24
    minutes: float = 3

    def __post_init__(self) -> None:
        problems = {}
        if not 0 < self.hours <= 24 * 366:
            problems["hours"] = f"must be a number above 0, and at most {24 * 366}"
        if not 0.25 <= self.minutes <= 600:
            problems["minutes"] = "must be a number from 0.25 to 600"
        if problems:
            raise WrongValuesError(problems)

    def __str__(self) -> str:
        period = {1.0: "hour", 24.0: "day"}.get(self.hours, f"{self.hours:g} hours")
        return f"The last {period} in {self.minutes:g} min"


@dataclass(frozen=True, slots=True)
class Request:
    id: int
    digest_id: int
    asked_at: float
    again: Again | None  # None: the next edition, now
    receipt: Receipt | None  # None while the daemon is at work on it


def ask(db: Database, digest_id: int, now: float, again: Again | None = None) -> int:
    """The daemon notices within seconds. Asking for the same meanwhile joins the same request."""
    with transaction(db):
        if same := [each.id for each in waiting(db) if (each.digest_id, each.again) == (digest_id, again)]:
            return same[0]
        query = "INSERT INTO requests (digest_id, asked_at, hours, minutes) VALUES (?, ?, ?, ?)"
        return (
            db.execute(query, (digest_id, now, again and again.hours, again and again.minutes)).lastrowid or 0
        )


def _select(db: Database, condition: str, *values: object) -> list[Request]:
    return [
        Request(
            row["id"],
            row["digest_id"],
            row["asked_at"],
            row["hours"] and Again(row["hours"], row["minutes"]),
            row["receipt"] and codec.load(Receipt, row["receipt"]),
        )
        for row in db.execute(f"SELECT * FROM requests WHERE {condition}", values)
    ]


def waiting(db: Database) -> list[Request]:
    return _select(db, "receipt IS NULL AND digest_id IN (SELECT id FROM digests WHERE active) ORDER BY id")


def latest(db: Database, digest_id: int) -> Request | None:
    return next(iter(_select(db, "digest_id = ? ORDER BY id DESC LIMIT 1", digest_id)), None)


def get(db: Database, request_id: int) -> Request | None:
    return next(iter(_select(db, "id = ?", request_id)), None)


def answer(db: Database, request_id: int, receipt: Receipt) -> None:
    query = "UPDATE requests SET receipt = ? WHERE id = ? AND receipt IS NULL"
    db.execute(query, (codec.dump(Receipt, receipt), request_id))
    db.execute("DELETE FROM requests WHERE id <= ? AND receipt IS NOT NULL", (request_id - KEPT,))
