"""Keeps a private feed's password and tokens out of logs and of what is published.

A token can be any part of an address but its host, so logs show no more of an address than that.
"""

import re
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

if TYPE_CHECKING:
    from bnsumd.config import Source

ADDRESS = re.compile(r"(https?|icy)://(?:[^\s/]*@)?([\w.:\[\]-]*)([/?#][^\s\"<>]*)?", re.IGNORECASE)
# Words, dates, short numbers and numbered words do not look random.
OPAQUE = re.compile(
    r"""(?![A-Z]?[a-z]{4,}\d{1,4}$) (?=.*\d) (?=.*[a-zA-Z]) .{6,}
      | (?=.*[a-z][A-Z].*[a-z][A-Z]) .{8,}
      | (?=.*[^aeiouy\d]{6}) .{10,}
      | [A-Z]{8,} | \d{12,} | .{20,}""",
    re.VERBOSE,
)
OPAQUE_LABEL = re.compile(r"(?=[a-z]*\d)[a-z\d]{16,}")  # in a host name, where digits are common
PRIVATE_WORDS = re.compile(r"private|premium|member|subscriber|secret|token|auth(?!or)|\bkey\b|\bplus\b")
COMMON_WORDS = re.compile(
    r"""(feed|podcast|episode|show|program|programme|bulletin|newscast|item)s? | audio|media|radio|index
      | rss|atom|xml|news|world|daily|hourly|latest|morning|evening | 20\d\d""",
    re.VERBOSE,
)


def redact(text: str) -> str:
    """Cuts each address in `text` down to its scheme and host."""
    return ADDRESS.sub(
        lambda url: f"{url[1]}://{url[2]}{'/…' if len(url[3] or '') > 1 else url[3] or ''}", text
    )


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or "the server"
    except ValueError:
        return "the server"


def publishable(url: str, source: "Source", *, audio: bool = False) -> str | None:
    """`url`, as found in the source's feed, if anyone may see it. Doubt costs no more than a link."""
    try:
        link = urlsplit(url)
    except ValueError:
        return None
    signed = PRIVATE_WORDS.search(link.query.lower()) or "sig" in link.query.lower()
    if link.scheme not in ("http", "https") or not link.hostname or "@" in link.netloc or signed:
        return None
    if source.private is False:
        return url
    feed, opaque = urlsplit(source.location), _looks_random(f"{link.path} {link.fragment}")
    suspects = _possible_secrets(source, feed)
    if source.private or _looks_private(source, feed):
        risky = audio or opaque
    elif suspects:
        # Most public feeds have such an address too, and their episodes' pages look random.
        risky = audio and opaque
    else:
        return url
    shown = unquote(url).lower()
    return None if risky or link.query or any(suspect in shown for suspect in suspects) else url


def may_hold_token(text: str, feed_address: str) -> bool:
    feed = urlsplit(feed_address)
    return _looks_random(text) or any(part in text.lower() for part in _parts(f"{feed.path}/{feed.query}"))


def _parts(address: str) -> list[str]:
    return re.findall(r"[\w-]{4,}", unquote(address).lower())


def _looks_random(text: str) -> bool:
    return any(OPAQUE.fullmatch(word) for word in re.findall(r"[a-zA-Z0-9]+", unquote(text)))


def _looks_private(source: "Source", feed: SplitResult) -> bool:
    has_login = source.username or source.password or "@" in feed.netloc
    return bool(has_login or feed.query or PRIVATE_WORDS.search(f"{feed.hostname}{feed.path}".lower()))


def _possible_secrets(source: "Source", feed: SplitResult) -> list[str]:
    """A token can look like any word, so a part of the address is cleared only if it tells nothing new."""
    password = source.password.get_secret_value() if source.password else ""
    hidden = f"{feed.username or ''}/{feed.password or ''}/{feed.path}/{feed.query}/{password}"
    shown_anyway = re.sub(r"[\W_]", "", source.name.lower()) + f" {feed.hostname}"

    def uncommon(part: str) -> str:
        return "".join(word for word in re.split("[-_]", part) if not COMMON_WORDS.fullmatch(word))

    parts = [part for part in _parts(hidden) if uncommon(part) not in shown_anyway]
    return [*parts, *OPAQUE_LABEL.findall(feed.hostname or "")]
