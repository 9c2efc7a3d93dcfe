"""What goes into an edition's plan and what comes out. Positions are in samples, times in Unix seconds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

from bnsumd.analysis import Analysis, Story
from bnsumd.clips.layout import GAP
from bnsumd.config.values import Depth, Order
from bnsumd.repeats.adverts import Repeat
from bnsumd.span import Span, samples
from bnsumd.store.fates import PastStory
from bnsumd.transcripts.transcript import Transcript

PADDING = samples(0.1)  # the most that an MP3 encoder adds
WITHIN_A_STORY = ("question", "credit")  # kinds of remark

Aired = Mapping[int, Sequence[Span]]  # clips, by the id of their recording
Reason = Literal[
    "no time",
    "superseded",  # by a newer bulletin
    "overtaken",  # by later news on its subject
    "stale",
    "below top",
    "advert",
    "repeat",  # the same audio was played, or has a place in this edition
    "told before",  # by an earlier edition, in other words
    "same story",  # another version has a place in this edition
    "muted",
    "dropped",  # by the owner's mark
]


@dataclass(frozen=True, slots=True)
class SourcePolicy:
    name: str
    weight: float = 1.0
    rolling: bool | None = None  # None: judge from its recordings
    live: bool = False  # its recordings are takes of a station's output
    looks_rolling: bool = False  # judged from its feed, which also lists the bulletins that were not fetched
    depth: Depth = "lead"
    top: int | None = None
    max_age_hours: float | None = None


@dataclass(frozen=True, slots=True, eq=False)
class WaitingRecording:
    id: int
    source: SourcePolicy
    title: str
    aired_at: float  # of its first sample
    analysis: Analysis = field(repr=False)
    stories: Sequence[Story]  # those that are waiting, in running order
    link: str | None = None  # to the full episode; it is published, so never a private address
    repeats: Sequence[Repeat] = ()
    transcript: Transcript = field(default=Transcript(), repr=False)  # covers at least its leads
    marks: Mapping[int, bool] = field(default_factory=dict)  # whether to keep a story, by its start
    arrived_at: float | None = None  # set for a file whose age counts from its arrival
    is_newest: bool = False  # among all its source's recordings, waiting or not
    folder: str = ""  # the folder that its file was in, if any

    @property
    def episode(self) -> str:
        """A take of live radio has no title worth showing."""
        return "" if self.source.live else self.title

    def age(self, now: float) -> float:
        return max(0, now - (self.arrived_at or self.aired_at))


@dataclass(frozen=True, slots=True)
class Wishes:
    """What a listener asks of every edition, whatever its sources."""

    prefer: Sequence[str] = ()
    mute: Sequence[str] = ()
    order: Order = "subjects"
    language: str = "en"  # of several tellings, one in this language plays
    days_apart: int = 1  # the most days from one edition to the next


@dataclass(frozen=True, slots=True)
class Past:
    """What this listener's earlier editions did."""

    clips: Aired = field(default_factory=dict)  # that they played
    # Those of the last few days that were played, dropped, muted, or left out for lack of time.
    stories: Sequence[PastStory] = ()


@dataclass(frozen=True, slots=True)
class Subject:
    rank: int  # from 0, for the one that opens the edition
    name: str = ""  # where several leads agree on one
    is_top: bool = False  # one of the first few, and preferred or carried by several sources


@dataclass(frozen=True, slots=True)
class Chime:
    kind: Literal["story", "section", "end"]  # a section is a subject, or a source's turn

    @property
    def length(self) -> int:
        return samples(0.5 if self.kind == "story" else 1)


@dataclass(frozen=True, slots=True)
class Announcement:
    text: str
    length: int  # with the pause after it


@dataclass(frozen=True, slots=True)
class Excerpt:
    recording: WaitingRecording
    span: Span

    @property
    def length(self) -> int:
        return self.span.length + GAP


Item = Chime | Announcement | Excerpt


@dataclass(frozen=True, slots=True)
class Chapter:
    """A story, with the chime and the announcements that go with it."""

    recording: WaitingRecording
    story: Story  # less any jingle or advert at the ends of its lead
    clip: Span  # of the recording: from its first excerpt to its last
    span: Span  # in the edition
    heard_at: int  # in the edition, where the clip starts
    subject: Subject | None = None  # None where sources play in turn
    also_on: tuple[tuple[WaitingRecording, Story], ...] = ()  # a telling from each other source that had one


@dataclass(frozen=True, slots=True)
class LeftOut:
    recording: WaitingRecording
    story: Story
    reason: Reason
    cause: str = ""  # the mute word, or the other story, that caused it


@dataclass(frozen=True, slots=True)
class Plan:
    """The items play one after another. Every waiting story either has a chapter or is left out."""

    items: tuple[Item, ...] = ()
    chapters: tuple[Chapter, ...] = ()
    left_out: tuple[LeftOut, ...] = ()

    @property
    def length(self) -> int:
        return sum(item.length for item in self.items)

    def timed(self) -> Iterator[tuple[int, Item]]:
        """Each item with its start."""
        return zip(accumulate((item.length for item in self.items), initial=0), self.items, strict=False)


@dataclass(frozen=True, slots=True)
class Problem:
    """A failing source, or an episode that could not be used. It is published: redact `cause` first."""

    source: str
    cause: str
