"""The diarizer's output, kept for as long as the audio is. It needs numpy, so only workers import it."""

import zlib

from pydantic import ConfigDict, TypeAdapter

from bnsumd.diarization import network
from bnsumd.diarization.segment import Diarization
from bnsumd.store.database import Database

# An adapter takes a configuration for a container, but not for a dataclass.
_JSON = TypeAdapter(tuple[Diarization], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


def load(db: Database, recording_id: int, diarizer: str) -> Diarization | None:
    query = "SELECT packed FROM diarizations WHERE recording_id = ? AND diarizer = ?"
    row = db.execute(query, (recording_id, _with_network(diarizer))).fetchone()
    return _JSON.validate_json(zlib.decompress(row["packed"]))[0] if row else None


def save(db: Database, recording_id: int, diarizer: str, diarization: Diarization) -> None:
    packed = zlib.compress(_JSON.dump_json((diarization,)), 1)
    db.execute("REPLACE INTO diarizations VALUES (?, ?, ?)", (recording_id, _with_network(diarizer), packed))


def _with_network(diarizer: str) -> str:
    """The name includes the network's identity, so that a refit has recordings diarized again."""
    return f"{diarizer} {network.identity()}"
