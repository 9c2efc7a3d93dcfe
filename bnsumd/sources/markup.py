"""Reads XML and HTML as publishers and apps really write them, in bounded time and memory."""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from html import escape, unescape
from html.entities import html5
from html.parser import HTMLParser
from io import BytesIO

from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding

from bnsumd.errors import BnsumdError

DEEPEST = 200
MOST_TAGS = 5_000_000
LONGEST_TAG = 20_000  # bytes of attributes that are read
CHUNK = 1 << 16  # bytes decoded at once: as text, a feed can take four times its size

# Groups here and in the parsers are atomic, not possessive: Debian 12's Python mismatches those.
CDATA = rb"<!\[CDATA\[(?>(?s:.*?)(?:\]\]>|\Z))"
COMMENT = rb"<!--(?>(?s:.*?)(?:-->|\Z))"
TOKEN = re.compile(
    rb"""%b | %b | <!ENTITY \s+ ([^\s<]*)
       | < (/?) ([a-z][\w:.-]*+) ( (?> (?: [^<>=]++ | = \s*+ (?: "[^<"]*+" | '[^<']*+' ) | = ){0,200} ) ) >"""
    % (CDATA, COMMENT),
    re.IGNORECASE | re.VERBOSE,
)
ATTRIBUTE = re.compile(r"""([^\s=]++)(?:\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(\S*)))?""")
UNPARSED = re.compile(b"(%b|%b)" % (CDATA, COMMENT))
# HTML that was pasted in unescaped leaves these open.
UNCLOSED = frozenset(("br", "hr", "img", "p", "li"))
# Only with its semicolon: in an address, "&copy=1" is no copyright sign.
REFERENCE = re.compile(r"&(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{1,32});")
FLAW = re.compile(b"(" + CDATA + rb")|&(?!(?:amp|lt|gt|quot|apos);)(?:#?\w{1,32};)?")
CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))


class MarkupError(BnsumdError):
    """The message goes on from "the feed" or a file's name."""


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# A stray byte is most often text that was pasted in on Windows, and must cost no more than itself.
codecs.register_error("windows", _as_windows)


def to_utf8(document: bytes, charset: str | None = None) -> bytes:
    """`charset` is what the server said, which is often only its default; the document knows better."""
    encoding, mark = read_bom(document)
    encoding = encoding or html_body_declared_encoding(document[:1024].lstrip())
    chunks = (document[at : at + CHUNK] for at in range(len(mark or b""), len(document), CHUNK))
    text = codecs.iterdecode(chunks, encoding or resolve_encoding(charset or "") or "utf-8", "windows")
    recoded = BytesIO()
    recoded.writelines(chunk.encode().translate(None, CONTROLS) for chunk in text)
    return recoded.getvalue()


@dataclass(frozen=True, slots=True)
class Element:
    """A place in a document, whose content is read only when it is asked for."""

    document: bytes
    name: str  # in lower case, with its prefix
    start: int  # of its opening tag
    inside: int  # where that tag ends
    end: int  # of its content
    is_closed: bool = True

    @property
    def local_name(self) -> str:
        return self.name.rpartition(":")[2]

    @property
    def attributes(self) -> dict[str, str]:
        """Names are in lower case."""
        tag = self.document[self.start + 1 + len(self.name) : self.inside - 1][:LONGEST_TAG]
        found = ATTRIBUTE.findall(tag.decode(errors="ignore").removesuffix("/"))
        return {name.lower(): plain("".join(value)).strip() for name, *value in found}

    @property
    def text(self) -> str:
        """Its text, with any tags inside it, since feeds often leave markup in a title or notes unescaped."""
        parts = [part.decode() for part in UNPARSED.split(self.document[self.inside : self.end])]
        parts[::2] = map(plain, parts[::2])
        parts[1::2] = (part[9:].removesuffix("]]>") if part[2] == "[" else "" for part in parts[1::2])
        return "".join(parts).strip()


def elements(document: bytes, start: int, end: int, groups: Collection[str] = ()) -> Iterator[Element]:
    """Those from `start` to `end` at any depth, each as it ends. Raises MarkupError past a limit.

    One that is never closed holds only the text up to the next tag, so that it swallows no other.
    Those whose local names are in `groups` hold nothing either.
    """
    if document.count(b"<", start, end) > MOST_TAGS:
        raise MarkupError(f"has more than {MOST_TAGS:,} tags")
    names: list[str] = []
    opened: list[tuple[int, int]] = []

    def unclosed() -> Element:
        first, inside = opened.pop()
        following = next((tag.start() for tag in TOKEN.finditer(document, inside, end) if tag[3]), end)
        return Element(document, names.pop(), first, inside, following, is_closed=False)

    for tag in TOKEN.finditer(document, start, end):
        entity, closes, written, rest = tag.groups()
        if entity is not None and f"{entity.decode()};" not in html5:
            raise MarkupError("declares XML entities, which are refused because they can blow up")
        if not written or (name := written.decode().lower()) in UNCLOSED:
            continue
        if closes:
            if name in names:
                while names[-1] != name:
                    yield unclosed()
                yield Element(document, names.pop(), *opened.pop(), tag.start())
        elif rest.endswith(b"/") or name.rpartition(":")[2] in groups:
            yield Element(document, name, *tag.span(), tag.end())
        else:
            names.append(name)
            opened.append(tag.span())
            if len(names) > DEEPEST:
                raise MarkupError(f"is nested more than {DEEPEST} deep")
    while names:
        yield unclosed()


def outermost(found: Iterable[Element], most: int, what: str) -> list[Element]:
    """The `elements` that lie within no other, in the document's order. More than `most` are refused."""
    kept: list[Element] = []
    for element in found:
        while element.is_closed and kept and kept[-1].start > element.start:
            kept.pop()
        kept.append(element)
        if len(kept) > most:
            raise MarkupError(f"has more than {most:,} {what}")
    return sorted(kept, key=lambda element: element.start)


def check_limits(document: bytes) -> None:
    for _ in elements(document, 0, len(document)):
        pass


def plain(text: str) -> str:
    """Resolves character references, and leaves all else as it is."""
    return REFERENCE.sub(
        lambda ref: unescape(ref[0]) if ref[1][0] == "#" else html5.get(f"{ref[1]};", ref[0]), text
    )


def tags(document: bytes, *names: str) -> list[tuple[str, dict[str, str]]]:
    """The opening tags with these names, and their attributes. Names are in lower case."""
    found = []

    class Parser(HTMLParser):
        def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
            if tag in names:
                found.append((tag, {name: (value or "").strip() for name, value in attrs}))

    # Not closed: that would search on past each broken tag, in quadratic time. `<![` can make it raise.
    Parser().feed(_mend_references(document).decode().replace("<![", "<!"))
    return found


def _mend_references(document: bytes) -> bytes:
    """Rewrites bare ampersands and HTML's entities as XML requires."""
    return FLAW.sub(lambda flaw: flaw[1] or escape(plain(flaw[0].decode())).encode(), document)
