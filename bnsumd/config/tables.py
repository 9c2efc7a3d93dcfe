"""The configuration's tables, the one place for their defaults, and which history belongs to a source."""

import os
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime, time
from difflib import get_close_matches
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from bnsumd.analysis import Method
from bnsumd.config import values
from bnsumd.config.times import EditionTime
from bnsumd.config.values import (
    Count,
    Depth,
    Language,
    Listen,
    Order,
    Pause,
    Place,
    Positive,
    Table,
    Text,
    Times,
    VoiceName,
    WebAddress,
    Windows,
    Words,
    ZoneName,
    as_list,
    lowered,
)
from bnsumd.errors import UsageError
from bnsumd.extras import has_extra

UNNAMED = "main"  # the name of a digest that is given none

Kind = Literal["feed", "folder", "stream", "device"]
KINDS: tuple[Kind, ...] = ("feed", "folder", "stream", "device")

# Keys that would silently do nothing for another kind of source.
ONLY_FOR: dict[str, tuple[Kind, ...]] = {
    "windows": ("stream", "device"),
    **dict.fromkeys(("username", "password", "user_agent", "private", "public_only"), ("feed", "stream")),
    **dict.fromkeys(("include", "exclude", "min_minutes", "max_minutes"), ("feed", "folder")),
    "poll_minutes": ("feed",),
}


class Source(Table):
    synonyms: ClassVar = {
        "url": "feed",
        "rss": "feed",
        "path": "folder",
        "dir": "folder",
        "title": "name",
        "model": "weights",
    }

    name: Text
    feed: WebAddress | None = Field(default=None, repr=False)
    folder: Place | None = None
    stream: WebAddress | None = Field(default=None, repr=False)
    device: Text | None = None
    weight: Positive = 1
    paused: bool = False
    depth: Depth | None = None  # None: the digest's
    top: Count | None = None
    rolling: bool | None = None
    windows: Windows = ()

    poll_minutes: Positive = 15
    include: Words = ()
    exclude: Words = ()
    min_minutes: Positive | None = None
    max_minutes: Positive | None = None
    max_age_hours: Positive | None = None

    username: str | None = Field(default=None, repr=False)
    password: SecretStr | None = None
    private: bool | None = None
    public_only: bool = False  # set on a source added from the page: it may reach no local address
    user_agent: Annotated[str, Field(pattern=r"^[!-~]([ -~]*[!-~])?$")] | None = None

    method: Annotated[Method, BeforeValidator(lowered)] = "anchor"
    anchors: Annotated[int, Field(ge=1, le=20)] | None = None
    weights: Place | None = None
    language: Language | None = None
    transcribe: bool | None = None

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        given = [kind for kind in KINDS if getattr(self, kind) is not None]
        if len(given) != 1:
            has = f", but has {' and '.join(given)}" if given else ""
            raise ValueError(f"needs exactly one of {', '.join(KINDS)}{has}")
        for key, kinds in ONLY_FOR.items():
            if getattr(self, key) != Source.model_fields[key].default and self.kind not in kinds:
                raise ValueError(f'"{key}" is for a {" or ".join(kinds)}, not a {self.kind}; remove it')
        if self.min_minutes and self.max_minutes and self.min_minutes > self.max_minutes:
            raise ValueError("min_minutes is more than max_minutes, so no episode would pass")
        return self

    @property
    def kind(self) -> Kind:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    @property
    def location(self) -> str:
        """The address, folder or device name. It may hold a secret."""
        return str(getattr(self, self.kind))

    @property
    def key(self) -> str:
        """Stands for the location where a secret may not go."""
        return f"{self.kind}:{sha256(self.location.encode()).hexdigest()[:24]}"


Likeness = Callable[[str, str], object]

# A source is itself while either its name or its location stays. Location counts for more, so that
# two sources can swap names.
LIKENESSES: tuple[Likeness, ...] = (
    lambda name, key: (name.casefold(), key),
    lambda name, key: key,
    lambda name, key: (name.casefold(), key.partition(":")[0]),
)


def match_sources(stored: Mapping[int, tuple[str, str]], sources: Sequence[Source]) -> dict[str, int]:
    """Takes each stored source's last (name, key) by id; gives the id for each name that has a history."""
    free, matched = dict(stored), dict[str, int]()
    for likeness in LIKENESSES:
        by_likeness = {likeness(*known): number for number, known in sorted(free.items())}
        for source in sources:
            if source.name not in matched and likeness(source.name, source.key) in by_likeness:
                matched[source.name] = by_likeness.pop(likeness(source.name, source.key))
                del free[matched[source.name]]
    return matched


def _default_title(keys: Mapping[str, Any]) -> str:
    name: str = keys.get("name", UNNAMED)
    return "My news" if name == UNNAMED else name


class Digest(Table):
    """One feed: whose news it takes, how it is cut, and when."""

    synonyms: ClassVar = {"time": "at", "length": "minutes", "tz": "timezone", "full": "in_full"}

    name: Text = UNNAMED
    title: Text = Field(default_factory=_default_title)
    sources: Annotated[tuple[Text, ...], BeforeValidator(as_list)] | None = None  # None: all of them
    without: Annotated[tuple[Text, ...], BeforeValidator(as_list)] = ()  # the exceptions to "all"
    at: Times = (EditionTime(time(7)),)
    timezone: ZoneName | None = None
    minutes: Annotated[Positive, Field(ge=0.25, le=600)] = 15
    language: Language = "en"
    prefer: Words = ()
    mute: Words = ()
    depth: Depth = "lead"
    order: Order = "subjects"
    top: Count | None = None
    max_age_hours: Positive | None = None
    announce: bool = True
    voice: VoiceName | None = None
    paused: Pause = False
    in_full: bool = False

    def follows(self, source: Source) -> bool:
        if self.sources is None:
            return folded(source.name) not in map(folded, self.without)
        return folded(source.name) in map(folded, self.sources)

    def is_paused(self, now: float) -> bool:
        """A pause until a date ends as that day begins."""
        if isinstance(self.paused, date):
            return datetime.fromtimestamp(now, self.zone).date() < self.paused
        return self.paused

    @property
    def zone(self) -> ZoneInfo:
        if self.timezone:
            return ZoneInfo(self.timezone)
        from tzlocal import get_localzone

        try:
            return get_localzone()
        except (LookupError, ValueError):
            raise UsageError("this machine's time zone is unclear; set timezone under [digest]") from None


