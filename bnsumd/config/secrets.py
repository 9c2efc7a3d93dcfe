"""Keeps a feed's password and tokens out of logs and of what is published.

A token can be any part of an address, even a plain word or a part of the host's name, so doubt hides it.
"""

import re
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote, urlsplit

if TYPE_CHECKING:
    from bnsumd.config import Source

HIDDEN = "…"
ADDRESS = re.compile(r"(https?|icy)://(?:[^\s/]*@)?([\w.:\[\]-]*)([/?#][^\s\"<>]*)?", re.IGNORECASE)
SCHEMELESS = re.compile(r"[\w.-]+\.[a-z]{2,}(:\d+)?/", re.IGNORECASE)
OWN_TOKEN = re.compile(r"(?<=/)[0-9a-f]{32}\b")  # it names a folder, so errors about files hold it
NUMERIC_HOST = re.compile(r"[\d.]+|.*:.*")
DOMAIN = re.compile(r"[^.]+(\.(ac|com?|edu|go?v|net?|org?)\.[a-z]{2}|\.[^.]+)?\.?$")
LOCAL_DOMAIN = re.compile(r"(?<![^.])(localhost|local|lan|internal|invalid)$")
# Words, dates, short numbers and numbered words do not look random.
RANDOM = re.compile(
    r"""(?![A-Z]?[a-z]{4,}\d{1,4}$) (?=.*\d) (?=.*[a-zA-Z]) .{6,}
      | (?=.*[a-z][A-Z].*[a-z][A-Z]) .{8,}
      | (?=.*[^aeiouy\d]{6}) .{10,}
      | [A-Z]{8,} | \d{12,} | .{20,}""",
    re.VERBOSE,
)
LONG_TOKEN = 16  # characters; the pages and hosts of public feeds often have shorter ids
PRIVATE_WORDS = re.compile(r"private|premium|member|subscriber|secret|token|auth(?!or)|\bkey\b|\bplus\b")
COMMON_WORDS = re.compile(
    r"""(feed|podcast|episode|show|program|programme|bulletin|newscast|item|file)s? | audio|media|radio|index
      | rss|atom|xml|news|world|daily|hourly|latest|morning|evening | www|static|content | 20\d\d""",
    re.VERBOSE,
)


def redact(text: str) -> str:
    """Cuts each address in `text` down to its scheme and domain, and hides our own feed's token."""

    def shortened(url: re.Match[str]) -> str:
        host, port = re.split(r"(?=:\d*$)|$", url[2], maxsplit=1)
        shown = _domain(host)
        rest = f"/{HIDDEN}" if len(url[3] or "") > 1 else url[3] or ""
        return f"{url[1]}://{shown if shown in (host, HIDDEN) else HIDDEN + shown}{port}{rest}"

    return OWN_TOKEN.sub(HIDDEN, ADDRESS.sub(shortened, text))


def domain_of(url: str) -> str:
    """As "example.org": a name for a source that has no better one."""
    try:
        return _domain(urlsplit(url).hostname or HIDDEN).replace(HIDDEN, "Untitled")
    except ValueError:
        return "Untitled"


def server_name(host: str, source: "Source") -> str:
    """What messages call a server: its host's name, unless that may hold a token."""
    own = host == urlsplit(source.location).hostname
    if NUMERIC_HOST.fullmatch(host) or source.private is False:
        return host
    if not _repeats(host, source) and not _looks_random(host.removesuffix(_domain(host))):
        return host
    domain = _domain(host)
    if own or domain == HIDDEN or _repeats(domain, source):
        return f'{"the" if own else "a"} server of "{source.name}"'
    return f"a server at {domain}"


