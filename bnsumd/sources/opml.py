"""The subscriptions that a podcast app exports."""

from dataclasses import dataclass
from pathlib import Path

from feedparser.encodings import convert_to_utf8

from bnsumd.errors import UsageError
from bnsumd.sources.markup import MarkupError, attributes, elements, one_line

LARGEST = 50_000_000  # bytes; Overcast lists every episode ever played
MOST_FEEDS = 5000


@dataclass(frozen=True, slots=True)
class Subscription:
    title: str
    url: str


def read_opml(path: Path) -> list[Subscription]:
    try:
        with path.open("rb") as file:
            return parse_opml(file.read(LARGEST + 1))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except MarkupError as error:
        raise UsageError(f"{path} {error}") from None


def parse_opml(document: bytes) -> list[Subscription]:
    if len(document) > LARGEST:
        raise MarkupError(f"is larger than the limit of {LARGEST / 1e6:g} MB")
    try:
        document = convert_to_utf8({}, document, {})
    except ValueError:
        raise MarkupError("names its encoding wrongly on its first line; export it again") from None
    tags = (each for each, end, _ in elements(document) if end is None and each.name == b"outline")
    outlines = (attributes(document[tag.start : tag.inside].decode(errors="replace")) for tag in tags)
    feeds = [outline for outline in outlines if _address(outline)]
    # Overcast's full export also has the feeds that the user has left.
    if any("subscribed" in feed for feed in feeds):
        feeds = [feed for feed in feeds if feed.get("subscribed") == "1"]
    if not feeds:
        raise MarkupError("lists no feeds; export your subscriptions as OPML from the podcast app")
    if len(feeds) > MOST_FEEDS:
        raise MarkupError(f"lists more than {MOST_FEEDS:,} feeds")
    return [
        Subscription(one_line(feed.get("title") or feed.get("text", "")), _address(feed)) for feed in feeds
    ]


def _address(outline: dict[str, str]) -> str:
    """Folders have none, and an episode's `url` is a web page."""
    is_source = outline.get("type", "").lower() in ("rss", "audio")
    return outline.get("xmlurl") or (outline.get("url", "") if is_source else "")
