"""Finding sources, and adding them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING

from bnsumd.config import Config, load_config
from bnsumd.config.editor import editing
from bnsumd.config.values import web_address
from bnsumd.errors import UsageError
from bnsumd.manage.fields import for_toml
from bnsumd.manage.following import set_followed
from bnsumd.text import line

if TYPE_CHECKING:  # they load the HTTP client, which the light commands do without
    from bnsumd.sources.directory import Show
    from bnsumd.sources.survey import Finding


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
    """Adds sources to that digest, or to the first. A name that is taken gets a number."""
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
                file.add_source({key: for_toml(value) for key, value in table.items()})
            doubt = finding.not_news and f"it may not be news: {finding.not_news}"
            warning = "; ".join(filter(None, (finding.warning, doubt))) or None
            results.append(Added(places[place], places[place] not in had, finding.summary, warning))
            had.add(places[place])
        set_followed(file, wanting, [each.name for each in results if each.is_new], True)
        if wanting != file.config.digest:
            # What one listener adds must not turn up in another's feed.
            for other in file.config.digests:
                if other != wanting:
                    set_followed(file, other, written, False)
    return results


def add_public(
    path: Path, typed: str, login: Mapping[str, str] = {}, digest: str | None = None
) -> "Added | list[Show]":
    """Adds a source for the page, which may name no folder, device or local address.

    If several shows fit, it lists them: call it again with one's `link`.
    """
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
