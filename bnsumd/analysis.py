"""What is known about one recording. Plain values that can be stored; positions are in samples."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

from bnsumd.span import Span

Method = Literal["anchor", "paper", "learned", "prosodic", "mead", "first"]
METHODS: tuple[Method, ...] = get_args(Method)
Embedding = tuple[float, ...]
Aside = Literal["greeting", "headlines", "question", "credit", "sign-off"]


@dataclass(frozen=True, slots=True)
class Voice:
    id: int
    embedding: Embedding
    seconds: float
    anchor: bool
    chance: float = 0.0  # that it is an anchor's


@dataclass(frozen=True, slots=True)
class Turn:
    span: Span
    voice: int
    anchor: bool


@dataclass(frozen=True, slots=True)
class Stop:
    """A place in a pause where a clip may end."""

    at: int
    certainty: float = 1.0  # 0 to 1: that a sentence ends there
    told: float = 1.0  # 0 to 1: that a listener knows by then what the news is


@dataclass(frozen=True, slots=True)
class Story:
    """A clip of a story runs from `start` to one of its `stops`, the last of which ends the lead."""

    start: int
    stops: tuple[Stop, ...]
    end: int  # of the whole story, reports included
    confidence: float = 1.0  # 0 to 1: that this is a story, or that a sentence belongs in the summary
    title: str = ""
    text: str = ""  # the words of the lead, where there is a transcript
    # These two sum up the lead and its report, and serve only to link the story to others.
    meaning: str = ""  # a packed vector
    keywords: str = ""  # stems, the weightiest first

    @property
    def lead(self) -> Span:
        return Span(self.start, self.stops[-1].at)

    @property
    def gist(self) -> Span:
        """The sentence that is likeliest to say what happened."""
        steps = pairwise((Stop(self.start, told=0), *self.stops))
        before, after = max(steps, key=lambda step: step[1].told - step[0].told)
        return Span(before.at, after.at)


@dataclass(frozen=True, slots=True)
class Remark:
    """Something that the anchor says which is not a story."""

    span: Span
    kind: Aside


@dataclass(frozen=True, slots=True)
class Doubt:
    """A place where an anchor could have started a story, but was judged not to."""

    span: Span
    chance: float  # that a story does start there
    role: str  # what it was taken for instead


@dataclass(frozen=True, slots=True)
class Heading:
    """The start of one of the publisher's own chapters."""

    at: int
    title: str = ""


@dataclass(frozen=True, slots=True)
class Analysis:
    length: int
    voices: tuple[Voice, ...] = ()
    turns: tuple[Turn, ...] = ()
    music: tuple[Span, ...] = ()
    beds: tuple[Span, ...] = ()  # speech with music underneath
    sentences: tuple[Span, ...] = ()  # of every voice; they start and end in pauses
    stories: tuple[Story, ...] = ()  # in running order
    remarks: tuple[Remark, ...] = ()
    is_news: bool = True  # if not, the only story is the opening
    adverts: tuple[Span, ...] = ()
    doubts: tuple[Doubt, ...] = ()