def publishable(url: str, source: "Source", *, audio: bool = False) -> str | None:
    """`url`, as found in the source's feed, if anyone may see it. Doubt costs no more than a link."""
    try:
        link = urlsplit(url)
    except ValueError:
        return None
    signed = PRIVATE_WORDS.search(link.query.lower()) or "sig" in link.query.lower()
    if link.scheme not in ("http", "https") or not link.hostname or "@" in link.netloc or signed:
        return None
    if _is_public(source):
        return url
    private = _is_private(source)
    random = _looks_random(f"{link.path} {link.fragment}", 0 if audio or private else LONG_TOKEN)
    may_hold_token = link.query or random or _looks_random(link.hostname, LONG_TOKEN) or _repeats(url, source)
    return None if may_hold_token or (audio and private) else url


def scrub(text: str, source: "Source") -> str:
    """A title from the source, less any address or word in it that may give a secret away."""
    if _is_public(source):
        return text
    feed = urlsplit(source.location)
    signed = [value for key, value in parse_qsl(feed.query) if PRIVATE_WORDS.search(key.lower())]
    tokens = [part.lower() for part in _parts(_secret_text(source)) if _looks_random(part, 8)]

    def judged(match: re.Match[str]) -> str:
        word = match[0]
        if address := ADDRESS.search(f"https://{word}" if SCHEMELESS.match(word) else word):
            secret = not publishable(address[0], source) or _repeats(word, source)
        else:
            secret = bool(re.search(r"\w[./?=@]\w", word)) and _repeats(word, source)
        return HIDDEN if secret or any(token in word.lower() for token in tokens) else word

    text = re.sub("[!-~]+", judged, text)
    for secret in (unquote(feed.password or ""), _password(source), *signed):
        text = text.replace(secret, HIDDEN) if len(secret) > 3 else text
    return text


def may_hold_token(text: str, feed_address: str) -> bool:
    feed = urlsplit(feed_address)
    return _looks_random(text) or any(
        part in text.lower() for part in _parts(f"{feed.path}/{feed.query}".lower())
    )


def _domain(host: str) -> str:
    """The part of a host's name that its owner registered, unless even that looks like a token."""
    if NUMERIC_HOST.fullmatch(host):
        return host
    domain = LOCAL_DOMAIN.search(host) or DOMAIN.search(host)
    found = domain[0] if domain else host
    return HIDDEN if _looks_random(found, 8) and re.search(r"\d", found) else found


def _parts(address: str) -> list[str]:
    return re.findall(r"[\w-]{4,}", unquote(address))


def _looks_random(text: str, shortest: int = 0) -> bool:
    words = re.findall(r"[a-zA-Z0-9]+", unquote(text))
    return any(len(word) >= shortest and RANDOM.fullmatch(word) for word in words)


def _is_public(source: "Source") -> bool:
    return source.private is False or not (_is_private(source) or _possible_secrets(source))


def _is_private(source: "Source") -> bool:
    feed = urlsplit(source.location)
    has_login = source.username or source.password or "@" in feed.netloc
    says_so = PRIVATE_WORDS.search(f"{feed.hostname}{feed.path}".lower())
    return bool(source.private or has_login or feed.query or says_so)


def _repeats(text: str, source: "Source") -> bool:
    return any(part in unquote(text).lower() for part in _possible_secrets(source))


def _password(source: "Source") -> str:
    return source.password.get_secret_value() if source.password else ""


def _secret_text(source: "Source") -> str:
    """All of the source's address and login but its domain."""
    feed = urlsplit(source.location)
    subdomain = (feed.hostname or "").removesuffix(_domain(feed.hostname or ""))
    return "/".join(
        filter(None, (subdomain, feed.username, feed.password, feed.path, feed.query, _password(source)))
    )


def _possible_secrets(source: "Source") -> list[str]:
    """A token can look like any word, so a part of the address is cleared only if it tells nothing new."""
    name = re.sub(r"[\W_]", "", source.name.lower())
    shown_anyway = f"{name} {domain_of(source.location)}"

    def uncommon(part: str) -> str:
        return "".join(word for word in re.split("[-_]", part) if not COMMON_WORDS.fullmatch(word))

    return [part for part in _parts(_secret_text(source).lower()) if uncommon(part) not in shown_anyway]
