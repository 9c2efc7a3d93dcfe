"""Commands that list, add and remove digests. A running daemon notices by itself."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bnsumd.cli.main import ConfigOption, app
from bnsumd.text import line

if TYPE_CHECKING:
    from bnsumd.config import Digest

Name = Annotated[str, typer.Argument(metavar="NAME", help="The digest's name.")]


@app.command()
def digests(config_path: ConfigOption = None) -> None:
    """List the digests: the feeds that this daemon makes. `bnsumd url --digest NAME` gives an address."""
    from bnsumd.config import load_config
    from bnsumd.config.times import join_times

    config = load_config(config_path)
    for digest in config.digests:
        notes = [f"{digest.minutes:g} min at {join_times(digest.at)}"]
        notes += ["also in full"] * digest.in_full + ["paused"] * bool(digest.paused)
        print(
            line(f'{digest.name}: "{digest.title}", {", ".join(notes)}; sources: {sources_of(digest)}', None)
        )


def sources_of(digest: "Digest") -> str:
    if digest.sources is not None:
        return ", ".join(digest.sources) or "none"
    return f"all but {', '.join(digest.without)}" if digest.without else "all"


@app.command("add-digest")
def add_digest(
    name: Name,
    source: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="One that it takes. Repeatable. Default: all.")
    ] = None,
    at: Annotated[str, typer.Option(metavar="TIMES", help='As "Mon-Fri 06:30, Sat,Sun 09:00".')] = "",
    minutes: Annotated[str, typer.Option(metavar="NUMBER", help="The most that an edition lasts.")] = "",
    title: Annotated[str, typer.Option(metavar="TEXT", help="The podcast's title. Default: its name.")] = "",
    config_path: ConfigOption = None,
) -> None:
    """Add a feed with its own address and settings. `bnsumd set --digest NAME` changes the rest."""
    from bnsumd import manage
    from bnsumd.cli.address import url
    from bnsumd.cli.settings import existing

    path = existing(config_path)
    name = manage.add_digest(
        path, {"name": name, "at": at, "minutes": minutes, "title": title}, source or None
    )
    take_up(path)
    typer.echo(f'Added "{name}". Its first edition has the latest news, at this address:', err=True)
    url(digest=name, config_path=path)


@app.command("remove-digest")
def remove_digest(name: Name, config_path: ConfigOption = None) -> None:
    """Remove a digest. Its address stops working, until one is added under the same name."""
    from bnsumd import manage
    from bnsumd.cli.settings import existing

    path = existing(config_path)
    name = manage.remove_digest(path, name)
    take_up(path)
    print(f'Removed "{name}". Its address no longer works.')


def take_up(path: Path) -> None:
    """Tells the data folder of a change to the digests at once, as no daemon may be there to notice it."""
    from bnsumd.config import load_config
    from bnsumd.edition.publish import refresh
    from bnsumd.store.digests import enrol
    from bnsumd.store.home import Home

    config = load_config(path)
    if not (home := Home(config.storage.dir)).is_empty:
        with home.open(path) as db:
            enrol(db, config)
            refresh(config, home, db)
