"""What a feed says, which of its episodes are new, and which of those to fetch. Times are Unix seconds."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

from bnsumd.config import Source
from bnsumd.sources.cadence import Airing, is_rolling, title_pattern
from bnsumd.sources.filters import wrong_age, wrong_length, wrong_title

NEWEST_READ = 1000  # items of a feed that a poll looks at
NO_AUDIO = "the feed has no audio; it may be that of the site's articles, not of its podcast"
DAY = 24 * 3600
CATCH_UP = 7 * DAY  # what is older is no longer news, however long we were away
FEW = 3  # the most back numbers that one poll takes
MOST = 100  # the most episodes that one poll takes
# When items leave a very long feed, others come into view at the far end. They are not late.
IN_VIEW = NEWEST_READ * 9 // 10
SHORTEST_NEWS, LONGEST_NOTICE = 20, 120  # seconds
FAR_SHORTER = 5  # times, than the feed says
DENSEST = 40_000  # bytes a second, of an MP3
CADENCE_OF = 8  # the newest episodes that show what kind of feed it is


@dataclass(frozen=True, slots=True)
class TranscriptOffer:
    url: str
    language: str | None = None  # such as pt, if the offer names one


@dataclass(frozen=True, slots=True)
class Episode:
    guid: str | None
    title: str
    url: str  # may hold a secret
    published: float | None = None
    duration: float | None = None  # seconds, as the feed states it
    link: str | None = None  # the episode's web page
    transcripts: tuple[TranscriptOffer, ...] = ()  # the finest timed first
    chapters_url: str | None = None
    chapters: tuple[tuple[float, str], ...] = ()  # in the feed itself: each one's start in seconds, and title
    language: str | None = None  # the feed's, such as pt
    size: int | None = None  # bytes, as the feed states it
    other_urls: tuple[str, ...] = ()  # of the same sound, to be tried in turn
    trailer: bool = False
    assumed_date: float | None = None  # the latest that it can be, if the feed's is missing or wrong

    @property
    def date(self) -> float | None:
        return self.assumed_date or self.published

    def transcript_urls(self, spoken: str | None) -> list[str]:
        """The transcripts' addresses, leaving out translations. One with no language is in the feed's."""
        languages = [offer.language for offer in self.transcripts]
        # With nothing else to go by, the original is the one that needed no label, or else the first.
        own = spoken or self.language or (languages[0] if languages and all(languages) else None)
        return [offer.url for offer in self.transcripts if offer.language in (None, own)]

    def is_stand_in(self, seconds: float, *, is_shared: bool) -> bool:
        """Whether audio of this length is a notice in its place, such as "listen in our app".

        The feed may as well be wrong about a news flash. So the audio must also be too short to hold any
        news, or be shared with an episode of another title.
        """
        stated = self.duration or (self.size or 0) / DENSEST
        longest = LONGEST_NOTICE if is_shared else SHORTEST_NEWS
        return seconds < min(longest, stated / FAR_SHORTER)


@dataclass(frozen=True, slots=True)
class Feed:
    title: str
    episodes: tuple[Episode, ...]  # newest first
    items: int = 0  # with audio or without
    categories: tuple[str, ...] = ()
    serial: bool = False

    @property
    def has_only_articles(self) -> bool:
        return bool(self.items) and not self.episodes


@dataclass(frozen=True, slots=True)
class PollState:
    """All that one poll of a feed hands to the next."""

    etag: str | None = None
    last_modified: str | None = None
    digest: str | None = None  # of the feed, for servers that give no validators
    read_at: float | None = None  # the last time that the whole feed was read
    moved_to: str | None = None  # may hold a secret
    local: bool = False  # the feed is on the local network, so its episodes may be too
    source_key: str | None = None  # the configured address that all this is about


Likeness = Callable[[Episode], Hashable | None]  # None: it says nothing of this episode


def _file(episode: Episode) -> str:
    """Queries are for counting and signing, and change freely."""
    return episode.url.partition("://")[2].partition("?")[0]


def _unchanged(e: Episode) -> Hashable:
    return e.guid, e.url, e.published, e.title


def _new_query(e: Episode) -> Hashable:
    return e.guid, _file(e), e.published, e.title


def _new_address(e: Episode) -> Hashable | None:
    return (e.guid, e.published, e.title) if e.guid and e.published else None


def _new_guid(e: Episode) -> Hashable | None:
    return (e.url, e.published, e.title) if e.published else None


def _new_title(e: Episode) -> Hashable | None:
    return (e.guid, _file(e), e.published) if e.published else None


def _new_guid_and_query(e: Episode) -> Hashable | None:
    return (_file(e), e.published, e.title) if e.published else None


def _same_but_date(e: Episode) -> Hashable:
    return e.guid, e.url, e.title


def _new_host(e: Episode) -> Hashable | None:
    """A move to another hosting firm keeps no more than this."""
    return (e.published, e.title) if e.published else None


def recognise(episodes: Sequence[Episode], seen: Mapping[int, Episode]) -> dict[int, int]:
    """For the index of each known episode, its id in `seen`. An id is given once, to the closest likeness.

    Publishers change GUIDs, addresses, dates and titles, and also reuse them. An episode is known if all but
    one of the four agree with an earlier one. The date is the exception: a new date alone may be an edit or
    the next hour's bulletin. What is in doubt counts as new, because the audio's hash can still show a copy,
    whereas nothing would bring back an episode that was passed over.
    """
    likenesses: list[Likeness] = [_unchanged, _new_query, _new_address, _new_guid]
    # A lone item is overwritten with each bulletin, perhaps under a date that names only the day.
    if len(episodes) > 1:
        likenesses += [_new_title, _new_guid_and_query]
    known = _match(episodes, seen, likenesses)
    moved = _match(episodes, seen, [*likenesses, _new_host]) if len(episodes) > 2 * len(known) else known
    known = moved if len(moved) - len(known) > max(2, len(episodes) / 2) else known
    # A date that could not be read before is no new date.
    undated = {id: seen[id] for id in seen.keys() - known.values() if not seen[id].published}
    return _match(episodes, undated, [_same_but_date]) | known


def _match(
    episodes: Sequence[Episode], seen: Mapping[int, Episode], likenesses: list[Likeness]
) -> dict[int, int]:
    free, known = dict(seen), dict[int, int]()
    for likeness in likenesses:
        if len(known) == len(episodes):
            break
        ids = {key: id for id, episode in free.items() if (key := likeness(episode))}
        for index, episode in enumerate(episodes):
            if index not in known and (id := ids.pop(likeness(episode), None)) is not None:
                known[index] = id
                del free[id]
    return known


def redated(episodes: Sequence[Episode], seen: Mapping[int, Episode]) -> set[int]:
    """The indexes of those that differ from an earlier one in their date at most."""
    earlier = set(map(_same_but_date, seen.values()))
    return {index for index, e in enumerate(episodes) if _same_but_date(e) in earlier}


def distinct(episodes: Sequence[Episode]) -> list[Episode]:
    """Drops the second copy of any item that a feed lists twice."""
    return list({_unchanged(episode): episode for episode in episodes}.values())


@dataclass(frozen=True, slots=True)
class Sifted:
    take: list[Episode]  # oldest first
    passed: list[tuple[Episode, str]]  # new, but only to be remembered; each with the reason
    changed: dict[int, Episode]  # known ones, as the feed now has them
    rolling: bool
    arrivals: dict[Episode, float]  # about when those came online that are dated earlier


def sift(
    source: Source, feed: Feed, seen: Mapping[int, Episode], now: float, last_success: float | None
) -> Sifted:
    """`seen` is every item that this source has shown, and `last_success` the time of its last good poll."""
    episodes = distinct(feed.episodes)
    known = recognise(episodes, seen)
    if last_success and episodes and 0 not in known and _has_stuck_date(episodes, seen, now):
        episodes[0] = replace(episodes[0], assumed_date=now)
    reasons = {index: unwanted(source, episode, now) for index, episode in enumerate(episodes)}
    wanted = [index for index, reason in reasons.items() if not reason]
    rolling = _looks_rolling([episodes[index] for index in wanted[:CADENCE_OF]])
    rolling = rolling if source.rolling is None else source.rolling

    new = [index for index in wanted if index not in known and index < IN_VIEW]
    since = max(min(last_success or now, now) - DAY, now - CATCH_UP)
    # An item with no date is fresh if it stands above one that was there before.
    top = min(known, default=0)
    recent = [i for i in new if (date > since if (date := _known_date(episodes[i], now)) else i < top)]
    # Some feeds stamp their whole archive with the time of each request.
    doubtful = redated(episodes, seen)
    fresh = [index for index in recent if index not in doubtful][:MOST]
    others = sorted(set(new) - set(fresh), key=lambda index: (index in doubtful, index))
    late = others[: FEW if known else max(0, FEW - len(fresh))]
    # A spare bulletin or two stand in if the newest cannot be fetched or read.
    taken = sorted(fresh + late)
    if rolling:
        # Unless the owner says so, an episode with a title of its own may be another show. Planning hears it.
        shows = {title_pattern(episodes[index].title): index for index in reversed(taken)}
        taken = sorted({*taken[:FEW], *(() if source.rolling else shows.values())})
    # A show is often dated by its broadcast, or by midnight, and uploaded hours or days later.
    delayed = [
        index
        for index in taken
        if (index in fresh or (index not in doubtful and index < min(known, default=1)))
        and now - CATCH_UP < (episodes[index].date or now) < min(last_success or 0, now)
    ]

    left = "a newer bulletin replaces it" if rolling else "only the newest few back numbers are taken"
    return Sifted(
        take=[episodes[index] for index in reversed(taken)],
        passed=[
            (each, reasons[i] or left) for i, each in enumerate(episodes) if i not in known and i not in taken
        ],
        changed={id: episodes[index] for index, id in known.items() if episodes[index] != seen[id]},
        rolling=rolling,
        arrivals={episodes[index]: (last_success + now) / 2 for index in delayed} if last_success else {},
    )


def unwanted(source: Source, episode: Episode, now: float) -> str | None:
    # A length that is stated as seconds may be meant as minutes, and costs little to measure if it is not.
    stated = episode.duration if episode.duration and episode.duration >= 60 else None
    return (
        ("it is a trailer" if episode.trailer else None)
        or wrong_title(source, episode.title)
        or wrong_length(source, stated)
        or wrong_age(source, episode.date, now)
    )


def _known_date(episode: Episode, now: float) -> float | None:
    """The episode's date, unless all that is known is that it lies before some time in the future."""
    return None if (episode.assumed_date or 0) > now else episode.date


def _has_stuck_date(episodes: Sequence[Episode], seen: Mapping[int, Episode], now: float) -> bool:
    """Whether the newest item is new despite an old date.

    Some feeds give each bulletin the date of their first. In a feed of several items, a title that was seen
    before is the same episode.
    """
    newest = episodes[0]
    if not newest.published or newest.published > now - DAY:
        return False
    titles = {each.title for each in seen.values() if each.published == newest.published}
    return bool(titles) and (len(episodes) == 1 or newest.title not in titles)


def _looks_rolling(newest: Sequence[Episode]) -> bool:
    """Guesses from the feed's titles, dates and lengths. Planning judges again once the audio is analysed."""
    airings = [
        Airing(e.title, e.published, e.duration) for e in reversed(newest) if e.published and e.duration
    ]
    return len(airings) == len(newest) > FEW and is_rolling(airings)
