"""Guarded and bounded HTTP for feeds, downloads and streams.

Each redirect passes the address guard, and carries only the login that is its due. Failures are in words that
may be published.
"""

import asyncio
import socket
import ssl
import time
import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from functools import cache, partial
from importlib.metadata import version
from typing import Any, Self
from urllib.parse import SplitResult, unquote, urlsplit

import httpcore
import httpx

from bnsumd.config import Source
from bnsumd.config.secrets import server_name
from bnsumd.errors import BnsumdError
from bnsumd.sources import guard

PIECE = 256 * 1024
PROGRESS = 32 * 1024  # bytes that must come within each spell of patience
NETWORK_ERRORS = (httpcore.TimeoutException, httpcore.NetworkError, httpcore.ProtocolError, OSError)
MEANINGS = {
    401: "wants a login; check the source's username and password",
    403: "refuses us; check the source's address and login, or set its user_agent",
    404: "has nothing at that address",
    410: "says that it is gone for good",
    429: "asks for fewer requests",
}
USER_AGENT = f"bnsumd/{version('bnsumd')} (podcast client)"
MOST_REDIRECTS = 20
FEEDS_AT_ONCE = 32
COOKIE_BYTES = 8000
TEMPORARY, PERMANENT = (302, 303, 307), (301, 308)
CONNECT_SECONDS = 8  # for each of a host's addresses
ICY = b"ICY "
# Once: a dead station is tried all day, and each try would leave a megabyte to the collector.
certificates = cache(httpx.create_ssl_context)


async def send(request: httpx.Request, address: str) -> httpx.Response:
    """Connects to `address`, whatever the request's host resolves to by now."""
    url = request.url
    pinned = httpcore.URL(scheme=url.raw_scheme, host=address, port=url.port, target=url.raw_path)
    connection = httpcore.AsyncHTTPConnection(
        pinned.origin, certificates() if url.scheme == "https" else None, network_backend=_Backend()
    )
    answer = await connection.handle_async_request(
        httpcore.Request(
            request.method,
            pinned,
            headers=[*request.headers.raw, (b"Connection", b"close")],
            extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": CONNECT_SECONDS}},
        )
    )
    return httpx.Response(answer.status, headers=answer.headers, stream=_Body(answer), request=request)


class FetchError(BnsumdError):
    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        retry_after: float | None = None,
        permanent: bool = False,
    ) -> None:
        super().__init__(message)
        self.status = status  # of the server's refusal
        self.retry_after = retry_after  # seconds, as the server asked
        self.permanent = permanent  # asking again would give the same


class NoAnswerError(FetchError):
    """The server could not be reached, or broke off."""


def refusal(host: str, response: httpx.Response) -> FetchError:
    status = response.status_code
    meaning = MEANINGS.get(status, "has a fault of its own" if status >= 500 else "gave an unexpected answer")
    return FetchError(f"{host} {meaning} (HTTP {status})", status=status, retry_after=_retry_after(response))


def breakdown(host: str, error: Exception) -> FetchError:
    """Words a network error afresh, since its own message may name a secret host."""
    for cause in _causes(error):
        if isinstance(cause, socket.gaierror):
            return NoAnswerError(f"cannot find {host}; check the address, the network and any DNS filter")
        if isinstance(cause, ssl.SSLCertVerificationError):
            fault = cause.verify_message.partition(",")[0]
            return NoAnswerError(f"the certificate of {host} is not trusted ({fault})")
    if isinstance(error, httpcore.TimeoutException | TimeoutError):
        return NoAnswerError(f"{host} did not answer in time")
    if isinstance(error, httpcore.ConnectError):
        return NoAnswerError(f"cannot connect to {host}")
    return NoAnswerError(f"{host} broke off, or does not speak HTTP")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _retry_after(response: httpx.Response) -> float | None:
    value = response.headers.get("retry-after", "").strip()
    if value.isdecimal():
        return float(value)
    try:
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date else None
    except (ValueError, OverflowError):
        return None


@dataclass(frozen=True, slots=True)
class Limits:
    size: int  # bytes, once decompressed
    seconds: float  # for the whole body
    patience: float = 20  # seconds to wait for an answer, or for progress


@dataclass(frozen=True, slots=True)
class Reply:
    url: str  # after redirects
    host: str  # as messages may name it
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

    @property
    def base(self) -> str:
        """The address without its login, which relative links must not inherit."""
        return str(httpx.URL(self.url).copy_with(userinfo=b""))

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
            except NETWORK_ERRORS as error:
                raise breakdown(self.host, error) from None
            self._check_size(size + len(chunk))
            yield chunk
            if (size + len(chunk)) // PROGRESS > size // PROGRESS:
                due = clock() + self.limits.patience
            size += len(chunk)
        raise FetchError(f"{self.host} was still sending at the limit of {self.limits.seconds:g} seconds")

    def _inflate(self, inflater: "zlib._Decompress", chunk: bytes) -> Iterator[bytes]:
        """Decompresses in pieces, so that the size limit can stop a compression bomb. httpx would not."""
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


