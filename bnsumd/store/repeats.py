"""The stretches that recordings share."""

from bnsumd.repeats.adverts import Repeat
from bnsumd.span import Span
from bnsumd.store.database import Database


def of(db: Database, recording_id: int) -> list[Repeat]:
    """The recording's repeats, with positions in this recording, whichever of the two came first."""
    rows = db.execute(
        "SELECT pair.*, other.length, abs(other.aired_at - this.aired_at) FROM ("
        " SELECT start, end, other_id, shift FROM repeats WHERE recording_id = ?1 UNION ALL"
        " SELECT start + shift, end + shift, recording_id, -shift FROM repeats WHERE other_id = ?1"
        ") AS pair JOIN recordings other ON other.id = other_id JOIN recordings this ON this.id = ?1"
        " ORDER BY start, other_id",
        (recording_id,),
    )
    return [
        Repeat(Span(max(0, start), end), other, shift, length, apart)
        for start, end, other, shift, length, apart in rows
    ]
