"""Every change that the command line and the page make to the configuration.

Each function takes the file's path and values as an owner types them. It keeps the file's comments. On a
wrong value it changes nothing, and raises UsageError with a line for the owner.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from bnsumd.config import Config, Digest, Source, load_config
from bnsumd.config.editor import Editor, editing
from bnsumd.config.reader import problems_with
from bnsumd.config.tables import folded
from bnsumd.config.times import join_times, split_times
from bnsumd.config.values import web_address
from bnsumd.errors import BnsumdError, UsageError, WrongValuesError
from bnsumd.text import line

if TYPE_CHECKING:  # they load the HTTP client, which the light commands do without
    from bnsumd.sources.directory import Show
    from bnsumd.sources.survey import Finding

DIGEST_KEYS = (
    *("title", "at", "timezone", "minutes", "depth", "order"),
    *("top", "prefer", "mute", "language", "announce", "in_full", "name"),
)
SOURCE_KEYS = ("name", "weight", "depth", "top")
LOGIN_KEYS = ("username", "password", "user_agent")
BETWEEN_WORDS = re.compile("[,;\n\u060c\u3001\uff0c]")


@dataclass(frozen=True, slots=True)
class Added:
    name: str
    is_new: bool  # else the same place was already there, under this name
    summary: str
    warning: str | None


def current(path: Path) -> Config:
    """What the file says, or before the first source is added, the defaults."""
    return load_config(path) if path.exists() else Config()


def known(config: Config, typed: str) -> str | None:
    """The name of the source at that address, so that it need not be tried again."""
    with suppress(ValueError):
        typed = web_address(typed)
    return next((source.name for source in config.sources if source.location == typed), None)


def search(name: str) -> "list[Show]":
    from bnsumd.sources import directory

    if shows := directory.search(name):
        return shows
    raise UsageError(
        f'Apple\'s directory has no show called "{line(name)}"; try fewer words, or give the web address'
        " of its page or feed"
    )


def add(path: Path, findings: "Sequence[Finding]", digest: str | None = None) -> list[Added]:
    """For that digest, or the first. A name that is taken gets a number."""
    if not findings:
        return []
    from bnsumd.sources.survey import moves

    results, written, moved = [], [], moves(current(path).sources, findings)
    with editing(path) as file:
        wanting = file.config.digest_named(digest)
        had = {source.name for source in file.config.narrowed(wanting).sources}
        names = {source.name.casefold() for source in file.config.sources}
        places = {moved.get(each.location, each.location): each.name for each in file.config.sources}
        for finding in findings:
            place, wanted = finding.source.location, str(finding.table["name"]).strip()
            place = moved.get(place, place)
            if place not in places:
                numbered = chain([wanted], (f"{wanted} {number}" for number in count(2)))
                places[place] = next(name for name in numbered if name.casefold() not in names)
                names.add(places[place].casefold())
                table = {**finding.table, "name": places[place]}
                written.append(places[place])
                file.add_source({key: _plain(value) for key, value in table.items()})
            doubt = finding.not_news and f"it may not be news: {finding.not_news}"
            warning = "; ".join(filter(None, (finding.warning, doubt))) or None
            results.append(Added(places[place], places[place] not in had, finding.summary, warning))
            had.add(places[place])
        _set_followed(file, wanting, [each.name for each in results if each.is_new], True)
        if wanting != file.config.digest:
            # What one listener adds must not turn up in another's feed.
            for other in file.config.digests:
                if other != wanting:
                    _set_followed(file, other, written, False)
    return results


def add_public(
    path: Path, typed: str, login: Mapping[str, str] = {}, digest: str | None = None
) -> "Added | list[Show]":
    """For the page: no folder, device or local address. Given a list, call again with one's `link`."""
    from bnsumd.sources.directory import Show
    from bnsumd.sources.discovery import find, is_name

    if is_name(typed, public_only=True):
        return search(typed)
    findings = find(typed, {key: text or None for key, text in login.items()}, public_only=True)
    if len(findings) == 1:
        return add(path, findings, digest)[0]
    return [
        Show(each.name, "", each.summary, not each.not_news, each.source.location, each.source.location)
        for each in findings
    ]


def remove(path: Path, name: str) -> str:
    """Like the other functions of one source, gives its name as the file has it."""
    with editing(path) as file:
        file.remove_source(name)
        _rename_chosen(file, file.config.source(name), None)
        return file.config.source(name).name


def _rename_chosen(file: Editor, source: Source, name: str | None) -> None:
    """In the digests that name it. None takes it out."""
    for digest in file.config.digests:
        listed = _listed(digest)
        renamed = [name if folded(each) == folded(source.name) else each for each in listed]
        _set_listed(file, digest, list(filter(None, renamed)))


def follow(path: Path, digest: str | None, name: str, wanted: bool) -> None:
    """Has that digest take one source, or stop taking it. Its other choices stay."""
    with editing(path) as file:
        _set_followed(file, file.config.digest_named(digest), [file.config.source(name).name], wanted)


