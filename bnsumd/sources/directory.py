"""Apple's public podcast directory, through its iTunes Search API. It is asked only when the user asks."""

import asyncio
import json
import locale
import os
import re
from dataclasses import dataclass
from urllib.parse import urlencode

from bnsumd.config.reader import make_source
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.sources.http import FetchError, Limits, Web
from bnsumd.text import line

ADDRESS, ADDRESS_VARIABLE = "https://itunes.apple.com", "BNSUMD_DIRECTORY"
LINK = re.compile(
    r"https?://(?:[\w-]+\.)?(?:podcasts|itunes)\.apple\.com/(?:([a-z]{2})/)?(?:[^?#]*/)?(?:id|\w*\?id=)(\d{1,15})\b",
    re.IGNORECASE,
)
LIMITS = Limits(size=2_000_000, seconds=20, patience=10)
MOST_SHOWS = 10
LARGEST_STORE = "us"
NEWS_GENRE = re.compile(r"\bnews\b|politics|current (affairs|events)", re.IGNORECASE)
NEWS_GENRE_ID = "1489"  # genres are named in the language of the store


@dataclass(frozen=True, slots=True)
class Show:
    title: str
    author: str
    genre: str
    is_news: bool
    link: str  # its page at Apple, which `discovery.find` takes
    feed: str  # as the directory gives it, unchecked


def search(name: str, country: str | None = None) -> list[Show]:
    """Finds shows, in the directory's order. `country` is two letters; by default the machine's, or US."""
    if not (term := line(name, None)[:200]):
        raise UsageError("give the name of a show to search for")
    own = re.search(r"_([A-Z]{2})", locale.setlocale(locale.LC_CTYPE))
    query = {"term": term, "media": "podcast", "entity": "podcast", "limit": str(2 * MOST_SHOWS)}

    async def ask() -> list[Show]:
        async with Web() as web:
            return (await _ask(web, "search", query, country or (own[1] if own else LARGEST_STORE)))[0]

    return asyncio.run(ask())[:MOST_SHOWS]


async def look_up(web: Web, link: re.Match[str]) -> tuple[Show, bool]:
    """The show that a match of `LINK` names, and whether the directory is on the local network."""
    shows, local = await _ask(web, "lookup", {"id": link[2]}, link[1] or LARGEST_STORE)
    if not shows:
        raise BnsumdError(
            "Apple's directory gives no feed for that show, which may be for subscribers only;"
            " look on the show's own site for a link called RSS"
        )
    return shows[0], local


async def _ask(web: Web, action: str, query: dict[str, str], country: str) -> tuple[list[Show], bool]:
    address = os.environ.get(ADDRESS_VARIABLE, ADDRESS).rstrip("/")
    source = make_source({"name": "the directory", "feed": address, "private": False})
    url = f"{address}/{action}?{urlencode(query | {'country': country.upper()})}"
    try:
        async with web.get(source, url, LIMITS, local=True) as reply:
            results = json.loads(b"".join([piece async for piece in reply.body()]))["results"]
        # Shows that only Apple carries have no feed.
        listed = [each for each in results if each.get("feedUrl") and each.get("collectionId")]
        return [_show(each, country.lower()) for each in listed], reply.local
    except FetchError as error:
        if error.status == 400 and country.lower() != LARGEST_STORE:  # Apple has no store in that country
            return await _ask(web, action, query, LARGEST_STORE)
        # Apple answers 403 to more than about twenty requests a minute, and no setting of ours mends that.
        cause = re.sub(r";.*\(", " (", str(error))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        cause = "its answer could not be read"
    raise BnsumdError(
        f"Apple's directory failed: {cause}; try again in a minute, or give the show's web page"
    )


def _show(result: dict[str, object], country: str) -> Show:
    def text(key: str, limit: int | None = 120) -> str:
        return line(str(result.get(key) or ""), limit)

    return Show(
        title=text("collectionName") or "Untitled",
        author=text("artistName"),
        genre=text("primaryGenreName"),
        is_news=bool(NEWS_GENRE.search(text("primaryGenreName") + text("genres")))
        or NEWS_GENRE_ID in re.findall(r"\d+", text("genreIds")),
        link=f"https://podcasts.apple.com/{country}/podcast/id{int(text('collectionId'))}",
        feed=text("feedUrl", None),
    )
