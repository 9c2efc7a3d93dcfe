"""Where a recording's words come from."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_MODEL = "base"


@dataclass(frozen=True, slots=True)
class Transcription:
    model: str | None = DEFAULT_MODEL  # a hub name or a folder; None uses a ready transcript or nothing
    language: str | None = None  # detected if not given
    published: Path | None = None  # the publisher's transcript; else one beside the recording is tried
