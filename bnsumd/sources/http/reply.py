"""An answer whose body is read within limits of size, time and pace."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass

import httpx

from bnsumd.sources.http.failures import FetchError, breakdown

PIECE = 256 * 1024
PROGRESS = 32 * 1024  # bytes that must come within each spell of patience


@dataclass(frozen=True, slots=True)
class Limits:
    size: int  # bytes, once decompressed
    seconds: float  # for the whole body
    patience: float = 20  # seconds to wait for an answer, or for progress


@dataclass(frozen=True, slots=True)
class Reply:
    url: str  # after redirects
    host: str
    local: bool  # every hop was on the local network
    moved_to: str | None  # where permanent redirects alone led
    response: httpx.Response
    limits: Limits

    @property
    def headers(self) -> httpx.Headers:
        return self.response.headers

    @property
    def is_broadcast(self) -> bool:
        return any(name.startswith(("icy-", "ice-")) for name in self.headers)

    async def body(self) -> AsyncIterator[bytes]:
        stated = self.headers.get("content-length", "")
        self._check_size(int(stated) if stated.isdecimal() else 0)
        compressed = self.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate")
        inflater, size = zlib.decompressobj(zlib.MAX_WBITS | 32), 0
        async for chunk in self._paced():
            for piece in self._inflate(inflater, chunk) if compressed else [chunk]:
                size += len(piece)
                self._check_size(size)
                yield piece
                await asyncio.sleep(0)  # a fast server must not keep other requests waiting
            if inflater.eof:
                return
        if compressed:
            raise FetchError(f"{self.host} broke off")

    async def _paced(self) -> AsyncIterator[bytes]:
        clock, chunks = asyncio.get_running_loop().time, self.response.aiter_raw()
        end, due, size = clock() + self.limits.seconds, clock() + self.limits.patience, 0
        while clock() < end:
            try:
                async with asyncio.timeout_at(due):
                    chunk = await anext(chunks)
            except StopAsyncIteration:
                return
            except TimeoutError:
                raise FetchError(f"{self.host} stalled, or sends too slowly") from None
            except (httpx.TransportError, OSError) as error:
                raise breakdown(self.host, error) from None
            self._check_size(size + len(chunk))
            yield chunk
            if (size + len(chunk)) // PROGRESS > size // PROGRESS:
                due = clock() + self.limits.patience
            size += len(chunk)
        raise FetchError(f"{self.host} was still sending at the limit of {self.limits.seconds:g} seconds")

    def _inflate(self, inflater: "zlib._Decompress", chunk: bytes) -> Iterator[bytes]:
        """In pieces, where httpx would blow a bomb up whole."""
        try:
            while piece := inflater.decompress(chunk, PIECE):
                yield piece
                chunk = inflater.unconsumed_tail
        except zlib.error:
            raise FetchError(f"{self.host} sent damaged compressed data") from None

    def _check_size(self, size: int) -> None:
        if size > self.limits.size:
            message = f"{self.host} sends more than the limit of {self.limits.size / 1e6:g} MB"
            raise FetchError(message, permanent=True)
