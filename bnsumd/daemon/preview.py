"""Listens to the start of a feed's newest episode, in bounded time, to tell whether it is news."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from bnsumd.daemon.worker import Worker
from bnsumd.errors import BnsumdError
from bnsumd.sources.feed.download import download_start
from bnsumd.sources.http import Web
from bnsumd.sources.survey import Finding
from bnsumd.span import RATE
from bnsumd.text import count

FETCH_SECONDS = 15
FETCH_BYTES = 40_000_000
HEARD_SECONDS = 30 * 60
ANALYSIS_SECONDS = 60


def preview(finding: Finding) -> str:
    """The verdict, in a line."""
    worker = Worker(niceness=0, patience=ANALYSIS_SECONDS)
    with TemporaryDirectory() as folder:
        path = Path(folder, "the episode")
        whole = True
        try:
            whole = asyncio.run(_fetch(finding, path))
            is_news, stories, seconds = worker.call(f"{__name__}:hear", path)
        except BnsumdError as error:
            if not whole:  # some formats cannot be opened without their end
                return "Its newest episode is too large to try now; it will be heard once it is downloaded."
            return f"Warning: could not listen to its newest episode: {error}"
        finally:
            worker.rest()
    if not is_news:
        return "Warning: its newest episode does not sound like news; such episodes give only their opening."
    if not stories:
        return "Warning: its newest episode does not sound like news; no story was heard in it."
    found = count(stories, "story", "stories")
    return f"Heard {found} in {max(1, round(seconds / 60))} min of its newest episode."


async def _fetch(finding: Finding, path: Path) -> bool:
    assert finding.newest
    async with Web() as web:
        return await download_start(
            web, finding.source, finding.newest, path, FETCH_BYTES, FETCH_SECONDS, local=finding.local
        )


def hear(path: Path, _progress: Callable[[], None]) -> tuple[bool, int, float]:
    """Runs in the worker. It reports no progress, so the worker's patience limits its whole time."""
    from itertools import islice

    from bnsumd import pipeline
    from bnsumd.audio.decode import BLOCK_SECONDS, blocks

    analysis = pipeline.run(
        path, pipeline.Options(), audio=islice(blocks(path), round(HEARD_SECONDS / BLOCK_SECONDS))
    ).analysis
    return analysis.is_news, len(analysis.stories), analysis.length / RATE