class Server(Table):
    synonyms: ClassVar = {"host": "listen", "port": "listen", "url": "public_url"}

    listen: Listen = "127.0.0.1:8470"
    public_url: Annotated[WebAddress, AfterValidator(lambda url: url.rstrip("/"))] | None = None

    @property
    def host(self) -> str:
        return values.host_and_port(self.listen)[0]

    @property
    def port(self) -> int:
        return values.host_and_port(self.listen)[1]


def _default_data_folder() -> Path:
    if state := os.environ.get("STATE_DIRECTORY"):
        return Path(state.split(":")[0])
    from platformdirs import user_data_path

    return user_data_path("bnsumd")


class Storage(Table):
    synonyms: ClassVar = {"path": "dir", "folder": "dir", "directory": "dir"}

    dir: Place = Field(default_factory=_default_data_folder)
    keep_days: Annotated[Positive, Field(le=36500)] = 30
    audio_days: Annotated[Positive, Field(le=36500)] = 3
    max_gb: Positive = 4

    @property
    def max_bytes(self) -> int:
        return round(self.max_gb * 1e9)


class Transcription(Table):
    enabled: bool | None = None  # None: wherever the asr extra is installed
    model: Text = "auto"
    meaning_model: Text | Literal[False] = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Notify(Table):
    synonyms: ClassVar = {"url": "webhook"}

    webhook: WebAddress | None = Field(default=None, repr=False)


SECTIONS: dict[str, type[Table]] = {
    "[digest]": Digest,
    "[server]": Server,
    "[storage]": Storage,
    "[transcription]": Transcription,
    "[notify]": Notify,
    "[[source]]": Source,
}


def folded(name: str) -> str:
    """macOS may save an accent as a character of its own."""
    return unicodedata.normalize("NFC", name.strip()).casefold()


Named = TypeVar("Named", Source, Digest)


def _named(tables: Sequence[Named], name: str, noun: str, command: str) -> Named:
    """The one that a user means by `name`."""
    by_name = {folded(table.name): table for table in tables}
    if found := by_name.get(folded(name)):
        return found
    near = get_close_matches(folded(name), by_name, n=1, cutoff=0.4)
    advice = f'did you mean "{by_name[near[0]].name}"?' if near else f"`bnsumd {command}` lists them"
    raise UsageError(f'no {noun} is named "{name}"; {advice}')


class Config(Table):
    digests: Annotated[tuple[Digest, ...], Field(min_length=1), BeforeValidator(as_list)] = Field(
        default_factory=lambda: (Digest(),), alias="digest"
    )
    server: Server = Field(default_factory=Server)
    storage: Storage = Field(default_factory=Storage)
    transcription: Transcription = Field(default_factory=Transcription)
    notify: Notify = Field(default_factory=Notify)
    sources: tuple[Source, ...] = Field(default=(), alias="source")

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for said, key, texts in (
            ("sources are named", "name", [source.name for source in self.sources]),
            ("digests are named", "name", [digest.name for digest in self.digests]),
            ("digests are titled", "title", [digest.title for digest in self.digests]),
        ):
            counts = Counter(map(folded, texts))
            for text in reversed(texts):
                if (count := counts[folded(text)]) > 1:
                    raise ValueError(f'{count} {said} "{text}"; give each its own {key}')
        return self

    @model_validator(mode="after")
    def _chosen_sources_exist(self) -> Self:
        for digest in self.digests:
            if digest.sources is not None and digest.without:
                raise ValueError(f'digest "{digest.name}" has both sources and without; keep one of them')
            key = "without" if digest.without else "sources"
            try:
                for name in digest.without or digest.sources or ():
                    self.source(name)
            except UsageError as error:
                raise ValueError(f'digest "{digest.name}" {key}: {error}') from None
        return self

    @property
    def digest(self) -> Digest:
        """The first. Commands mean it unless told otherwise, and its owner manages the others."""
        return self.digests[0]

    def digest_named(self, name: str | None) -> Digest:
        return self.digest if name is None else _named(self.digests, name, "digest", "digests")

    def source(self, name: str) -> Source:
        return _named(self.sources, name, "source", "status")

    def narrowed(self, digest: Digest) -> Self:
        """The configuration as one digest may see it, with only that digest and its sources."""
        followed = tuple(filter(digest.follows, self.sources))
        return self.model_copy(update={"digests": (digest,), "sources": followed})

    def paused_digests(self, now: float) -> frozenset[str]:
        return frozenset(digest.name for digest in self.digests if digest.is_paused(now))

    def followers(self, source: Source) -> list[Digest]:
        return [digest for digest in self.digests if digest.follows(source)]

    def is_shared(self, source: Source) -> bool:
        return len(self.followers(source)) > 1

    def transcribes(self, source: Source) -> bool:
        wanted = self.transcription.enabled if source.transcribe is None else source.transcribe
        return has_extra("asr") if wanted is None else wanted
