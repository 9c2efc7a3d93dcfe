"""The chapters that a publisher gave a recording: in its own tags, or in a Podcasting 2.0 file beside it."""

import json
from collections.abc import Iterator
from pathlib import Path

from bnsumd import log
from bnsumd.analysis import Heading
from bnsumd.audio.decode import stated_chapters
from bnsumd.span import samples
from bnsumd.text import line

SUFFIXES = (".chapters", ".chapters.json")
MOST_BYTES, MOST_CHAPTERS, LONGEST_TITLE = 2_000_000, 1000, 110


def read_chapters(path: Path) -> list[Heading]:
    """In order. The tags come first, since a server that inserts adverts can move only those."""
    found = {
        samples(at): line(title, LONGEST_TITLE)
        for at, title in stated_chapters(path) or _listed(path)
        if at >= 0
    }
    return [Heading(*each) for each in sorted(found.items())] if len(found) <= MOST_CHAPTERS else []


def _listed(path: Path) -> Iterator[tuple[float, str]]:
    for listing in filter(Path.is_file, map(path.with_suffix, SUFFIXES)):
        try:
            with listing.open("rb") as file:
                chapters = json.loads(file.read(MOST_BYTES))["chapters"]
            # One that is left out of the table of contents only changes the picture.
            shown = [one for one in chapters if one.get("toc", True)]
            yield from [(min(float(one["startTime"]), 1e6), str(one.get("title") or "")) for one in shown]
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            log.warning(f"{listing.name} is not used: it is no JSON chapters file")
