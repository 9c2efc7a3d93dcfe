"""What went wrong with a request, in words that may be logged and published: a host, never an address."""

import socket
import ssl
import time
from collections.abc import Iterator
from email.utils import mktime_tz, parsedate_tz

import httpx

from bnsumd.errors import BnsumdError

MEANINGS = {
    401: "wants a login; check the source's username and password",
    403: "refuses us; check the source's address and login, or set its user_agent",
    404: "has nothing at that address",
    410: "says that it is gone for good",
    429: "asks for fewer requests",
}


class FetchError(BnsumdError):
    def __init__(
        self,
        message: str,
        *,
        retry_after: float | None = None,
        permanent: bool = False,
        may_be_stream: bool = False,
    ) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds, as the server asked
        self.permanent = permanent  # asking again would give the same
        self.may_be_stream = may_be_stream  # what came is not a feed, but may be radio


def refusal(host: str, response: httpx.Response) -> FetchError:
    status = response.status_code
    meaning = MEANINGS.get(status, "has a fault of its own" if status >= 500 else "gave an unexpected answer")
    return FetchError(f"{host} {meaning} (HTTP {status})", retry_after=_retry_after(response))


def breakdown(host: str, error: Exception) -> FetchError:
    for cause in _causes(error):
        if isinstance(cause, socket.gaierror):
            return FetchError(f"cannot find {host}; check the address, the network and any DNS filter")
        if isinstance(cause, ssl.SSLCertVerificationError):
            return FetchError(f"the certificate of {host} is not trusted ({cause.verify_message})")
    if isinstance(error, httpx.TimeoutException | TimeoutError):
        return FetchError(f"{host} did not answer in time")
    if isinstance(error, httpx.ConnectError):
        return FetchError(f"cannot connect to {host}")
    return FetchError(
        f"{host} broke off, or does not speak HTTP",
        may_be_stream=isinstance(error, httpx.RemoteProtocolError),
    )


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
