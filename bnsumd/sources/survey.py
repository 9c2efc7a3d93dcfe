"""Tries sources out, for `add`, `import`, `check` and `probe`."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, TypeVar

from bnsumd.config import Source
from bnsumd.config.secrets import scrub
from bnsumd.errors import BnsumdError
from bnsumd.process.child import Child, Parent
from bnsumd.sources.directory import NEWS_GENRE
from bnsumd.sources.feed.download import TASTE, download_start
from bnsumd.sources.feed.episodes import DAY, NO_AUDIO, Episode, Feed, PollState, unwanted
from bnsumd.sources.feed.parser import MOST_ITEMS
from bnsumd.sources.feed.poll import LIMITS, poll
from bnsumd.sources.folder import Listing
from bnsumd.sources.http import FetchError, Web
from bnsumd.text import count, line

if TYPE_CHECKING:
    from bnsumd.sources.capture import Connect

T = TypeVar("T")

QUIET_DAYS = 30
SAMPLE_SECONDS = 15
TRIAL_SECONDS, HEARD_SECONDS = 120, 1.0
STREAM_PATIENCE_SECONDS, DEVICE_PATIENCE_SECONDS = 30, 10
LONGEST_NAME = 60
MOST_ASKED, MOVE_SECONDS = 20, 5
RARE_DAYS = 10  # between episodes: less often than weekly
# News for learners, children or a trade is filed under its subject.
NEWS_TITLE = re.compile(
    r"\bnews|nachrichten|noticia|notícia|notizi|nieuws|nyhe[dt]|новост|ニュース", re.IGNORECASE
)


class NoAudioError(BnsumdError):
    """A feed of articles."""


@dataclass(frozen=True, slots=True)
class Finding:
    source: Source
    title: str  # its own name for itself, if it has one
    summary: str
    warning: str | None = None
    newest: Episode | None = None  # of those that pass the filters
    local: bool = False
    not_news: str | None = None  # why the feed does not look like news
    moved_to: str | None = None  # where its address redirects for good
    table: Mapping[str, object] = field(default_factory=dict)  # for the configuration, from `discovery`

    @property
    def name(self) -> str:
        return self.title[:LONGEST_NAME].strip() or self.source.name


def survey_all(
    sources: Sequence[T], survey: Callable[[Web, T], Awaitable[Finding]]
) -> list[Finding | BnsumdError]:
    """Tries all the sources at once. One that fails stops no other."""

    async def every() -> list[Finding | BnsumdError]:
        async with Web() as web:
            return await asyncio.gather(*(attempt(survey(web, source)) for source in sources))

    return asyncio.run(every())


def moves(sources: Sequence[Source], findings: Sequence[Finding]) -> dict[str, str]:
    """Where permanent redirects lead, by address, so that one show under two addresses can be known.

    Of a long list of `sources`, only some are asked, first those that are named like a finding.
    """

    async def follow(web: Web, source: Source) -> Finding:
        with suppress(TimeoutError):
            async with (
                asyncio.timeout(MOVE_SECONDS),
                web.get(source, source.location, LIMITS, local=True) as reply,
            ):
                return Finding(source, "", "", moved_to=reply.moved_to)
        return Finding(source, "", "")

    names = tuple(finding.name for finding in findings if finding.source.feed and finding.title)
    feeds = sorted((each for each in sources if each.feed), key=lambda each: not each.name.startswith(names))
    asked = survey_all(feeds[:MOST_ASKED], follow) if names else []
    found = (each for each in (*asked, *findings) if isinstance(each, Finding))
    return {each.source.location: each.moved_to for each in found if each.moved_to}


async def attempt(work: Awaitable[T]) -> T | BnsumdError:
    try:
        return await work
    except BnsumdError as error:
        return error


async def try_source(web: Web, source: Source) -> Finding:
    if source.feed:
        return await _try_feed(web, source)
    if source.folder:
        files = len(Listing(source.folder).files)
        return Finding(source, source.folder.name, f"a folder with {count(files, 'recording', 'recordings')}")
    station, summary = await asyncio.to_thread(_try_live, source)
    return Finding(source, station and scrub(line(station), source), summary)


def _try_live(source: Source) -> tuple[str, str]:
    """Listens in a child process, since the page asks from the daemon, which must never load a decoder."""
    child = Child(f"{__name__}:listen")
    try:
        child.send(source)
        answer: tuple[str, str] | BnsumdError = child.receive(TRIAL_SECONDS)
    except TimeoutError:
        answer = BnsumdError("it gave no sound in time")
    except EOFError:
        answer = BnsumdError(f"listening to it {child.crash}")
    finally:
        child.end()
        child.close()
    if isinstance(answer, BnsumdError):
        raise answer
    return answer


def listen(parent: Parent) -> None:
    """The other side of `_try_live`."""
    try:
        parent.send(trial(parent.receive()))
    except BnsumdError as error:
        parent.send(BnsumdError(str(error)))


def trial(source: Source) -> tuple[str, str]:
    """A short listen to a live source. Gives its own name for itself, if it has one, and a summary."""
    from bnsumd.sources import device
    from bnsumd.sources.stream import ONE_RECORDING, Stream

    if source.device:
        return "", _sample(partial(device.listen, source.device), DEVICE_PATIENCE_SECONDS)
    stream = Stream(source)
    sound = _sample(stream.listen, STREAM_PATIENCE_SECONDS)
    if not stream.endless:
        raise BnsumdError(ONE_RECORDING)
    return stream.station, f"{stream.kind} stream, {sound}"


def _sample(connect: "Connect", patience: float) -> str:
    from bnsumd.sources.capture import Capture, verdict

    capture, heard = Capture(connect, patience), []
    while not capture.ended:
        try:
            if piece := capture.next():
                heard.append(piece)
        except BnsumdError:
            if not heard:
                raise
        if sum(piece.seconds for piece in heard) >= HEARD_SECONDS:
            capture.wind_down(patience=1)
    level, clipping = max(piece.level for piece in heard), any(piece.clipping for piece in heard)
    return f"{heard[0].rate / 1000:g} kHz, {verdict(level, clipping)}"


async def try_thoroughly(web: Web, source: Source) -> Finding:
    """A feed can be in order while its audio is out of reach."""
    finding = await try_source(web, source)
    try:
        if finding.newest:
            async with web.feed_places:
                with NamedTemporaryFile() as file:
                    sample = Path(file.name), TASTE, SAMPLE_SECONDS
                    await download_start(web, source, finding.newest, *sample, local=finding.local)
    except FetchError as error:
        return replace(finding, warning=f"its newest episode cannot be fetched: {error}")
    return finding


def read_whole(source: Source) -> Feed:
    async def read() -> Feed | None:
        async with Web() as web:
            return (await poll(web, source, PollState(), time.time(), MOST_ITEMS)).feed

    feed = asyncio.run(read())
    assert feed
    return feed


async def _try_feed(web: Web, source: Source) -> Finding:
    now = time.time()
    polled = await poll(web, source, PollState(), now)
    feed = polled.feed
    assert feed
    if feed.has_only_articles:
        raise NoAudioError(NO_AUDIO)
    newest = next((episode for episode in feed.episodes if not unwanted(source, episode, now)), None)
    warning = None
    if not feed.episodes:
        warning = "it has no items with audio yet"
    elif not newest:
        reason = unwanted(source, feed.episodes[0], now)
        warning = f"the filters leave every episode out; the newest because: {reason}"
    elif newest.published and (days := (now - newest.published) // DAY) > QUIET_DAYS:
        warning = f"its newest episode is {days:.0f} days old"
    summary = f"a feed with {count(len(feed.episodes), 'episode', 'episodes')}"
    title = scrub(feed.title, source)
    state = polled.state
    return Finding(source, title, summary, warning, newest, state.local, why_not_news(feed), state.moved_to)


def why_not_news(feed: Feed) -> str | None:
    """Judges by what the feed says of itself. None means that it may be news."""
    if NEWS_TITLE.search(feed.title) or any(map(NEWS_GENRE.search, feed.categories)):
        return None
    if feed.categories:
        return f"it is filed under {feed.categories[0]}"
    if feed.serial:
        return "it is a serial, to be heard in order"
    dates = [episode.published for episode in feed.episodes[:10] if episode.published]
    if len(dates) > 3 and (days := median(a - b for a, b in pairwise(dates)) / DAY) > RARE_DAYS:
        return f"it comes out only about every {days:.0f} days"
    return None
