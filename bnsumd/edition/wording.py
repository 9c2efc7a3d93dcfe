"""How chapters, notes and the feed name things."""

import re
from datetime import datetime, tzinfo

from bnsumd.edition.values import Chapter, Recording
from bnsumd.span import RATE

# Control characters and lone surrogates: XML cannot hold them, nor can an ID3 tag.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def line(text: str, limit: int = 200) -> str:
    """Someone else's text as one printable line of at most `limit` characters."""
    text = " ".join(_UNPRINTABLE.sub(" ", text).split())
    if len(text) <= limit:
        return text
    whole_words = text[:limit].rpartition(" ")[0]
    return (whole_words if len(whole_words) > 0.7 * limit else text[: limit - 1]) + "…"


def count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def clock(position: int) -> str:
    """A position in the edition, in the form that podcast apps turn into a link."""
    minutes, seconds = divmod(position // RATE, 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def offset(position: int) -> str:
    """A position in another episode, in a form that apps do not mistake for one in this."""
    minutes, seconds = divmod(position // RATE // 5 * 5, 60)
    if not minutes:
        return f"about {seconds} s in" if seconds else "at the start"
    return f"about {minutes} min {seconds} s in" if seconds else f"about {minutes} min in"


def origin(recording: Recording, position: int, zone: tzinfo) -> str:
    """The source and the time of broadcast: the story's own on live radio, else the episode's."""
    aired_at = recording.aired_at + (position / RATE if recording.source.live else 0)
    return f"{line(recording.source.name, 60)}, {datetime.fromtimestamp(aired_at, zone):%a %H:%M}"


def subject(chapter: Chapter) -> str:
    """The story's own title; failing that, a short item's title or the story's number."""
    recording = chapter.recording
    if chapter.title:
        return line(chapter.title, 90)
    if (
        recording.title
        and not recording.source.live
        and len(recording.analysis.stories) <= 2
        and chapter.number == 1
    ):
        return line(recording.title, 90)
    return f"Story {chapter.number}"


def link(address: str | None, position: int = 0) -> str | None:
    """The full episode, opening near `position` if it is audio that a browser plays."""
    if not address or not re.fullmatch(r"https?://[^/@\s]+(/\S*)?", address, re.IGNORECASE):
        return None
    if address != line(address, 1000):
        return None
    return address if "#" in address or position < RATE else f"{address}#t={position // RATE}"
