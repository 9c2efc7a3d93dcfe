"""Adding, changing, pausing and removing a digest, and where the digests are served."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from pathlib import Path

from bnsumd.config import Config, Digest
from bnsumd.config.editor import Editor, editing
from bnsumd.config.reader import problems_with
from bnsumd.config.tables import folded
from bnsumd.errors import UsageError, WrongValuesError
from bnsumd.manage.fields import changes_to, parsed
from bnsumd.manage.following import choice_keys


def add_digest(
    path: Path, typed: Mapping[str, str], sources: Sequence[str] | None = None, *, and_new: bool = False
) -> str:
    """`typed` has its name, and any other of DIGEST_KEYS. It starts with the first one's zone and voice."""
    with editing(path) as file:
        changes = {key: parsed(key, text.strip()) for key, text in typed.items() if text.strip()}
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
        choice = choice_keys(file.config, sources, and_new)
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


def set_digest(
    path: Path, typed: Mapping[str, str], seen: Mapping[str, str] | None = None, digest: str | None = None
) -> str:
    """`typed` has some of DIGEST_KEYS; an empty text restores the default. `seen` is what a form showed.

    Gives the digest's name afterwards.
    """
    with editing(path) as file:
        own = file.config.digest_named(digest)
        changes, problems = changes_to(own, typed, seen or {})
        if {"name", "title"} <= changes.keys():
            problems["name"] = "save the name and the title one at a time, so that the address stays"
        if problems := _clashes(file.config, own, changes) | problems:
            raise WrongValuesError(problems)
        file.set_digest(own, changes | ({"title": own.title} if "name" in changes else {}))
    return str(changes.get("name", own.name))


def _clashes(config: Config, own: Digest | None, values: Mapping[str, object]) -> dict[str, str]:
    return {
        key: f"another digest has that {key}; give each its own"
        for key in ("title", "name")
        for other in config.digests
        if other != own and folded(str(values.get(key) or "")) == folded(getattr(other, key))
    }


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
    """Only the command line calls this, since the page must not widen who can reach it."""
    with editing(path) as file:
        file.set("server", {key: text.strip() or None for key, text in typed.items()})
