"""Commands that run the daemon or make an edition."""

import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bnsumd.cli.main import NO_SOURCES, ConfigOption, DigestOption, EachDigestOption, app
from bnsumd.errors import BnsumdError, UsageError

if TYPE_CHECKING:
    from bnsumd.config import Config, Digest
    from bnsumd.store.requests import Again, Receipt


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