def _set_followed(file: Editor, digest: Digest, names: Sequence[str], wanted: bool) -> None:
    others = [each for each in _listed(digest) if folded(each) not in map(folded, names)]
    must_be_listed = wanted != (digest.sources is None)
    _set_listed(file, digest, [*others, *names] if must_be_listed else others)


def _listed(digest: Digest) -> list[str]:
    """The sources that it takes or, if it takes all others, those that it does not."""
    return list(digest.without if digest.sources is None else digest.sources)


def _set_listed(file: Editor, digest: Digest, names: list[str]) -> None:
    if names != _listed(digest):
        file.set_digest(digest, {"without": names or None} if digest.sources is None else {"sources": names})


def choose_sources(
    path: Path, digest: str | None, names: Sequence[str] | None, *, and_new: bool = False
) -> None:
    """None is all of them. With that or with `and_new`, it also takes the sources that are added later."""
    with editing(path) as file:
        file.set_digest(file.config.digest_named(digest), _choice(file.config, names, and_new))


def _choice(config: Config, names: Sequence[str] | None, and_new: bool) -> dict[str, list[str] | None]:
    if names is None:
        return {"sources": None, "without": None}
    chosen = list(dict.fromkeys(config.source(name).name for name in names))
    if and_new:
        rest = [source.name for source in config.sources if source.name not in chosen]
        return {"sources": None, "without": rest or None}
    return {"sources": chosen, "without": None}


def add_digest(
    path: Path, typed: Mapping[str, str], sources: Sequence[str] | None = None, *, and_new: bool = False
) -> str:
    """`typed` has its name, and any other of DIGEST_KEYS. It starts with the first one's zone and voice."""
    with editing(path) as file:
        changes = {key: _value(key, text.strip()) for key, text in typed.items() if text.strip()}
        if not (name := str(changes.get("name", ""))):
            raise WrongValuesError({"name": "must not be empty"})
        first = file.config.digest
        shared = first.model_fields_set & {
            "timezone",
            "announce",
            *(() if "language" in changes else ("language", "voice")),
        }
        # The title is written out, so that the digest is still known by it if its name is changed by hand.
        table = {"name": name, "title": name} | {key: getattr(first, key) for key in sorted(shared)} | changes
        if problems := problems_with(Digest, table) | _clashes(file.config, None, table):
            raise WrongValuesError(problems)
        choice = _choice(file.config, sources, and_new)
        file.add_digest(table | {key: names for key, names in choice.items() if names is not None})
    return name


def remove_digest(path: Path, name: str) -> str:
    with editing(path) as file:
        if (digest := file.config.digest_named(name)) == file.config.digest:
            raise UsageError(
                f'"{digest.name}" is the first digest, which manages the others; pause it instead'
            )
        file.remove_digest(digest)
    return digest.name


def _clashes(config: Config, own: Digest | None, values: Mapping[str, object]) -> dict[str, str]:
    return {
        key: f"another digest has that {key}; give each its own"
        for key in ("title", "name")
        for other in config.digests
        if other != own and folded(str(values.get(key) or "")) == folded(getattr(other, key))
    }


def pause(path: Path, name: str) -> str:
    return _update(path, name, {"paused": True})


def resume(path: Path, name: str) -> str:
    return _update(path, name, {"paused": None})


def move(path: Path, name: str, where: str) -> int:
    """`where` is "up", "down", "first", "last" or a place counted from 1. Gives the new place."""
    with editing(path) as file:
        sources = file.config.sources
        now = sources.index(file.config.source(name)) + 1
        places = {"up": now - 1, "down": now + 1, "first": 1, "last": len(sources)}
        where = where.strip().lower()
        if where not in places and not re.fullmatch(r"[1-9]\d{0,8}", where):
            raise UsageError(f'"{where}" is not a place; give up, down, first, last or a number from 1')
        place = min(max(places[where] if where in places else int(where), 1), len(sources))
        file.move_source(name, place - 1)
    return place


def set_source(path: Path, name: str, typed: Mapping[str, str], seen: Mapping[str, str] | None = None) -> str:
    """Like `set_digest`, with some of SOURCE_KEYS, and for one on the web its "address" and LOGIN_KEYS."""
    config = current(path)
    source = config.source(name)
    changes, problems = _changes(source, typed, seen or {})
    with suppress(UsageError):  # no source has that name yet
        if "name" in changes and config.source(str(changes["name"])) is not source:
            problems["name"] = "another source is called that; give each its own name"
    if changes.get("username", "") is None:
        changes.setdefault("password", None)
    if source.private is False and changes.keys() & {"address", "username", "password"}:
        changes["private"] = None  # what was public may now be a subscriber's feed, whose links are secret
    if address := changes.pop("address", None):
        try:
            changes |= _new_place(source, str(address), changes, problems)
        except BnsumdError as error:
            problems["address"] = str(error)
    if problems:
        raise WrongValuesError(problems)
    _update(path, name, changes)
    return str(changes.get("name", source.name))


