"""From whatever someone typed to sources that work, or to advice on finding the feed."""

import asyncio
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, unquote, urljoin, urlsplit

from bnsumd.config import Source
from bnsumd.config.reader import make_source
from bnsumd.config.secrets import domain_of
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.sources import directory, guard
from bnsumd.sources.feed.poll import NotAFeedError
from bnsumd.sources.http import NoAnswerError, Web
from bnsumd.sources.markup import tags, to_utf8
from bnsumd.sources.opml import Subscription
from bnsumd.sources.survey import Finding, NoAudioError, attempt, survey_all, try_source

Keys = Mapping[str, object]

# What podcast apps and players put in place of, or before, a web address's scheme.
APP_SCHEME = re.compile(
    r"""(?: feeds? | rss | itpc | pcasts? | podcasts? | itms(?:-podcasts)?s? | icyx? | pktc | castros?
          | antennapod-subscribe | podcastaddict | overcast ) : (?=\S) /* (?:subscribe(?:https)?/)?""",
    re.IGNORECASE | re.VERBOSE,
)
WEB_SCHEME = re.compile(r"h?tt?p(s?)(?::/*|;/+|//)(?=\S)", re.IGNORECASE)
HOST = re.compile(
    r"""(?: [^\s/]* @ )?
        (?: (?: (?:[\w-]+\.)+ [^\W\d][\w-]+ \.? | [\d.]{7,} | \[ [\w:.]+ \] | localhost ) (?: :\d+ )?
          | [a-z][\w-]* :\d+  # a machine at home needs its port, to be told from a show
        ) (?: [/?\#] | $ )""",
    re.IGNORECASE | re.VERBOSE,
)
PATH = re.compile(
    r"\.{0,2}/|\.{1,2}$|~|file:|[^/:]*\.(opml|xml|rss|mp3|m4a|wav|ogg|m3u8?|pls)$", re.IGNORECASE
)
FEED_TYPE = re.compile(r"rss|atom|rdf|/xml", re.IGNORECASE)
FEED_LINK = re.compile(r"\.(rss|xml)([?#]|$)|(^|[/=])(rss2?|feeds?)([/?.&#]|$)", re.IGNORECASE)
FEED_IN_SCRIPT = re.compile(r'"(?:feed_?url|webFeed|rss_?url)"\s*:\s*"([^"\s]{1,2000})"', re.IGNORECASE)
PLAYLIST_LINK = re.compile(r"\.(m3u8?|pls|xspf|asx)([?#]|$)", re.IGNORECASE)
MOST_LINKS = 8  # of each kind on a page
ADVICE = (
    "look on the show's site for a link called RSS, search for the show by its name,"
    " or import the OPML file that your podcast app exports"
)


def is_name(typed: str, *, public_only: bool = False) -> bool:
    """Whether it is a show's name, for `directory.search`, and not something for `find`."""
    text = _trimmed(typed)
    is_place = PATH.match(text) or (not public_only and _folder(text))
    return bool(text) and not (is_place or "://" in text or _addresses(text))


def find(
    typed: str, keys: Mapping[str, object] = {}, *, public_only: bool = False, check: bool = True
) -> list[Finding]:
    """The sources that `typed` leads to, best first: several only if it is a page that names several.

    `keys` are further keys of the [[source]] table. With `public_only`, nothing may name or lead to a folder,
    a device or a local address, now or later. Without `check`, an address is taken for a feed.
    """

    async def run() -> list[Finding]:
        async with Web() as web:
            return await _find(web, typed, keys, public_only, check)

    return asyncio.run(run())


def find_each(
    subscriptions: Sequence[Subscription],
    *,
    public_only: bool = False,
    check: bool = True,
    tell: Callable[[Subscription, Finding | BnsumdError], object] = lambda subscription, result: None,
) -> list[Finding | BnsumdError]:
    """Tries all at once.

    An entry that is a web page gives its first feed. `tell` gets each result as it comes.
    """

    async def first(web: Web, subscription: Subscription) -> Finding:
        if not _addresses(_trimmed(subscription.url)):
            raise BnsumdError("its address is not a web address")
        keys = {"name": subscription.title or None}
        return (await _find(web, subscription.url, keys, public_only, check, folders=False))[0]

    async def told(web: Web, subscription: Subscription) -> Finding:
        tell(subscription, result := await attempt(first(web, subscription)))
        if isinstance(result, BnsumdError):
            raise result
        return result

    return survey_all(subscriptions, told)


