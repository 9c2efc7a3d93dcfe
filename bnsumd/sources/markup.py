"""Scans XML as publishers and apps really write it, in linear time, expanding no declared entity."""

import codecs
import re
from collections.abc import Iterator
from html import unescape
from html.entities import html5
from typing import NamedTuple

from bnsumd.errors import BnsumdError

DEEPEST = 200
MOST_TAGS = 3_000_000

TOKEN = re.compile(
    rb"""<(?:
        (/?) ([A-Za-z_][\w:.-]*) (?=[\s/>])
        (?: [^<>"']* (?: (?: "[^"<]*" | '[^'<]*' ) [^<>"']* ){0,100}
          | [^<>]*                                      # a stray quote
          | (?<=outline) (?: [^<>"]* "[^"]*" ){1,30} [^<>"]*   # a bare < in an OPML title
        ) >
      | !\[CDATA\[ .*? (?: \]\]> | \Z )
      | !-- .*? (?: --> | \Z )
      | !ENTITY \s+ ([^\s<]*)
    )""",
    re.DOTALL | re.VERBOSE,
)
ATTRIBUTE = re.compile(r"""\s([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
# Only with its semicolon: in an address, "&copy=1" is no copyright sign.
REFERENCE = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{1,32});")
# HTML that was pasted in unescaped leaves these open.
NEVER_CLOSED = frozenset((b"br", b"hr", b"img", b"p", b"li"))
# These hold nothing that we read, and people forget their closing slash.
EMPTY = frozenset((b"enclosure", b"itunes:image", b"atom:link"))


class MarkupError(BnsumdError):
    """The message goes on from "the feed" or a file's name."""


class Element(NamedTuple):
    name: bytes  # in lower case, with its prefix
    start: int
    inside: int  # where its opening tag ends


def ascii_compatible(document: bytes) -> bytes:
    if document.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return codecs.BOM_UTF8 + document.decode("utf-16", "replace").encode()
    return document


def elements(document: bytes) -> Iterator[tuple[Element, int | None, list[Element]]]:
    """Each element as it opens and as it closes: itself, its end (None on opening), and those around it."""
    around: list[Element] = []
    names: list[bytes] = []  # of the same, to be searched quickly
    for count, token in enumerate(TOKEN.finditer(document)):
        closing, name, entity = token.groups()
        if count > MOST_TAGS:
            raise MarkupError(f"has more than {MOST_TAGS:,} tags")
        if entity is not None and f"{entity.decode('latin-1')};" not in html5:
            raise MarkupError("declares XML entities, which are refused because they can blow up")
        if not name or (name := name.lower()) in NEVER_CLOSED:
            continue
        if closing:
            if name in names:
                while names.pop() != name:
                    yield (unclosed := around.pop()), unclosed.inside, around
                yield around.pop(), token.end(), around
            continue
        element = Element(name, *token.span())
        yield element, None, around
        if document[element.inside - 2] == ord("/") or name in EMPTY:
            yield element, element.inside, around
        elif len(around) < DEEPEST:
            around.append(element)
            names.append(name)
        else:
            raise MarkupError(f"is nested more than {DEEPEST} deep")


def attributes(tag: str) -> dict[str, str]:
    """By name in lower case."""
    return {name.lower(): plain(double or single).strip() for name, double, single in ATTRIBUTE.findall(tag)}


def plain(text: str) -> str:
    """With character references resolved, and all else as it is."""
    return REFERENCE.sub(
        lambda ref: unescape(ref[0]) if ref[1][0] == "#" else html5.get(f"{ref[1]};", ref[0]), text
    )


def one_line(text: str, longest: int = 300) -> str:
    """Fit for a terminal, a log line or XML."""
    return " ".join(re.sub("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text).split())[:longest]
