"""Settings as an owner types and sees them, to and from the values that the file holds."""

import re
from collections.abc import Mapping
from pathlib import Path

from bnsumd.config import Digest, Source
from bnsumd.config.reader import problems_with
from bnsumd.config.times import join_times, split_times
from bnsumd.errors import UsageError
from bnsumd.text import line

DIGEST_KEYS = (
    *("title", "at", "timezone", "minutes", "depth", "order"),
    *("top", "prefer", "mute", "language", "announce", "in_full", "name"),
)
SOURCE_KEYS = ("name", "weight", "depth", "top")
LOGIN_KEYS = ("username", "password", "user_agent")
BETWEEN_WORDS = re.compile("[,;\n\u060c\u3001\uff0c]")


def shown(table: Digest | Source) -> dict[str, str]:
    """The settings in force, in the form that `set_digest` and `set_source` take."""
    keys = DIGEST_KEYS if isinstance(table, Digest) else SOURCE_KEYS
    return {key: _text(key, getattr(table, key)) for key in keys}


def access(source: Source) -> dict[str, str]:
    """Like `shown`, for how a source on the web is reached. It may hold secrets, but never the password."""
    if not (source.feed or source.stream):
        return {}
    login = {"username": source.username or "", "password": "", "user_agent": source.user_agent or ""}
    return {"address": source.location, **login}


def changes_to(
    table: Digest | Source, typed: Mapping[str, str], seen: Mapping[str, str]
) -> tuple[dict[str, object], dict[str, str]]:
    """Gives the new values, and what is wrong with any. A field that was left alone is no change."""
    now = shown(table) | (access(table) if isinstance(table, Source) else {})
    if unknown := [key for key in typed if key not in now]:
        raise UsageError(f'"{unknown[0]}" cannot be set here; the settings are {", ".join(now)}')
    changes = {
        key: parsed(key, text.strip())
        for key, text in typed.items()
        if text.strip() not in (now[key], seen.get(key))
    }
    keys = ({"name": table.name, table.kind: table.location} if isinstance(table, Source) else {}) | changes
    given = {key: value for key, value in keys.items() if value is not None and key != "address"}
    problems = problems_with(type(table), given)
    for key, value in changes.items():
        if seen.get(key, now[key]) != now[key]:
            problems[key] = f'it was changed to "{line(now[key])}" meanwhile; save again to replace that'
        elif key in ("name", "address") and value is None:
            problems[key] = "must not be empty"
    return changes, problems


def parsed(key: str, text: str) -> object:
    """What fits no type goes on as text, for the configuration's own check to name."""
    if key == "at":
        times = split_times(text)
        return times[0] if len(times) == 1 else times or None
    if key in ("prefer", "mute"):
        return [word.strip() for word in BETWEEN_WORDS.split(text) if word.strip()] or None
    if key in ("minutes", "weight", "top") and re.fullmatch(r"\d+(\.\d+|,\d\d?)?", text):
        return for_toml(float(text.replace(",", ".")))
    if key in ("announce", "in_full") and text.lower() in ("true", "false", "on", "off", "yes", "no"):
        return text.lower() in ("true", "on", "yes")
    return text or None


def for_toml(value: object) -> object:
    """The value in a type that TOML can hold."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return str(value) if isinstance(value, Path) else value


def _text(key: str, value: object) -> str:
    if isinstance(value, tuple):
        return join_times(value) if key == "at" else ", ".join(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(for_toml(value))
