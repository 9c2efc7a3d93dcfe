"""Commands that change the settings and the sources that are there. A running daemon notices by itself."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from bnsumd.cli.digests import sources_of, take_up
from bnsumd.cli.main import ConfigOption, DigestOption, EachDigestOption, app
from bnsumd.errors import UsageError

Name = Annotated[str, typer.Argument(metavar="NAME", help="The source's name.")]
NameOrAll = Annotated[str | None, typer.Argument(metavar="[NAME]", help="The source's name.")]
DIGEST, EITHER, SOURCE = "For the editions", "For the editions, or for one source", "For one source"


def _option(panel: str, metavar: str, help: str) -> object:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=panel)


@app.command("set")
def set_(
    source: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="A source. Default: the editions.")
    ] = None,
    at: Annotated[list[str] | None, _option(DIGEST, "TIMES", 'As "Mon-Fri 06:30, Sat,Sun 09:00".')] = None,
    minutes: Annotated[str | None, _option(DIGEST, "NUMBER", "The most that one lasts.")] = None,
    prefer: Annotated[list[str] | None, _option(DIGEST, "WORDS", 'Move up, as "climate, rail".')] = None,
    mute: Annotated[list[str] | None, _option(DIGEST, "WORDS", "Leave out. Replaces the list.")] = None,
    title: Annotated[str | None, _option(DIGEST, "TEXT", "The podcast's title.")] = None,
    timezone: Annotated[str | None, _option(DIGEST, "ZONE", "As Europe/London.")] = None,
    language: Annotated[str | None, _option(DIGEST, "CODE", "Of the announcements, as en.")] = None,
    announce: Annotated[str | None, _option(DIGEST, "on|off", "Speak the day and the sources.")] = None,
    order: Annotated[str | None, _option(DIGEST, "ORDER", "By subjects, or sources in turn.")] = None,
    in_full: Annotated[str | None, _option(DIGEST, "on|off", "A second feed, with whole reports.")] = None,
    chosen: Annotated[
        list[str] | None,
        typer.Option(
            "--source", metavar="NAME", help='One that it takes. Repeatable; "": all.', rich_help_panel=DIGEST
        ),
    ] = None,
    depth: Annotated[
        str | None, _option(EITHER, "DEPTH", "Of a story: headline, lead, fill or full.")
    ] = None,
    top: Annotated[str | None, _option(EITHER, "COUNT", "Only an episode's first stories.")] = None,
    weight: Annotated[str | None, _option(SOURCE, "NUMBER", "Its share of the time.")] = None,
    name: Annotated[str | None, _option(EITHER, "TEXT", "A new name. Its history stays.")] = None,
    digest: DigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Change the settings, or with no option show them. An empty value ("") restores the default."""
    from bnsumd import manage
    from bnsumd.config import load_config

    lists = {
        key: items and "\n".join(items) for key, items in (("at", at), ("prefer", prefer), ("mute", mute))
    }
    given = dict(minutes=minutes, title=title, timezone=timezone, language=language, announce=announce)  # noqa: C408
    given |= {"order": order, "depth": depth, "top": top, "weight": weight, "name": name, "in_full": in_full}
    typed = {key: text for key, text in (lists | given).items() if isinstance(text, str)}
    path = existing(config_path)
    if source is not None and (digest is not None or chosen):
        raise UsageError("a source's own settings hold for every digest; leave out --digest and --source")
    if source is None and name is not None and digest is None:
        raise UsageError("--name renames a source or a digest; give a source's name before it, or --digest")
    if misplaced := typed.keys() - (manage.DIGEST_KEYS if source is None else manage.SOURCE_KEYS):
        mend = "give a source's name before it" if source is None else "give it without a source's name"
        option = min(misplaced).replace("_", "-")
        raise UsageError(f"--{option} is {(SOURCE if source is None else DIGEST).lower()}; {mend}")
    if chosen:
        manage.choose_sources(path, digest, list(filter(None, chosen)) or None)
    if typed and source is None:
        digest = manage.set_digest(path, typed, digest=digest)
        if typed.keys() & {"name", "title"}:
            take_up(path)
    elif typed and source is not None:
        source = manage.set_source(path, source, typed)
    config = load_config(path)
    own = config.digest_named(digest)
    for key, text in manage.shown(own if source is None else config.source(source)).items():
        if key in typed or not (typed or chosen):
            print(f"{key}: {text or '(not set)'}")
    if source is None and (chosen or not typed):
        print(f"sources: {sources_of(own)}")


@app.command()
def move(
    name: Name,
    where: Annotated[str, typer.Argument(metavar="WHERE", help="up, down, first, last, or a number from 1.")],
    config_path: ConfigOption = None,
) -> None:
    """Change a source's place in the order in which they play."""
    from bnsumd import manage
    from bnsumd.config import load_config

    manage.move(existing(config_path), name, where)
    for place, source in enumerate(load_config(config_path).sources, 1):
        print(f"{place}. {source.name}")


@app.command()
def remove(name: Name, config_path: ConfigOption = None) -> None:
    """Take a source out of the configuration. Its waiting stories go with it."""
    from bnsumd import manage

    print(f'Removed "{manage.remove(existing(config_path), name)}".')


@app.command()
def pause(
    name: NameOrAll = None,
    everything: Annotated[bool, typer.Option("--all", help="Make no editions, as for a holiday.")] = False,
    until: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="With --all: the day on which they start again.")
    ] = None,
    digest: EachDigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Leave a source and its waiting stories out until `resume`, or pause everything."""
    from bnsumd import manage

    _name_or_all(name, everything or until is not None or digest is not None)
    if name is not None:
        print(f'Paused "{manage.pause(existing(config_path), name)}".')
    elif day := manage.pause_all(existing(config_path), until or "", digest):
        print(f"Paused. Editions start again on {day:%A} {day}.")
    else:
        which = f"--digest {shlex.quote(digest)}" if digest else "--all"
        print(f"Paused. No editions until `bnsumd resume {which}`.")


@app.command()
def resume(
    name: NameOrAll = None,
    everything: Annotated[bool, typer.Option("--all", help="End `pause --all`.")] = False,
    digest: EachDigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Follow a paused source again, or end a pause of everything."""
    from bnsumd import manage
    from bnsumd.config import load_config

    _name_or_all(name, everything or digest is not None)
    if name is not None:
        print(f'Resumed "{manage.resume(existing(config_path), name)}".')
        return
    manage.resume_all(existing(config_path), digest)
    print("Editions are made again.")
    for source in load_config(config_path).sources:
        if source.paused:
            print(f'"{source.name}" stays paused until it is resumed by name.')


def _name_or_all(name: str | None, everything: bool) -> None:
    if (name is not None) == everything:
        raise UsageError("give either a source's name or --all, or else --digest and a digest's")


def existing(config_path: Path | None) -> Path:
    """A mistyped path must not make a new configuration."""
    from bnsumd.config import find_config
    from bnsumd.config.reader import read_text

    read_text(path := find_config(config_path))
    return path
