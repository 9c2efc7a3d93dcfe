"""Commands that show how the sources are doing, and retry what failed."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

from bnsumd.cli.main import NO_SOURCES, ConfigOption, EachDigestOption, app
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.text import count, line

if TYPE_CHECKING:
    from bnsumd.config import Config
    from bnsumd.store.status import Report, SourceStatus

COLOURS = {"ok": "green", "degraded": "yellow", "unused": "yellow", "failing": "red"}


@app.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="For programs; times are Unix seconds.")] = False,
    digest: EachDigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Show each source's health, what is waiting, and the next edition."""
    from bnsumd.config import find_config, load_config
    from bnsumd.store.backup import check_current
    from bnsumd.store.home import Home, is_running
    from bnsumd.store.status import report

    config = load_config(config_path)
    home = Home(config.storage.dir)
    with home.open_or_blank(find_config(config_path)) as db:
        check_current(home, db)
        found = report(config, db, time.time(), None if digest is None else config.digest_named(digest))
    if as_json:
        print(json.dumps({"running": is_running(home), **asdict(found)}, indent=2))
        return
    typer.echo("bnsumd is running." if is_running(home) else "bnsumd is not running; `bnsumd run` starts it.")
    typer.echo("\n".join(_lines(found, config)))


@app.command()
def retry(
    ids: Annotated[
        list[int] | None, typer.Argument(help="Recordings, by the numbers that `status` and the page show.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(help="All of this source's recordings whose audio is still here.")
    ] = None,
    config_path: ConfigOption = None,
) -> None:
    """Analyse failed or chosen recordings again. Stories that have had their turn do not play again."""
    from bnsumd.config import find_config, load_config
    from bnsumd.store import recordings, sources
    from bnsumd.store.home import Home, is_running

    config = load_config(config_path)
    home = Home(config.storage.dir)
    with home.open_or_blank(find_config(config_path)) as db:
        chosen = []
        for number in ids or ():
            if not 0 < number < 2**63 or (recording := recordings.get(db, number)) is None:
                raise UsageError(f"there is no recording {number}; `bnsumd status` shows those that failed")
            chosen.append(recording)
        if source and (record := sources.recognise(db, config.sources).get(config.source(source).name)):
            chosen += recordings.with_audio(db, record.id)
        if not ids and not source:
            chosen = recordings.recent_failures(db, time.time())
        queued = {recording.id for recording in chosen if recordings.retry(db, recording)}
    when = "the daemon starts on them now" if is_running(home) else "they wait for `bnsumd run`"
    print(
        f"Queued {count(len(queued), 'recording', 'recordings')}; {when}." if queued else "Nothing to retry."
    )
    if refused := [str(number) for number in ids or () if number not in queued]:
        raise BnsumdError(f"the audio of recording {', '.join(refused)} is gone, or is still being recorded")


def _lines(report: "Report", config: "Config") -> Iterator[str]:
    zone = config.digest.zone
    for trouble in report.troubles:
        yield typer.style(line(trouble, None), fg="red")
    if report.paused and len(report.digests) == len(config.digests):
        yield "Everything is paused; `bnsumd resume --all` starts it again."
    for each in report.digests:
        digest, indent = config.digest_named(each.name), "  " * (len(config.digests) > 1)
        if indent:
            yield f"{line(each.name)}{' (paused)' * each.paused}:"
        if digest.paused is not True:
            upcoming = each.next_edition > time.time() and not each.edition_asked
            yield f"{indent}Next edition: {_when(each.next_edition, digest.zone) if upcoming else 'due now'}"
        last = _when(each.last_edition, digest.zone) if each.last_edition else "none yet"
        yield f"{indent}Last edition: {last}"
    if report.by_ear:
        yield f"Working by ear: {line(report.by_ear, None)}"
    if report.no_voice:
        yield f"No spoken announcements: {line(report.no_voice, None)}"
    yield "" if report.sources else NO_SOURCES
    for source in report.sources:
        health = typer.style(source.health, fg=COLOURS.get(source.health))
        counts = f"{count(source.waiting, 'story', 'stories')} waiting"
        if source.provisional:
            counts += f" ({source.provisional} provisional)"
        if source.pending:
            counts += f", {source.pending} to fetch or analyse"
        yield f"{line(source.name)} ({source.kind}): {health}, {counts}"
        yield from (f"  {line(detail, None)}" for detail in _details(source, zone))


def _details(source: "SourceStatus", zone: tzinfo) -> Iterator[str]:
    if source.failing_since:
        yield f"since {_when(source.failing_since, zone)}: {source.error}"
    if source.next_try is not None:
        yield f"next try: {_when(source.next_try, zone) if source.next_try > time.time() else 'now'}"
    yield from source.warnings
    for failed in source.failed:
        yield f'"{failed.title}" failed: {failed.error} (`bnsumd retry {failed.id}` tries again)'


def _when(moment: float, zone: tzinfo) -> str:
    return f"{datetime.fromtimestamp(moment, zone):%a %d %b %H:%M}"
