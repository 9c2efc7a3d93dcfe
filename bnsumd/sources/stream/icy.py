"""Old Shoutcast servers answer "ICY 200 OK", which is HTTP/1.0 in all but its first word."""

import ssl
from functools import cache, cached_property
from typing import Any

import httpcore
import httpx

from bnsumd.sources.http import Web

ICY = b"ICY "
# One for all connections: a dead station is tried all day, and each would leave a megabyte to the collector.
_trust = cache(httpx.create_ssl_context)


class RadioWeb(Web):
    @cached_property
    def _transport(self) -> httpx.AsyncHTTPTransport:
        transport = httpx.AsyncHTTPTransport(verify=_trust())
        # httpx has no argument for the network backend.
        transport._pool = httpcore.AsyncConnectionPool(_trust(), network_backend=_Backend())
        return transport


class _Backend(httpcore.AsyncNetworkBackend):
    async def connect_tcp(self, *arguments: Any, **options: Any) -> httpcore.AsyncNetworkStream:
        plain: Any = httpcore.AnyIOBackend()
        return _Translated(await plain.connect_tcp(*arguments, **options))


class _Translated(httpcore.AsyncNetworkStream):
    def __init__(self, inner: httpcore.AsyncNetworkStream) -> None:
        self._inner, self._begun = inner, False

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        data = await self._inner.read(max_bytes, timeout)
        if self._begun:
            return data
        self._begun = True
        while len(data) < len(ICY) and (more := await self._inner.read(max_bytes, timeout)):
            data += more
        return b"HTTP/1.0 " + data.removeprefix(ICY) if data.startswith(ICY) else data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        await self._inner.write(buffer, timeout)

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.AsyncNetworkStream:
        return _Translated(await self._inner.start_tls(ssl_context, server_hostname, timeout))