async def _find(
    web: Web, typed: str, keys: Keys, public_only: bool, check: bool, *, folders: bool = True
) -> list[Finding]:
    keys = {key: value for key, value in keys.items() if value not in (None, [])}
    text = _trimmed(typed)
    if folders and not public_only and (folder := _folder(text)):
        source = make_source({"name": folder.name or "Folder", **keys, "folder": folder})
        return [_tabled(await try_source(web, source) if check else Finding(source, "", "not checked"), keys)]
    if PATH.match(text) or not _addresses(text):
        raise UsageError(
            f"give a web address, which starts with http:// or https://; or {ADVICE}"
            if public_only
            else "give a folder, or a web address that starts with http:// or https://;"
            " `bnsumd import` takes an OPML file and `bnsumd summarize` a recording"
        )
    keys |= {"public_only": True} if public_only else {}
    if check or directory.LINK.match(address := _addresses(text)[0]):
        return await _try_addresses(web, text, keys, pages=True)
    source = _source(address, keys)
    with suppress(ValueError):  # a name is judged at each request
        if public_only and guard.is_local((urlsplit(address).hostname or "").replace("localhost", "::1")):
            raise BnsumdError(f"that is {guard.PUBLIC_ONLY}")
    return [_tabled(Finding(source, "", "not checked"), keys)]


def _trimmed(typed: str) -> str:
    return typed.strip().strip("<>\"'\u201c\u201d\u2018\u2019\ufeff\u200b").strip()


def _folder(text: str) -> Path | None:
    with suppress(OSError, RuntimeError, ValueError):
        path = Path(
            unquote(text.removeprefix("file://")) if text.startswith("file://") else text
        ).expanduser()
        if text and path.is_dir():
            return path.resolve()
    return None


def _addresses(text: str) -> list[str]:
    """The web addresses that it may stand for: HTTPS and then HTTP, unless it says which."""
    if app := APP_SCHEME.match(text):
        text = text[app.end() :]
        if text.startswith("x-callback-url/"):
            text = parse_qs(text.partition("?")[2]).get("url", [""])[0]
    if scheme := WEB_SCHEME.match(text):
        return [f"http{scheme[1].lower()}://{text[scheme.end() :]}"]
    return [f"https://{text}", f"http://{text}"] if HOST.match(text) else []


def _source(address: str, keys: Keys, kind: str | None = None) -> Source:
    kind = kind or ("stream" if "windows" in keys else "feed")
    return make_source({"name": domain_of(address), **keys, kind: address})


def _tabled(finding: Finding, keys: Keys) -> Finding:
    source = finding.source
    name = source.name if "name" in keys else finding.name
    return replace(finding, table={"name": name, source.kind: source.location} | {**keys, "name": name})


async def _try_addresses(web: Web, text: str, keys: Keys, *, pages: bool) -> list[Finding]:
    first, *others = _addresses(text)
    try:
        return await _try_address(web, first, keys, pages)
    except UsageError:
        raise
    except BnsumdError as error:
        # A password goes unencrypted only if its owner writes http://.
        if not others or directory.LINK.match(first) or "password" in keys or "@" in urlsplit(first).netloc:
            raise
        try:
            return await _try_address(web, others[0], keys, pages)
        except BnsumdError as second:
            raise (second if isinstance(error, NoAnswerError) else error) from None


