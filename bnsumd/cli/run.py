"""Commands about the daemon and its data folder: running, retrying, the status, backing up and restoring."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bnsumd.cli.main import NO_SOURCES, ConfigOption, DigestOption, EachDigestOption, app
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.text import count, line

if TYPE_CHECKING:
    from bnsumd.config import Config, Digest
    from bnsumd.store.requests import Again, Receipt
    from bnsumd.store.status import Report, SourceStatus

COLOURS = {"ok": "green", "degraded": "yellow", "unused": "yellow", "failing": "red"}


@app.command()
def run(
    once: Annotated[
        bool, typer.Option("--once", help="Make an edition now and exit. A running daemon is asked to.")
    ] = False,
    digest: EachDigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Run the daemon: follow the sources, publish the editions and serve the feed."""
    from bnsumd.config import find_config, load_config
    from bnsumd.config.reader import file_stamp
    from bnsumd.process import logs

    path = find_config(config_path)
    stamp, config = file_stamp(path), load_config(path)
    if not config.sources:
        typer.echo(NO_SOURCES, err=True)
    if digest is not None and not once:
        raise UsageError("the daemon makes every digest; --digest goes with --once")
    only = None if digest is None else config.digest_named(digest)
    if not (receipts := _ask_daemon(config, path, [only] if only else config.digests) if once else None):
        from bnsumd.daemon.core import started

        logs.configure()
        with started(config, path) as core:
            if not once:
                from bnsumd.daemon.service import Service

                Service(core, path, stamp).run()
                return
            receipts = core.once(only)
    _tell(receipts)


@app.command()
def again(
    minutes: Annotated[float, typer.Option(help="The most that it lasts.")] = 3,
    hours: Annotated[float, typer.Option(help="How far back its news goes.")] = 24,
    digest: DigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Cut the last day's news again, played or not, and add it to the feed. The next edition is unchanged."""
    from bnsumd.config import find_config, load_config
    from bnsumd.process import logs
    from bnsumd.store import digests, requests
    from bnsumd.store.home import Home

    path, wanted = find_config(config_path), requests.Again(hours, minutes)
    config = load_config(path)
    own = config.digest_named(digest)
    Home(config.storage.dir).refuse_wrong_start(path)
    if not (receipts := _ask_daemon(config, path, [own], wanted)):
        from bnsumd.daemon.core import started

        logs.configure()
        with started(config, path) as core:
            id = requests.ask(core.db, digests.find(core.db, config, own).id, time.time(), wanted)
            core.cut_again(next(each for each in requests.waiting(core.db) if each.id == id))
            answered = requests.get(core.db, id)
            receipts = {own.name: answered.receipt} if answered and answered.receipt else {}
    _tell(receipts)


def _tell(receipts: Mapping[str, "Receipt"]) -> None:
    for name, receipt in receipts.items():
        if receipt.stories or not receipt.problems:
            print(f"{name}: {receipt}" if len(receipts) > 1 else receipt)
    if problems := dict.fromkeys(problem for receipt in receipts.values() for problem in receipt.problems):
        raise BnsumdError("; ".join(problems))


def _ask_daemon(
    config: "Config", path: Path, wanted: Sequence["Digest"], again: "Again | None" = None
) -> "dict[str, Receipt] | None":
    """The receipts by digest. None if no daemon is running, or it stops first."""
    from bnsumd.store import digests, requests, settings
    from bnsumd.store.database import transaction
    from bnsumd.store.home import Home, is_running

    home = Home(config.storage.dir)
    if not is_running(home):
        return None
    with home.open(path) as db:
        with transaction(db):  # together, so that they share one gathering
            asked = {
                each.name: requests.ask(db, digests.find(db, config, each).id, time.time(), again)
                for each in wanted
            }
        typer.echo("Asked the running daemon for an edition.", err=True)
        while is_running(home) and any(each.id in asked.values() for each in requests.waiting(db)):
            for trouble in settings.lines(db, settings.TROUBLES):
                if trouble.startswith("publishing"):
                    raise BnsumdError(f"{trouble}; the daemon keeps trying")
            time.sleep(0.2)
        answers = {name: requests.get(db, id) for name, id in asked.items()}
    receipts = {name: each.receipt for name, each in answers.items() if each and each.receipt}
    return receipts if len(receipts) == len(asked) else None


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
def backup(
    file: Annotated[
        Path | None,
        typer.Argument(help="Default: bnsumd-DATE.db, here. A folder will do.", show_default=False),
    ] = None,
    config_path: ConfigOption = None,
) -> None:
    """Copy the database to one file, also while the daemon runs: the address, history, voices and marks."""
    from bnsumd.config import find_config, load_config
    from bnsumd.store.backup import export
    from bnsumd.store.home import Home

    file = (file or Path()).expanduser()
    if file.is_dir():
        file /= time.strftime("bnsumd-%Y-%m-%d.db")
    home = Home(load_config(config_path).storage.dir)
    if home.is_empty:
        raise BnsumdError(
            f"there is no feed in {home.root}, so nothing was written; check dir under [storage] and its disk"
        )
    with home.open(find_config(config_path)) as db:
        export(home, db, file)
    print(f"Wrote {file}. It holds the secret addresses, but no audio; keep the configuration with it.")


@app.command()
def restore(
    file: Annotated[
        Path | None, typer.Argument(help="A backup. Default: the automatic copy.", show_default=False)
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Take another feed's backup, and its address.")
    ] = False,
    config_path: ConfigOption = None,
) -> None:
    """Mend a lost, damaged or outdated database, or go back to a backup. Published editions all stay."""
    from bnsumd.config import load_config
    from bnsumd.edition import restore as restoring
    from bnsumd.store.home import Home

    config = load_config(config_path)
    home = Home(config.storage.dir)
    if (done := restoring.restore(config, home, file and file.expanduser(), force=force)) is None:
        print("The database is sound and up to date. To go back to a backup, name its file.")
        return
    origin = done.copy or "the published folder alone: voices, marks and transcripts are lost"
    print(f"Restored the database from {origin}.")
    if done.adopted:
        print(f"Took in {count(done.adopted, 'later edition', 'later editions')}; that news stays played.")
    if done.has_moved:
        print("The feed's address has changed to the backup's, which `bnsumd url` prints.")
    if home.replaced.exists():
        print(f"The one that it replaces is at {home.replaced}, and can be deleted.")
    print("`bnsumd run` starts the daemon again.")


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
