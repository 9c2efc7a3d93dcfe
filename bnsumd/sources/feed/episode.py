"""What a feed says, and what is remembered of it. Times are Unix seconds."""

from dataclasses import dataclass

NEWEST_READ = 1000  # items of a feed that a poll looks at


@dataclass(frozen=True, slots=True)
class Episode:
    guid: str | None
    title: str
    url: str  # may hold a secret
    published: float | None = None
    duration: float | None = None  # seconds, as the feed states it
    link: str | None = None  # the episode's web page
    transcript_url: str | None = None


@dataclass(frozen=True, slots=True)
class Feed:
    title: str
    episodes: tuple[Episode, ...]  # newest first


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
