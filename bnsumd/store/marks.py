"""The stories that a digest's owner would keep in a summary, or drop from it."""

from bnsumd.analysis import Story
from bnsumd.store import fates, identity
from bnsumd.store.database import Database, transaction


def put(db: Database, digest_id: int, story_id: int, keep: bool | None) -> None:
    """Marks a story to keep or to drop. None takes the mark back."""
    with transaction(db):
        db.execute("DELETE FROM marks WHERE story_id = ? AND digest_id = ?", (story_id, digest_id))
        query = "SELECT recording_id, standing FROM stories WHERE id = ?"
        for recording_id, standing in db.execute(query, (story_id,)).fetchall():
            if keep is not None:
                db.execute("INSERT INTO marks VALUES (?, ?, ?)", (story_id, digest_id, keep))
            if standing == "gone":  # only its mark may have kept it waiting
                fates.offer(db, recording_id)


def unplaced(db: Database, digest_id: int, recording_id: int) -> list[tuple[int, Story, bool]]:
    """The marks whose stories can no longer be found or played, each with its story's id and the story."""
    rows = db.execute(
        "SELECT stories.*, keep FROM stories JOIN marks ON story_id = id LEFT JOIN fates USING"
        " (story_id, digest_id) WHERE marks.digest_id = ? AND recording_id = ? AND fates.story_id IS NULL"
        " ORDER BY start",
        (digest_id, recording_id),
    )
    return [(row["id"], identity.from_row(row), bool(row["keep"])) for row in rows]


def hand_on(db: Database, part_id: int, whole_id: int) -> None:
    """Moves marks to a longer copy of a recording, whose analysis finds the stories in the same places."""
    rows = db.execute(
        "SELECT waiting.*, keep FROM waiting JOIN marks ON story_id = id"
        " WHERE marks.digest_id = waiting.digest_id AND recording_id = ?",
        (part_id,),
    ).fetchall()
    marked = {row["id"]: identity.from_row(row) for row in rows}
    copies = {id: identity.write(db, whole_id, story, None, "gone") for id, story in marked.items()}
    query = "UPDATE marks SET story_id = ? WHERE story_id = ? AND digest_id = ?"
    db.executemany(query, [(copies[row["id"]], row["id"], row["digest_id"]) for row in rows])
