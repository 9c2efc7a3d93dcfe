"""How the page words errors, lengths and times."""

import re
from datetime import datetime, timedelta

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from bnsumd.span import RATE

# Errors name the configuration's keys. Where the page has a field for one, it names the field instead.
FIELD_NAMES = {
    "and the source is public_only": "and the page takes only public ones",
    "set its user_agent": "give it another user agent",
    "username and password": "user name and password",
    "minutes under [digest]": "the minutes in Settings",
    "timezone under [digest]": "the time zone in Settings",
}


def sentence(words: str) -> str:
    """An error's line, as the page words things. A key or an address that starts it keeps its case."""
    for key, name in FIELD_NAMES.items():
        words = words.replace(key, name)
    first = words.partition(" ")[0]
    is_open = words[-1:] not in ("", ".", "?", "!", "…")
    return (words[0].upper() + words[1:] if first.isalpha() else words) + "." * is_open


def explained(words: str) -> Markup:
    """An error's line, with any command in it set as one."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(sentence(words)))))


def after(lead: str, title: str) -> str:
    """A title is mostly the first words of its lead, which need not be read twice."""
    opening = title.rstrip("…")
    if not (opening and lead.startswith(opening)):
        return lead
    rest = lead.removeprefix(opening)
    words = rest.lstrip(" ,;:.!?")
    return words if not words or rest[0] in ".!?" or opening[-1] in ".!?" else f"…{words}"


def duration(length: int) -> str:
    seconds = round(length / RATE)
    if seconds < 60:
        return f"{seconds}\xa0s"
    if seconds < 180 and seconds % 60:
        return f"{seconds // 60}\xa0min {seconds % 60}\xa0s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours}\xa0h {minutes}\xa0min" if hours else f"{minutes}\xa0min"


@pass_context
def local(context: Context, moment: float, pattern: str) -> str:
    return datetime.fromtimestamp(moment, context["zone"]).strftime(pattern)


@pass_context
def offset_minutes(context: Context, moment: float) -> int:
    """The minutes by which the local clocks are ahead of UTC."""
    offset = datetime.fromtimestamp(moment, context["zone"]).utcoffset() or timedelta()
    return offset // timedelta(minutes=1)


@pass_context
def when(context: Context, moment: float) -> str:
    then, today = (datetime.fromtimestamp(each, context["zone"]) for each in (moment, context["now"]))
    days = (then.date() - today.date()).days
    if abs(days) <= 1:
        return f"{('yesterday', 'today', 'tomorrow')[days + 1]} {then:%H:%M}"
    return f"{then:%a %-d %b, %H:%M}" if abs(days) < 300 else f"{then:%-d %b %Y}"
