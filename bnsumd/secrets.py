"""Keeps a private feed's password and tokens out of logs and of what is published.

A token can be any part of an address but its host, so logs show no more of an address than that.
"""

import re
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

if TYPE_CHECKING:
    from bnsumd.config import Source

ADDRESS = re.compile(r"(https?|icy)://(?:[^\s/]*@)?([\w.:\[\]-]*)([/?#][^\s\"<>]*)?", re.IGNORECASE)
# Words, dates, short numbers and numbered words are not tokens.
OPAQUE = re.compile(
    r"""(?![A-Z]?[a-z]{4,}\d{1,4}$) (?=.*\d) (?=.*[a-zA-Z]) .{6,}
      | (?=.*[a-z][A-Z].*[a-z][A-Z]) .{8,}
      | (?=.*[^aeiouy\d]{6}) .{10,}
      | [A-Z]{8,} | \d{12,} | .{20,}""",
    re.VERBOSE,
)
OPAQUE_LABEL = re.compile(r"(?=[a-z]*\d)[a-z\d]{16,}")  # in a host name, where digits are common
PRIVATE_WORDS = re.compile(r"private|premium|member|subscriber|secret|token|auth(?!or)|\bkey\b|\bplus\b")
COMMON_WORDS = re.compile(r"(feeds?|podcasts?|episodes?|shows?|audio|media|radio|news|index|rss|xml)")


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


def looks_like_token(text: str) -> bool:
    return any(OPAQUE.fullmatch(word) for word in re.findall(r"[a-zA-Z0-9]+", unquote(text)))


def publishable(url: str, source: "Source", *, audio: bool = False) -> str | None:
    """`url`, as found in the source's feed, if anyone may see it. Doubt costs no more than a link."""
    try:
        link = urlsplit(url)
    except ValueError:
        return None
    signed = PRIVATE_WORDS.search(link.query.lower()) or "sig" in link.query.lower()
    if link.scheme not in ("http", "https") or not link.hostname or "@" in link.netloc or signed:
        return None
    feed, opaque = urlsplit(source.location), looks_like_token(f"{link.path} {link.fragment}")
    if _is_private(source, feed):
        risky = audio or opaque
    elif source.private is None and (looks_like_token(feed.path) or OPAQUE_LABEL.search(feed.netloc)):
        # Most public feeds have such an address too, and so have their episodes' pages.
        risky = audio and opaque
    else:
        return url
    return None if risky or link.query or _shares_secret(link, source) else url


def _is_private(source: "Source", feed: SplitResult) -> bool:
    if source.private is not None:
        return source.private
    has_login = source.username or source.password or "@" in feed.netloc
    return bool(has_login or feed.query or PRIVATE_WORDS.search(f"{feed.hostname}{feed.path}".lower()))


def _shares_secret(link: SplitResult, source: "Source") -> bool:
    feed = urlsplit(source.location)
    password = source.password.get_secret_value() if source.password else ""
    hidden = unquote(f"{feed.username or ''}/{feed.password or ''}/{feed.path}/{feed.query}/{password}")
    shown = unquote(f"{link.path}#{link.fragment}").lower()
    pieces = re.findall(r"[\w-]{4,}", hidden.lower())
    in_host = any(label in link.netloc for label in OPAQUE_LABEL.findall(feed.netloc))
    return in_host or any(piece in shown for piece in pieces if not COMMON_WORDS.fullmatch(piece))
