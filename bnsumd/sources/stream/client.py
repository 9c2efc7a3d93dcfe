"""The feeds' guarded HTTP, for a thread that blocks and for a body without end."""

import asyncio
import math
import sys
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Self
from urllib.parse import urljoin

from bnsumd.config import Source
from bnsumd.errors import BnsumdError
from bnsumd.sources.http import Limits, Reply
from bnsumd.sources.stream.icy import RadioWeb

SILENCE_SECONDS = 10
WHOLE_SECONDS = 45  # for a playlist or a segment
CONNECTING = Limits(sys.maxsize, math.inf, SILENCE_SECONDS)
# Silence in a variable-rate stream is a trickle, so only a full stop counts as a stall.
ENDLESS = Limits(sys.maxsize, math.inf, patience=1e9)
HEAD_BYTES = 16


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    local: bool = True  # only the user, and servers on the local network, may point into it

    def follow(self, address: str) -> "Link":
        with suppress(ValueError):
            if (url := urljoin(self.url, address)).lower().startswith(("http://", "https://")):
                return Link(url, self.local)
        raise BnsumdError("the station's playlist names something that is not a web address")


class Body:
    def __init__(self, reply: Reply, runner: asyncio.Runner) -> None:
        self.reply, self.link = reply, Link(reply.url, reply.local)
        self._runner, self._chunks = runner, replace(reply, limits=ENDLESS).body()
        self._head = b""

    def head(self) -> bytes:
        """The first bytes, which are still to be read."""
        while len(self._head) < HEAD_BYTES and (chunk := self._next()):
            self._head += chunk
        return self._head

    def chunks(self) -> Iterator[bytes]:
        if self._head:
            yield self._head
        yield from iter(self._next, b"")

    def read(self, limit: int) -> bytes:
        data, deadline = bytearray(), time.monotonic() + WHOLE_SECONDS
        for chunk in self.chunks():
            data += chunk
            if len(data) > limit:
                raise BnsumdError(f"{self.reply.host} sends more than the limit of {limit / 1e6:g} MB")
            if time.monotonic() > deadline:
                raise BnsumdError(f"{self.reply.host} sends too slowly")
        return bytes(data)

    def _next(self) -> bytes:
        try:
            return self._runner.run(asyncio.wait_for(anext(self._chunks, b""), SILENCE_SECONDS))
        except TimeoutError:
            raise BnsumdError(f"{self.reply.host} stays connected but sends nothing") from None


class Client:
    def __init__(self, source: Source) -> None:
        self._source, self._runner, self._web = source, asyncio.Runner(), RadioWeb()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._runner.run(self._web.__aexit__())
        self._runner.close()

    @contextmanager
    def get(self, link: Link, byte_range: str | None = None) -> Iterator[Body]:
        headers = {"Range": byte_range} if byte_range else {}
        request = self._web.get(self._source, link.url, CONNECTING, local=link.local, headers=headers)
        opened = AsyncExitStack()
        try:
            reply = self._runner.run(opened.enter_async_context(request))
            if byte_range and reply.response.status_code != HTTPStatus.PARTIAL_CONTENT:
                raise BnsumdError(f"{reply.host} does not serve the byte ranges that its playlist names")
            yield Body(reply, self._runner)
        finally:
            self._runner.run(opened.aclose())