async def _try_address(web: Web, address: str, keys: Keys, pages: bool) -> list[Finding]:
    source = _source(address, keys)
    if link := directory.LINK.match(address):
        show, local = await directory.look_up(web, link)
        # What the directory lists is public, so its episodes may be linked to.
        return await _follow(web, [show.feed], source, {"private": False, **keys}, local)
    try:
        finding = await try_source(web, source.model_copy(update={"feed": source.location, "stream": None}))
    except NoAudioError as error:
        raise BnsumdError(f"{error}; {ADVICE}") from None
    except NotAFeedError as error:
        if error.page is None:
            return [_tabled(await try_source(web, _source(address, keys, "stream")), keys)]
        groups = _links(error.page, error.reply.base) if pages else []
        return await _search_page(web, error, groups, source, keys)
    return [_tabled(replace(finding, source=_source(address, keys, "feed")), keys)]


async def _search_page(
    web: Web, page: NotAFeedError, groups: list[list[str]], typed: Source, keys: Keys
) -> list[Finding]:
    failures = []
    for links in groups:
        found = await attempt(_follow(web, links, typed, keys, page.reply.local))
        if isinstance(found, BnsumdError):
            failures.append(str(found).removesuffix(f"; {ADVICE}"))
        # An empty feed is likelier to be that of the page's comments.
        elif playable := [each for each in found if each.newest or each.source.stream]:
            return playable
    tried = f", and the likeliest link in it failed: {failures[0]}" if failures else ""
    raise BnsumdError(f"{page}{tried}; {ADVICE}")


async def _follow(web: Web, links: list[str], typed: Source, keys: Keys, local: bool) -> list[Finding]:
    """Addresses that a server chose: they get no more trust than that server, nor another server's login."""

    async def one(link: str) -> list[Finding]:
        if not (addresses := _addresses(link)):
            raise BnsumdError(f"the feed's address is not a web address; {ADVICE}")
        own = dict(keys) if local else {**keys, "public_only": True}
        if addresses[0].split("/")[:3] != typed.location.split("/")[:3]:
            own = {key: value for key, value in own.items() if key not in ("username", "password")}
        return await _try_addresses(web, link, own, pages=False)

    results = await asyncio.gather(*(attempt(one(link)) for link in links))
    # A page often names one show twice, as RSS and as Atom.
    distinct: dict[str, Finding] = {}
    for finding in (result[0] for result in results if isinstance(result, list)):
        distinct.setdefault(finding.newest.url if finding.newest else finding.source.location, finding)
    if not distinct:
        raise next(result for result in results if isinstance(result, BnsumdError))
    return list(distinct.values())


def _links(page: bytes, url: str) -> list[list[str]]:
    """A page's links that may be its show, in groups from the surest to the least sure."""
    page = to_utf8(page)
    found = tags(page, "base", "link", "a", "audio", "source", "iframe")
    with suppress(ValueError):
        url = urljoin(url, next((tag.get("href", "") for name, tag in found if name == "base"), ""))
    links = [(name, tag, tag.get("href") or tag.get("src", "")) for name, tag in found]
    scripted = [each.replace("\\/", "/") for each in FEED_IN_SCRIPT.findall(page.decode())]
    groups = (
        [link for name, tag, link in links if FEED_TYPE.search(tag.get("type", "")) and _is_alternate(tag)],
        scripted + [link for name, _, link in links if name == "a" and _looks_like_feed(link)],
        [link for _, _, link in links if directory.LINK.match(link)],
        [link for name, _, link in links if name in ("audio", "source") or PLAYLIST_LINK.search(link)],
    )
    return [absolute[:MOST_LINKS] for group in groups if (absolute := _absolute(url, group))]


def _is_alternate(tag: Mapping[str, str]) -> bool:
    return (
        bool({"alternate", "feed"} & set(tag.get("rel", "alternate").lower().split()))
        and "oembed" not in tag["type"]
    )


def _looks_like_feed(link: str) -> bool:
    return bool(APP_SCHEME.match(link) or FEED_LINK.search(link))


def _absolute(base: str, links: list[str]) -> list[str]:
    found = []
    for link in filter(None, links):
        with suppress(ValueError):
            found.append(link if APP_SCHEME.match(link) else urljoin(base, link))
    return list(dict.fromkeys(link for link in found if APP_SCHEME.match(link) or WEB_SCHEME.match(link)))
