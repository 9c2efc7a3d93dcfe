"""Fetches an episode's audio and transcript. Each file appears whole and synced, or not at all."""

import asyncio
import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bnsumd.config import Source
from bnsumd.durable import put_in_place
from bnsumd.secrets import host_of
from bnsumd.sources.feed.content import is_page, is_playlist
from bnsumd.sources.http import FetchError, Limits, Reply, Web

AUDIO = Limits(size=1_000_000_000, seconds=30 * 60, patience=30)
TRANSCRIPT = Limits(size=10_000_000, seconds=60)


@dataclass(frozen=True, slots=True)
class Downloaded:
    sha256: str
    size: int


async def download(web: Web, source: Source, url: str, path: Path, *, local: bool) -> Downloaded:
    """Always from the start: inserted adverts can change the bytes between two requests."""
    async with web.get(source, url, AUDIO, local=local) as reply:
        if reply.is_broadcast:
            raise FetchError(f"{reply.host} sends a live stream, not an episode", permanent=True)
        return await _save(reply, path, audio=True)


async def download_start(
    web: Web, source: Source, url: str, size: int, seconds: float, *, local: bool
) -> bytearray:
    """An episode's first `size` bytes or so, or what comes within `seconds`."""
    start = bytearray()
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds), web.get(source, url, AUDIO, local=local) as reply:
            async for piece in reply.body():
                if not start:
                    _refuse_text(reply.host, piece)
                start += piece
                if len(start) >= size:
                    break
    if not start:
        raise FetchError(f"{host_of(url)} sent no audio in time")
    return start


async def download_transcript(web: Web, source: Source, url: str, path: Path, *, local: bool) -> bool:
    """Whether it came. An episode does without one."""
    try:
        async with web.get(source, url, TRANSCRIPT, local=local) as reply:
            await _save(reply, path, audio=False)
    except FetchError:
        return False
    return True


async def _save(reply: Reply, path: Path, *, audio: bool) -> Downloaded:
    draft, digest, size = path.with_name(f"{path.name}.part"), hashlib.sha256(), 0
    try:
        with draft.open("wb") as file:
            async for piece in reply.body():
                if audio and not size:
                    _refuse_text(reply.host, piece)
                digest.update(piece)
                size += file.write(piece)
        if not size:
            raise FetchError(f"{reply.host} sent an empty file")
        await asyncio.to_thread(put_in_place, draft, path)
    finally:
        draft.unlink(missing_ok=True)
    return Downloaded(digest.hexdigest(), size)


def _refuse_text(host: str, start: bytes) -> None:
    """Types and extensions lie, so only the content counts. A page is often a passing fault."""
    if is_page(start):
        raise FetchError(f"{host} sent a web page, not audio")
    if is_playlist(start):
        raise FetchError(f"{host} sent a playlist, not audio", permanent=True)
