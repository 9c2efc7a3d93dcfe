"""How we introduce ourselves to a source's servers."""

from base64 import b64encode
from urllib.parse import SplitResult, unquote, urlsplit

from bnsumd.config import Source

USER_AGENT = "bnsumd/0.1 (podcast client)"


def headers_for(source: Source, url: str) -> dict[str, str]:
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