def _new_place(
    source: Source, typed: str, changes: Mapping[str, object], problems: Mapping[str, str]
) -> dict[str, object]:
    """The keys for a new address. Like one that the page adds, it must be public, and is tried first."""
    from bnsumd.sources.discovery import find

    if "name" in changes:
        raise UsageError("save the address and the name one at a time, so that the source keeps its history")
    login = {key: getattr(source, key) for key in LOGIN_KEYS}
    if source.password and "password" not in changes:
        with suppress(ValueError):
            typed = web_address(typed)
        if typed.split("/")[:3] != source.location.split("/")[:3]:
            raise UsageError("that is another server, so type the password again or clear the user name")
        login["password"] = source.password.get_secret_value()
    login |= {key: changes[key] for key in LOGIN_KEYS if key in changes and key not in problems}
    found = find(typed, login, public_only=True)[0].source
    if found.kind != source.kind:
        raise UsageError(f"that is a {found.kind} and not a {source.kind}; add it as a source of its own")
    return {source.kind: found.location, "public_only": True}


def set_digest(
    path: Path, typed: Mapping[str, str], seen: Mapping[str, str] | None = None, digest: str | None = None
) -> str:
    """`typed` has some of DIGEST_KEYS; an empty text restores the default. `seen` is what a form showed.

    Gives the digest's name afterwards.
    """
    with editing(path) as file:
        own = file.config.digest_named(digest)
        changes, problems = _changes(own, typed, seen or {})
        if {"name", "title"} <= changes.keys():
            problems["name"] = "save the name and the title one at a time, so that the address stays"
        if problems := _clashes(file.config, own, changes) | problems:
            raise WrongValuesError(problems)
        file.set_digest(own, changes | ({"title": own.title} if "name" in changes else {}))
    return str(changes.get("name", own.name))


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


def pause_all(path: Path, until: str = "", digest: str | None = None) -> date | None:
    """No editions before the day `until`, or with none until `resume_all`. Gives that day.

    It holds for that digest, or else for them all.
    """
    with editing(path) as file:
        today, day = datetime.now(file.config.digest_named(digest).zone).date(), None
        if until.strip():
            try:
                day = date.fromisoformat(until.strip())
            except ValueError:
                raise UsageError(f'"{until}" is not a day; write it like {today}') from None
            if day <= today:
                raise UsageError(f"{day} is not after today; give the day on which editions start again")
        _set_paused(file, digest, day or True)
    return day


def resume_all(path: Path, digest: str | None = None) -> None:
    """Ends `pause_all`. Sources that were paused one by one stay paused."""
    with editing(path) as file:
        _set_paused(file, digest, None)


def _set_paused(file: Editor, name: str | None, paused: object) -> None:
    for digest in file.config.digests if name is None else [file.config.digest_named(name)]:
        file.set_digest(digest, {"paused": paused})


def set_server(path: Path, **typed: str) -> None:
    """For the command line only: the page must not widen who can reach it."""
    with editing(path) as file:
        file.set("server", {key: text.strip() or None for key, text in typed.items()})


def _update(path: Path, name: str, values: Mapping[str, object]) -> str:
    with editing(path) as file:
        file.set_source(name, values)
        if "name" in values:
            _rename_chosen(file, file.config.source(name), str(values["name"]))
        return file.config.source(name).name


def _changes(
    table: Digest | Source, typed: Mapping[str, str], seen: Mapping[str, str]
) -> tuple[dict[str, object], dict[str, str]]:
    """Gives the new values, and what is wrong with any. A field that was left alone is no change."""
    now = shown(table) | (access(table) if isinstance(table, Source) else {})
    if unknown := [key for key in typed if key not in now]:
        raise UsageError(f'"{unknown[0]}" cannot be set here; the settings are {", ".join(now)}')
    changes = {
        key: _value(key, text.strip())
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


def _value(key: str, text: str) -> object:
    """What fits no type goes on as text, for the configuration's own check to name."""
    if key == "at":
        times = split_times(text)
        return times[0] if len(times) == 1 else times or None
    if key in ("prefer", "mute"):
        return [word.strip() for word in BETWEEN_WORDS.split(text) if word.strip()] or None
    if key in ("minutes", "weight", "top") and re.fullmatch(r"\d+(\.\d+|,\d\d?)?", text):
        return _plain(float(text.replace(",", ".")))
    if key in ("announce", "in_full") and text.lower() in ("true", "false", "on", "off", "yes", "no"):
        return text.lower() in ("true", "on", "yes")
    return text or None


def _plain(value: object) -> object:
    """As TOML holds it."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return str(value) if isinstance(value, Path) else value


def _text(key: str, value: object) -> str:
    if isinstance(value, tuple):
        return join_times(value) if key == "at" else ", ".join(value)
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(_plain(value))
