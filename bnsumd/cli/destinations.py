"""Where `summarize` puts its files. Everything is checked before any work starts."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from bnsumd import plot
from bnsumd.errors import UsageError
from bnsumd.summary import encoding_for

ENDINGS = {"audio": ".mp3", "json": ".json", "plot": ".png", "rttm": ".rttm", "labels": ".txt"}
STANDARD_OUTPUT = Path("-")


@dataclass(frozen=True, slots=True)
class Job:
    recording: Path
    outputs: Mapping[str, Path]  # by kind, as in ENDINGS


def destinations(recordings: Sequence[Path], named: Mapping[str, str | None]) -> list[Job]:
    """`named` has, for each kind of output, the file or folder that the user gave."""
    recordings = list(dict.fromkeys(recordings))
    given = {kind: place for kind, place in named.items() if place}
    given.setdefault("audio", ".")
    folders = {kind for kind, place in given.items() if _is_folder(place, len(recordings) > 1)}
    if "audio" in folders and "json" not in given:
        given["json"] = given["audio"]
        folders.add("json")
    jobs = [
        Job(
            recording,
            {
                kind: Path(place, f"{stem}.summary{ENDINGS[kind]}") if kind in folders else Path(place)
                for kind, place in given.items()
            },
        )
        for recording, stem in zip(recordings, _stems(recordings), strict=True)
    ]
    encoding_for(jobs[0].outputs["audio"])
    if "plot" in given:
        plot.check(jobs[0].outputs["plot"])
    _refuse_clashes(jobs)
    return jobs


def _is_folder(place: str, several: bool) -> bool:
    path = Path(place)
    if path.is_dir() or place.endswith(os.sep):
        return True
    if several and (path.exists() or path.suffix[1:2].isalpha() or path == STANDARD_OUTPUT):
        raise UsageError(f"several recordings need a folder for their results, not {place}")
    return several


def _stems(recordings: Sequence[Path]) -> Iterator[str]:
    """Recordings of one name from different folders get a number."""
    taken = set()
    for recording in recordings:
        names = (recording.stem + (f"-{number}" if number > 1 else "") for number in count(1))
        stem = next(name for name in names if name.casefold() not in taken)
        taken.add(stem.casefold())
        yield stem


def _refuse_clashes(jobs: Sequence[Job]) -> None:
    recordings = {_identity(job.recording) for job in jobs}
    written = set()
    for job in jobs:
        for kind, path in job.outputs.items():
            if path == STANDARD_OUTPUT and kind != "json":
                raise UsageError(f"only the JSON can be printed: name a file for the {kind}")
            if _identity(path) in recordings:
                raise UsageError(
                    f"{path} is one of the recordings and would be overwritten: choose another name"
                )
            if _identity(path) in written:
                raise UsageError(f"{path} is named for two results: give each its own file")
            written.add(_identity(path))
            nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
            if path != STANDARD_OUTPUT and not os.access(nearest, os.W_OK):
                raise UsageError(f"{nearest} cannot be written to: name another place for the {kind}")


def _identity(path: Path) -> object:
    """The same for two names of one file, hard links included."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