class Web:
    """The HTTP client of one event loop. It keeps each source's cookies apart, for as long as it lives."""

    def __init__(self) -> None:
        self.feed_places = asyncio.Semaphore(FEEDS_AT_ONCE)
        # One feed at a time: more would take more memory and, under the interpreter lock, no less time.
        self.reader = ThreadPoolExecutor(1, "feed-reader")
        self._resolver = ThreadPoolExecutor(8, "resolver")
        self._cookies: defaultdict[tuple[str, str], httpx.Cookies] = defaultdict(httpx.Cookies)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for threads in (self.reader, self._resolver):
            threads.shutdown(wait=False, cancel_futures=True)

    @asynccontextmanager
    async def get(
        self, source: Source, url: str, limits: Limits, *, local: bool, headers: Mapping[str, str] = {}
    ) -> AsyncIterator[Reply]:
        """Raises on failure. `local` allows local addresses, until a hop leaves the local network."""
        target, moved_to, permanent = _checked(url, "the feed gives"), None, True
        end = asyncio.get_running_loop().time() + 2 * limits.patience
        local = local and not source.public_only
        for _ in range(MOST_REDIRECTS + 1):
            host = server_name(target.host, source)
            try:
                async with asyncio.timeout_at(end), asyncio.timeout(limits.patience):
                    response, local = await self._send(source, target, headers, local)
            except guard.LocalAddressError:
                why = guard.PUBLIC_ONLY if source.public_only else guard.NOT_LOCAL
                raise FetchError(f"refused to request {host}: it is {why}") from None
            except NETWORK_ERRORS as error:
                raise breakdown(host, error) from None
            status = response.status_code
            try:
                if status in (200, 203, 304) or (status == 206 and "Range" in headers):
                    yield Reply(str(target), host, local, moved_to, response, limits)
                    return
                if status not in TEMPORARY + PERMANENT or "location" not in response.headers:
                    raise refusal(host, response)
            finally:
                await response.aclose()
            target = _checked(response.headers["location"], f"{host} redirects to", target)
            permanent = permanent and status in PERMANENT
            moved_to = str(target) if permanent else moved_to
        raise FetchError(f"{host} redirects more than {MOST_REDIRECTS} times")

    async def _send(
        self, source: Source, url: httpx.URL, headers: Mapping[str, str], local: bool
    ) -> tuple[httpx.Response, bool]:
        """The answer, and whether it came from the local network."""
        look_up = partial(guard.resolve, url.raw_host.decode(), url.port or 0, allow_local=local)
        addresses = await asyncio.get_running_loop().run_in_executor(self._resolver, look_up)
        headers = {"Accept": "*/*", **headers, **_identity(source, str(url))}
        request = httpx.Request("GET", url.copy_with(userinfo=b""), headers=headers)
        cookies = self._cookies[source.name, source.key]
        request.headers.encoding = "latin-1"  # a cookie goes back byte for byte
        cookies.set_cookie_header(request)
        for address in addresses:
            try:
                response = await send(request, address)
                break
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                if address == addresses[-1]:
                    raise
        if "set-cookie" in response.headers:
            _remember(cookies, response)
        return response, guard.is_local(address)


def _remember(cookies: httpx.Cookies, response: httpx.Response) -> None:
    """A server that piles cookies up would in the end refuse our requests as too long."""
    if sum(len(cookie.name) + len(cookie.value or "") for cookie in cookies.jar) > COOKIE_BYTES:
        cookies.clear()
    copy = httpx.Response(response.status_code, headers=response.headers.raw, request=response.request)
    copy.headers.encoding = "latin-1"
    cookies.extract_cookies(copy)


def _checked(address: str, whose: str, base: httpx.URL | None = None) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = base.join(address) if base else httpx.URL(address)
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536:
            return url
    raise FetchError(f"{whose} something that is not a web address", permanent=True)


def _identity(source: Source, url: str) -> dict[str, str]:
    """The source's login goes to its own server only, and never from HTTPS down to HTTP."""
    headers = {"User-Agent": source.user_agent or USER_AGENT}
    target, home = urlsplit(url), urlsplit(source.location)
    login = _login_in(target)
    if _same_server(home, target):
        password = source.password.get_secret_value() if source.password else ""
        configured = f"{source.username or ''}:{password}" if source.username or password else None
        login = configured or login or _login_in(home)
    if login:
        headers["Authorization"] = f"Basic {b64encode(login.encode()).decode()}"
    return headers


def _login_in(url: SplitResult) -> str | None:
    return None if url.username is None else f"{unquote(url.username)}:{unquote(url.password or '')}"


def _same_server(home: SplitResult, target: SplitResult) -> bool:
    ports = [None if url.port in (80, 443) else url.port for url in (home, target)]
    return (
        home.hostname == target.hostname and ports[0] == ports[1] and target.scheme in (home.scheme, "https")
    )


class _Body(httpx.AsyncByteStream):
    def __init__(self, answer: httpcore.Response) -> None:
        self._answer = answer

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._answer.aiter_stream()

    async def aclose(self) -> None:
        await self._answer.aclose()


class _Backend(httpcore.AsyncNetworkBackend):
    async def connect_tcp(self, *arguments: Any, **options: Any) -> httpcore.AsyncNetworkStream:
        plain: Any = httpcore.AnyIOBackend()
        return _IcyStream(await plain.connect_tcp(*arguments, **options))


class _IcyStream(httpcore.AsyncNetworkStream):
    """Shoutcast's "ICY 200 OK" is HTTP/1.0 in all but its first word."""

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
        return _IcyStream(await self._inner.start_tls(ssl_context, server_hostname, timeout))
