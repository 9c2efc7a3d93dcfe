"""Full-text search over titles and transcripts."""

import json
import re
import sqlite3
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby, islice, pairwise
from math import ceil, inf

from bnsumd.analysis import Story
from bnsumd.span import Span, merge
from bnsumd.store import codec
from bnsumd.store.database import Database
from bnsumd.store.terms import spellings, terms, words
from bnsumd.text import line
from bnsumd.transcripts.transcript import Transcript

MOST_TERMS = 12
LINES = 4  # in a passage outside the stories
POOL = 200  # matches are ranked so many at a time, the latest first, which bounds the work
NEAR = (0, 20, 60, 200)  # characters between the words, for each grade of closeness
CONTEXT = 70  # characters shown on either side of a match
SECOND = 1 << 24  # of broadcast, in passage ids

Lines = list[tuple[int, str]]  # each with its position in the recording


@dataclass(frozen=True, slots=True)
class Hit:
    recording_id: int
    at: int | None  # the start of the line of captions where the match begins; None in the recording's title
    pieces: tuple[str, ...]  # of the text around the match; every second one is a word that was asked for


@dataclass(frozen=True)
class _Wanted:
    """A typed word or phrase."""

    runs: list[list[str]]  # of terms, any of which will do
    is_phrase: bool

    def _is_prefix(self, run: list[str]) -> bool:
        """Whether it also matches longer words, as "flood" finds "floods". Short words and numbers do not."""
        is_typed = len(run) == len(self.runs[0])
        return is_typed and not self.is_phrase and len(run[-1]) >= 4 and not run[-1].isdecimal()

    @property
    def expression(self) -> str:
        """Terms hold only letters, marks and digits, so nothing typed is ever FTS5's own syntax."""
        phrases = ('"' + " ".join(run) + '"' + "*" * self._is_prefix(run) for run in self.runs)
        return f"({' OR '.join(phrases)})"

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Finds the same in a passage's terms, each with the space before it."""
        phrases = (re.escape(" ".join(run)) + "[^ ]*" * self._is_prefix(run) for run in self.runs)
        return re.compile(f" (?:{'|'.join(phrases)})(?![^ ])")


def index(db: Database, recording_id: int, stories: Sequence[Story], transcript: str | None) -> None:
    """Replaces what can be found of a recording. `transcript` is as it is stored."""
    query = "SELECT title, aired_at FROM recordings WHERE id = ?"
    title, aired_at = db.execute(query, (recording_id,)).fetchone()
    spoken = codec.load(Transcript, transcript) if transcript else Transcript()
    passages = list(_spoken(spoken, stories)) or [[(each.start, each.text or each.title)] for each in stories]
    # Hits come by falling id, so a recording's passages go in from last to first.
    rows = [*map(_row, reversed(passages)), (_tidy(title), "[]")]
    db.execute("DELETE FROM passages WHERE recording_id = ?", (recording_id,))
    query = "SELECT coalesce(max(id), ?1) FROM passages WHERE id BETWEEN ?1 AND ?1 + ?2"
    (taken,) = db.execute(query, (max(0, int(aired_at)) * SECOND, SECOND - 1)).fetchone()
    db.executemany(
        "INSERT INTO passages VALUES (?, ?, ?, ?, ?)",
        [
            (id, recording_id, text, starts, terms(text))
            for id, (text, starts) in enumerate(rows, taken + 1)
            if text
        ],
    )


