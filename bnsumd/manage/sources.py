"""Changing, moving, pausing and removing a source."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from bnsumd.config import Source
from bnsumd.config.editor import editing
from bnsumd.config.values import web_address
from bnsumd.errors import BnsumdError, UsageError, WrongValuesError
from bnsumd.manage.adding import current
from bnsumd.manage.fields import LOGIN_KEYS, changes_to
from bnsumd.manage.following import rename_source


def remove(path: Path, name: str) -> str:
    """Gives the source's name as the file spells it, as do `pause` and `resume`."""
    with editing(path) as file:
        file.remove_source(name)
        rename_source(file, file.config.source(name), None)
        return file.config.source(name).name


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
    changes, problems = changes_to(source, typed, seen or {})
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


def _update(path: Path, name: str, values: Mapping[str, object]) -> str:
    with editing(path) as file:
        file.set_source(name, values)
        if "name" in values:
            rename_source(file, file.config.source(name), str(values["name"]))
        return file.config.source(name).name
