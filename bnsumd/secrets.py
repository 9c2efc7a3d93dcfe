"""Keeps a private feed's password and tokens out of logs and of what is published.

A token can be any part of an address but its host, so logs show no more of an address than that.
"""

import re
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, unquote, urlsplit

if TYPE_CHECKING:
    from bnsumd.config import Source

ADDRESS = re.compile(r"(https?|icy)://(?:[^\s/]*@)?([\w.:\[\]-]*)([/?#][^\s\"<>]*)?", re.IGNORECASE)
# Words, dates and plain numbers are not tokens; mixtures and very long runs may be.
OPAQUE = re.compile(r"(?=.*\d)(?=.*[a-zA-Z]).{6,}|(?=.*[a-z][A-Z].*[a-z][A-Z]).{8,}|.{20,}|\d{12,}")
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


def is_private(source: "Source") -> bool:
    """Errs towards private, which costs no more than a link in the notes."""
    if source.private is not None:
        return source.private
    feed = urlsplit(source.location)
    has_login = source.username or source.password or "@" in feed.netloc
    hinted = PRIVATE_WORDS.search(f"{feed.hostname}{feed.path}".lower())
    return bool(has_login or feed.query or hinted or looks_like_token(feed.path))


def publishable(url: str, source: "Source", *, audio: bool = False) -> str | None:
    """`url`, as found in the source's feed, in a form that anyone may see; None if it has none."""
    try:
        link = urlsplit(url)
    except ValueError:
        return None
    if link.scheme not in ("http", "https") or not link.hostname or "@" in link.netloc:
        return None
    if not is_private(source):
        if link.query and (PRIVATE_WORDS.search(link.query.lower()) or "sig" in link.query.lower()):
            return None
        return url
    if audio or link.query or looks_like_token(f"{link.path} {link.fragment}"):
        return None
    return None if _shares_secret(link, source) else url


def _shares_secret(link: SplitResult, source: "Source") -> bool:
    feed = urlsplit(source.location)
    password = source.password.get_secret_value() if source.password else ""
    hidden = unquote(f"{feed.username or ''}/{feed.password or ''}/{feed.path}/{feed.query}/{password}")
    shown = unquote(f"{link.path}#{link.fragment}").lower()
    pieces = re.findall(r"[\w-]{4,}", hidden.lower())
    return any(piece in shown for piece in pieces if not COMMON_WORDS.fullmatch(piece))