def find(db: Database, digest_id: int, query: str, limit: int, skip: int = 0) -> list[Hit]:
    """Searches a digest's recordings. The closest words come first, and among equals the latest broadcast."""
    if not (wanted := list(islice(_parse(query), MOST_TERMS))):
        return []
    pools, skip = divmod(skip, POOL)
    rows = db.execute(
        "SELECT passages.* FROM search CROSS JOIN passages ON id = search.rowid"
        " CROSS JOIN offers USING (recording_id)"
        " WHERE search MATCH ? AND digest_id = ? ORDER BY search.rowid DESC LIMIT ? OFFSET ?",
        (
            " AND ".join(each.expression for each in wanted),
            digest_id,
            ceil((skip + limit) / POOL) * POOL,
            pools * POOL,
        ),
    ).fetchall()
    closest = [_closest(row["terms"], wanted) for row in rows]
    order = sorted(range(len(rows)), key=lambda at: (at // POOL, bisect_left(NEAR, _gaps(closest[at]))))
    return [_hit(rows[at], closest[at]) for at in order[skip : skip + limit]]


def _closest(said: str, wanted: Sequence[_Wanted]) -> list[Span]:
    """One place in `said` for each of `wanted`, as near to each other as they come."""
    places = sorted(
        (*found.span(), which)
        for which, each in enumerate(wanted)
        for found in each.pattern.finditer(f" {said}")
    )
    latest, best, width = dict[int, tuple[int, int]](), [], inf
    for start, end, which in places:
        latest[which] = start, end
        if len(latest) == len(wanted) and end - (first := min(latest.values())[0]) < width:
            best, width = list(latest.values()), end - first
    return [Span(*place) for place in sorted(best)]


def _gaps(places: Sequence[Span]) -> int:
    return sum(max(0, after.start - before.end) for before, after in pairwise(places))


def _hit(row: sqlite3.Row, places: Sequence[Span]) -> Hit:
    text, said = row["text"], f" {row['terms']}"
    found = list(words(text))
    matches = merge(
        Span(found[said.count(" ", 0, place.start)][0], found[said.count(" ", 0, place.end) - 1][1])
        for place in places
    )
    cuts = [0, *(edge for match in matches for edge in (match.start, match.end)), len(text)]
    begun = [at for character, at in sorted(json.loads(row["starts"])) if character <= cuts[1]]
    pieces = [text[start:end].replace("\u200b", "") for start, end in pairwise(cuts)]
    for at in range(0, len(pieces), 2):
        pieces[at] = _shortened(pieces[at], keep_start=at > 0, keep_end=at < len(pieces) - 1)
    return Hit(row["recording_id"], begun[-1] if begun else None, tuple(pieces))


def _shortened(text: str, *, keep_start: bool, keep_end: bool) -> str:
    """What lies beside a match, cut at spaces where the script has them."""
    if len(text) <= CONTEXT * (keep_start + keep_end):
        return text
    start, end = text[: CONTEXT * keep_start], text[-CONTEXT:] * keep_end
    return (
        f"{start.rpartition(' ')[0] or start}…{' ' * (keep_start and keep_end)}{end.partition(' ')[2] or end}"
    )


def _parse(query: str) -> Iterator[_Wanted]:
    """Every word, and every phrase in quotes."""
    query = unicodedata.normalize("NFC", query).replace("\uff02", '"')
    for phrase, word in re.findall(r'["“„«「]([^"“”»」]+)["”“»」]|([^\s"]+)', query):
        if runs := spellings(phrase or word):
            yield _Wanted(runs, bool(phrase))


def _spoken(transcript: Transcript, stories: Sequence[Story]) -> Iterator[Lines]:
    """A story is one passage, so that any two of its words find it."""
    edges = sorted(edge for story in stories for edge in (story.start, story.end))
    cues = transcript.cues(Span(0, transcript.words[-1].span.end + 1)) if transcript.words else []
    for side, group in groupby(cues, lambda cue: bisect_right(edges, (cue.span.start + cue.span.end) // 2)):
        lines = [(cue.span.start, cue.text) for cue in group]
        size = len(lines) if side % 2 else LINES
        yield from (lines[first : first + size] for first in range(0, len(lines), size))


def _row(lines: Lines) -> tuple[str, str]:
    texts = [_tidy(text) for _, text in lines]
    characters = accumulate((len(text) + 1 for text in texts), initial=0)
    return " ".join(texts), json.dumps(list(zip(characters, (at for at, _ in lines), strict=False)))


def _tidy(text: str) -> str:
    return line(unicodedata.normalize("NFC", text), limit=None)
