"""Cuts a feed down to the fields that we read.

Most of a feed is show notes, over which feedparser would spend most of its time and memory.
"""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from bnsumd.sources.feed.dates import read_date
from bnsumd.sources.markup import Element, MarkupError, elements

ROOTS = (b"rss", b"feed", b"atom:feed", b"rdf:rdf")
ITEMS = (b"item", b"entry", b"atom:entry")
CHANNELS = (b"channel", *ROOTS)
# Fields by their names less any prefix. With a prefix, a title or an id is usually something else.
OWN_FIELDS = frozenset((b"title", b"guid", b"id"))
EMPTY_FIELDS = frozenset((b"enclosure", b"content", b"transcript"))
DATES = (b"pubdate", b"published", b"date", b"updated")
ITEM_FIELDS = frozenset((*OWN_FIELDS, *EMPTY_FIELDS, *DATES, b"link", b"duration"))
LONGEST_FIELD, LONGEST_ITEM = 8000, 16_000  # bytes kept
MOST_ITEMS = 200_000


@dataclass(slots=True)
class Item:
    tag: bytes
    fields: list[bytes] = field(default_factory=list)
    transcripts: list[bytes] = field(default_factory=list)  # apart, as feedparser keeps only the last
    dates: dict[bytes, bytes] = field(default_factory=dict)
    published: float | None = None
    size: int = 0

    def markup(self) -> bytes:
        return self.tag + b"".join(self.fields) + closing(self.tag)


class Excerpt:
    def __init__(self, document: bytes, newest: int = MOST_ITEMS) -> None:
        self.frame: list[bytes] = []  # the tags that open the root and the channel
        self.title = b""  # the channel's, as markup
        self._document = document
        # Without dates the feed's own order stands, newest first by custom.
        self.items = heapq.nlargest(newest, self._items(), key=lambda item: item.published or 0)
        if not self.frame:
            raise MarkupError("is empty" if not document.strip() else "is not RSS or Atom")

    def _items(self) -> Iterator[Item]:
        item, depth, count = None, 0, 0
        for element, end, around in elements(self._document):
            if item is None:
                if end is None and element.name in ITEMS and self.frame:
                    item, depth = Item(self._opening(element)), len(around)
                else:
                    self._outside_items(element, end, around)
            elif end is not None and len(around) > depth:
                if len(around) == depth + 1 or around[-1].name.endswith(b":group"):
                    self._keep(item, element, end, around[depth])
            elif end is not None:
                if (count := count + 1) > MOST_ITEMS:
                    raise MarkupError(f"has more than {MOST_ITEMS:,} items")
                dates = (read_date(_text(item.dates[name])) for name in DATES if name in item.dates)
                item.published = next(filter(None, dates), None)
                yield item
                item = None

    def _outside_items(self, element: Element, end: int | None, around: list[Element]) -> None:
        if end is None:
            if element.name == b"html" and not self.frame:
                raise MarkupError("is a web page, not RSS or Atom")
            if element.name in ((ROOTS, (b"channel",), ())[len(self.frame)]):
                self.frame.append(self._opening(element))
        elif element.name in (b"title", b"atom:title") and around and around[-1].name in CHANNELS:
            self.title = self.title or self._document[element.start : min(end, element.start + LONGEST_FIELD)]

    def _keep(self, item: Item, element: Element, end: int, parent: Element) -> None:
        name = element.name.rpartition(b":")[2]
        if name not in ITEM_FIELDS or not _is_own(element, parent):
            return
        if name in EMPTY_FIELDS or end == element.inside:
            markup = self._opening(element)[:-1] + b"/>"
        else:
            markup = self._document[element.start : min(end, element.start + LONGEST_FIELD + 1)]
        if len(markup) > min(LONGEST_FIELD, LONGEST_ITEM - item.size):
            return
        item.size += len(markup)
        if name in DATES:
            item.dates.setdefault(name, markup)
        elif name == b"transcript":
            item.transcripts.append(markup)
        elif name != b"content" or b"url" in markup:
            item.fields.append(markup)

    def _opening(self, element: Element) -> bytes:
        if element.inside - element.start > LONGEST_FIELD:
            return b"<" + element.name[:100] + b">"
        return self._document[element.start : element.inside - 1].removesuffix(b"/") + b">"


def closing(tag: bytes) -> bytes:
    return b"</" + tag[1:-1].split()[0] + b">"


def _is_own(element: Element, parent: Element) -> bool:
    prefix, _, name = element.name.rpartition(b":")
    return name not in OWN_FIELDS or prefix == parent.name.rpartition(b":")[0]


def _text(markup: bytes) -> str:
    return re.sub(rb"<!\[CDATA\[|\]\]>|<[^<>]*>", b"", markup[:300]).decode(errors="replace")
