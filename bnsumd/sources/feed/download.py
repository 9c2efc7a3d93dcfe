"""Fetches an episode's audio, transcript and chapters. Each file appears whole and synced, or not at all."""

import asyncio
import hashlib
import json
import re
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from bnsumd.config import Source
from bnsumd.config.secrets import scrub
from bnsumd.sources import hls, playlist
from bnsumd.sources.feed.episodes import Episode
from bnsumd.sources.http import FetchError, Limits, Web
from bnsumd.store.durable import put_in_place
from bnsumd.text import base_language

T = TypeVar("T")

AUDIO = Limits(size=1_000_000_000, seconds=30 * 60, patience=30)
TRANSCRIPT = Limits(size=10_000_000, seconds=60)
CHAPTERS = Limits(size=1_000_000, seconds=30)
MOST_TRANSCRIPTS = 4  # of an episode's offers
# Servers also answer with an error page, or with an empty transcript. The zero bytes are those of UTF-16.
SUBTITLES = re.compile(rb"\d[\0\s]{0,9}-\0?-\0?>[\0\s]{0,9}\d")
TRANSCRIPT_FORMS = {".json": re.compile(rb'"startTime"'), ".vtt": SUBTITLES, ".srt": SUBTITLES}
TASTE = 1  # byte: enough to know that an episode can be had
MOST_ADDRESSES = 12  # tried in one go, however playlists nest
DOCUMENT = re.compile(rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|%PDF|PK\x03\x04|\x1f\x8b\x08", re.DOTALL)
SOUND = re.compile(rb"ID3|\xff[\xe0-\xff]|....ftyp|OggS|fLaC|RIFF|\x1aE\xdf\xa3|G[\0-\x5f]", re.DOTALL)
WORD = re.compile(rb"\\u\w{4}|\\[a-z\\]|(?:[\w.:/?&=%@+~-]|\\/){8,2000}")  # or an escape in JSON
ADDRESS_LIKE = re.compile(r"(?=.*[a-zA-Z]).*([\d/]|\w\.\w)")
NOT_IN_TEXT = bytes(range(9))


class _PlaylistError(FetchError):
    def __init__(self, host: str, entries: list[tuple[hls.Link, str]]) -> None:
        super().__init__(f"{host} sent a playlist that leads to no audio", permanent=True)
        self.entries = entries


class _DoubtfulError(FetchError):
    """The download does not start like any audio format, so another of its addresses may be better."""


def is_binary(data: bytes) -> bool:
    """Whether it is binary, as audio is.

    UTF-16 text has zero bytes too, but starts with a byte order mark.
    """
    if data.startswith((b"\xff\xfe", b"\xfe\xff")) and data[:100].count(0) > min(len(data), 100) / 3:
        return False
    return len(data) - len(data.translate(None, NOT_IN_TEXT)) > 8


async def download(web: Web, source: Source, episode: Episode, path: Path, *, local: bool) -> str:
    """Gives the audio's SHA-256. Always from the start: inserted adverts can change the bytes each time."""
    return await _first_offer(
        hls.Link(web, source, episode.url, local), episode, lambda sound: _save(sound, path)
    )


async def download_start(
    web: Web, source: Source, episode: Episode, path: Path, size: int, seconds: float, *, local: bool
) -> bool:
    """Saves the first `size` bytes or so, or what comes within `seconds`. Gives whether that is all.

    Unless `size` is `TASTE`, an MP4 is read on past it, because its index may come last.
    """
    deadline = asyncio.get_running_loop().time() + seconds

    async def save(sound: AsyncIterator[bytes]) -> bool:
        with path.open("wb") as file, suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                wanted = size
                async for piece in sound:
                    if size > TASTE and not file.tell() and piece[4:8] == b"ftyp" and b"moov" not in piece:
                        wanted = AUDIO.size
                    file.write(piece)
                    if file.tell() >= wanted:
                        return False
                return True
        if not path.stat().st_size:
            raise FetchError("no audio came in time")
        return False

    return await _first_offer(hls.Link(web, source, episode.url, local), episode, save)


async def download_sidecars(web: Web, source: Source, episode: Episode, audio: Path, *, local: bool) -> bool:
    """The publisher's transcripts and chapters that are not beside the audio yet. Says whether any came.

    An episode does without either.
    """

    async def fetch(url: str, limits: Limits) -> bytes:
        with suppress(FetchError):
            async with web.get(source, url, limits, local=local) as reply:
                return b"".join([piece async for piece in reply.body()])
        return b""

    found: dict[str, bytes] = {}
    if not any(audio.with_suffix(suffix).exists() for suffix in TRANSCRIPT_FORMS):
        # Only the worker can tell whether one fits the audio, so it gets a choice.
        urls = episode.transcript_urls(base_language(source.language))[:MOST_TRANSCRIPTS]
        for document in await asyncio.gather(*(fetch(url, TRANSCRIPT) for url in urls)):
            forms = (suffix for suffix, form in TRANSCRIPT_FORMS.items() if form.search(document))
            if suffix := next((suffix for suffix in forms if suffix not in found), None):
                found[suffix] = await asyncio.to_thread(_scrubbed_words, document, source)
    if not audio.with_suffix(".chapters").exists():
        document = await fetch(episode.chapters_url, CHAPTERS) if episode.chapters_url else b""
        if chapters := await asyncio.to_thread(_scrubbed_chapters, document, episode, source):
            found[".chapters"] = json.dumps({"chapters": chapters}).encode()
    for suffix, document in found.items():
        await _save(_whole(document), audio.with_suffix(suffix))
    return bool(found)


async def _whole(document: bytes) -> AsyncIterator[bytes]:
    yield document


def _scrubbed_words(document: bytes, source: Source) -> bytes:
    """Transcripts are published too. Words go whole, which harms neither their format nor their encoding."""

    @cache
    def safe(word: bytes) -> bytes:
        text = word.decode().replace("\\/", "/")
        return word if not ADDRESS_LIKE.match(text) or scrub(text, source) == text else b"..."

    return WORD.sub(lambda word: safe(word[0]), document)


def _scrubbed_chapters(document: bytes, episode: Episode, source: Source) -> object:
    """The chapters in `document`, or else the feed's own. Titles are published, so secrets are removed."""

    def safe(table: dict[str, object]) -> dict[str, object]:
        return (
            table | {"title": scrub(title, source)} if isinstance(title := table.get("title"), str) else table
        )

    with suppress(ValueError, LookupError, TypeError, RecursionError):
        if chapters := json.loads(document, object_hook=safe)["chapters"]:
            return chapters
    return [safe({"startTime": at, "title": title}) for at, title in episode.chapters]


async def _first_offer(
    feed: hls.Link, episode: Episode, save: Callable[[AsyncIterator[bytes]], Awaitable[T]]
) -> T:
    """Tries each of the episode's addresses in turn, and the entries of any that is a playlist."""
    untried = [(feed, url) for url in (episode.url, *episode.other_urls)]
    doubtful: list[tuple[hls.Link, str]] = []  # for the decoder to judge, if nothing else works
    failures: list[FetchError] = []
    while untried or doubtful:
        sure = bool(untried) and len(untried) + len(doubtful) > 1
        base, address = (untried or doubtful).pop(0)
        try:
            async with aclosing(_sound(base.follow(address), sure=sure)) as sound:
                return await save(sound)
        except _DoubtfulError:
            doubtful.append((base, address))
        except FetchError as error:
            failures.append(error)
            if isinstance(error, _PlaylistError):
                room = MOST_ADDRESSES - len(failures) - len(untried) - len(doubtful)
                untried[:0] = error.entries[: max(0, room)]
    # One that may pass keeps the episode alive; a playlist's entries say more than the playlist.
    raise min(failures, key=lambda error: (error.permanent, isinstance(error, _PlaylistError)))


async def _sound(link: hls.Link, *, sure: bool) -> AsyncGenerator[bytes]:
    """Types and extensions lie, so the content counts. Some servers put a page ahead of the audio."""
    start = bytearray()
    async with link.get(AUDIO, {}) as reply:
        if reply.is_broadcast:
            raise FetchError(f"{reply.host} sends a live stream, not an episode", permanent=True)
        async for piece in (body := reply.body()):
            new = max(100, len(start) - 1024)
            start += piece
            if DOCUMENT.match(start):
                raise FetchError(f"{reply.host} sent a picture or a document, not audio")
            if is_binary(bytes(start[:100] + start[new:])):
                if sure and not SOUND.match(start):
                    raise _DoubtfulError(reply.host)
                yield bytes(start)
                async for rest in body:
                    yield rest
                return
            if len(start) > playlist.MOST_BYTES:
                break
    text = bytes(start)
    if not playlist.is_playlist(text, reply.headers.get("content-type", ""), urlsplit(reply.url).path):
        raise FetchError(
            f"{reply.host} sent {'a web page or other text, not audio' if text else 'an empty file'}"
        )
    if not playlist.is_hls(text):
        raise _PlaylistError(
            reply.host, [(link.redirected(reply), entry) for entry in playlist.entries(text)]
        )
    async for piece in _bounded(hls.download(link.web, link.source, reply, text), reply.host):
        yield piece


async def _bounded(segments: AsyncIterator[bytes], host: str) -> AsyncIterator[bytes]:
    """An episode in many parts has the limits of one."""
    size, end = 0, time.monotonic() + AUDIO.seconds
    async for segment in segments:
        if (size := size + len(segment)) > AUDIO.size:
            raise FetchError(f"{host} sends more than the limit of {AUDIO.size / 1e6:g} MB", permanent=True)
        if time.monotonic() > end:
            raise FetchError(f"{host} was still sending at the limit of {AUDIO.seconds:g} seconds")
        yield segment


async def _save(content: AsyncIterator[bytes], path: Path) -> str:
    draft, digest = path.with_name(f"{path.name}.part"), hashlib.sha256()
    try:
        with draft.open("wb") as file:
            async for piece in content:
                digest.update(piece)
                file.write(piece)
            if not file.tell():
                raise FetchError("the server sent an empty file")
        await asyncio.to_thread(put_in_place, draft, path)
    finally:
        draft.unlink(missing_ok=True)
    return digest.hexdigest()
