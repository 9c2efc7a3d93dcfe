"""Commands that bring sources in and take them out as OPML. A running daemon notices by itself."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bnsumd.cli.main import ConfigOption, DigestOption, EachDigestOption, app
from bnsumd.errors import BnsumdError, UsageError

if TYPE_CHECKING:
    from bnsumd.manage import Added
    from bnsumd.sources.survey import Finding

UserAgent = Annotated[str | None, typer.Option(help="For a server that refuses ours.")]
NoCheck = Annotated[bool, typer.Option("--no-check", help="Do not try it; an address is taken for a feed.")]


@app.command()
def add(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME|ADDRESS",
            help="A show's name, to look up in Apple's podcast directory; its feed, web page or Apple"
            " Podcasts link; a radio stream or playlist; or a folder.",
        ),
    ],
    pick: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="Of several results, take this one without asking.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="Default: its own title.")] = None,
    weight: Annotated[float | None, typer.Option(help="Its share of the time. Default: 1.")] = None,
    depth: Annotated[str | None, typer.Option(help="Of its stories: headline, lead, fill or full.")] = None,
    window: Annotated[
        list[str] | None, typer.Option(help='When to listen to a stream, as "hourly :00-:06". Repeatable.')
    ] = None,
    username: Annotated[
        str | None, typer.Option(help="For a private feed; the password is asked for.")
    ] = None,
    user_agent: UserAgent = None,
    no_check: NoCheck = False,
    digest: DigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Find a show, stream or folder, try it, and add it to the configuration."""
    from bnsumd import manage
    from bnsumd.config import find_config
    from bnsumd.daemon.preview import preview
    from bnsumd.sources.discovery import find, is_name

    if len(words) > 1 and any("/" in word for word in words):
        raise UsageError("give one address at a time, and put a folder's name in quotes if it has spaces")
    path, typed = find_config(config_path), " ".join(words)
    config = manage.current(path)
    own = config.digest_named(digest)
    if known := manage.known(config, typed):
        if own.follows(config.source(known)):
            print(f'Already there as "{known}".')
        else:
            manage.follow(path, digest, known, True)
            print(f'"{own.name}" now takes "{known}" too.')
        return
    if name and any(source.name.casefold() == name.strip().casefold() for source in config.sources):
        raise UsageError(f'there is already a source named "{name}"; choose another --name')
    if is_name(typed):
        if no_check:
            raise UsageError(f'"{typed}" is no folder or web address, and --no-check looks nothing up')
        shows = manage.search(typed)
        labels = [" · ".join(filter(None, (show.title, show.author, show.genre))) for show in shows]
        typed, pick = shows[_choose(labels, pick)].link, 1
    password = typer.prompt("Password", hide_input=True) if username else None
    keys = {"name": name, "weight": weight, "depth": depth, "windows": window}
    login = {"username": username, "password": password, "user_agent": user_agent}
    try:
        findings = find(typed, keys | login, check=not no_check)
    except UsageError:
        raise
    except BnsumdError as error:
        raise BnsumdError(f"not added: {error}") from None
    finding = findings[_choose([_label(each) for each in findings], pick) if len(findings) > 1 else 0]
    (added,) = manage.add(path, [finding], digest)
    _report(added, path)
    if added.is_new and finding.newest:
        print(preview(finding))


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="FILE.opml", help="As a podcast app exports it.")],
    pick: Annotated[
        str | None,
        typer.Option(
            metavar="CHOICE",
            help="all, news, none (only list them), or numbers as 1,3-5. Default: ask; no terminal: all.",
        ),
    ] = None,
    no_check: NoCheck = False,
    digest: DigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Try the feeds in an OPML file, and add those that you choose."""
    from bnsumd import manage
    from bnsumd.config import find_config
    from bnsumd.sources.discovery import find_each
    from bnsumd.sources.opml import read_opml

    path, listed = find_config(config_path), dict(enumerate(read_opml(file), 1))
    config = manage.current(path)
    config = config.narrowed(config.digest_named(digest))
    choice = pick.strip().lower() if pick is not None else None if _can_ask() else "all"
    wanted = {}
    for number in _numbers(choice if choice not in (None, "none") else "all", len(listed)):
        if known := manage.known(config, listed[number].url):
            print(f'Already there as "{known}".')
        else:
            wanted[number] = listed[number]
    if _can_ask() and wanted and not no_check:
        print(f"Trying {len(wanted)} of {len(listed)}...", flush=True)
    results = dict(zip(wanted, find_each(list(wanted.values()), check=not no_check), strict=True))
    failed = {number: result for number, result in results.items() if isinstance(result, BnsumdError)}
    found = {number: result for number, result in results.items() if not isinstance(result, BnsumdError)}
    if choice in (None, "none"):
        for number, finding in found.items():
            print(f"{number:3}. {_label(finding)}")
    for number, error in failed.items():
        typer.echo(f'Not added "{listed[number].title or f"number {number}"}": {error}', err=True)
    if choice is None:
        choice = _ask_which(len(listed)) if found else "all"
    numbers = _numbers(choice, len(listed))
    chosen = [found[number] for number in numbers if number in found]
    if choice == "news":
        for finding in (each for each in chosen if each.not_news):
            print(f'Left out "{finding.table["name"]}": {finding.not_news}.')
        chosen = [finding for finding in chosen if not finding.not_news]
    for added in manage.add(path, chosen, digest):
        _report(added, path)
    if missed := failed.keys() & numbers:
        raise BnsumdError(f"{len(missed)} of {len(listed)} not added; import again to retry just those")


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE.opml]", help="Default: print it.")] = None,
    digest: EachDigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Write the feeds and streams as OPML, for a podcast app or another bnsumd."""
    from bnsumd.config import find_config, load_config
    from bnsumd.sources.opml import write_opml
    from bnsumd.text import count

    config = load_config(config_path)
    config = config if digest is None else config.narrowed(config.digest_named(digest))
    document = write_opml(config.sources, config.digest.title)
    if file is None or str(file) == "-":
        sys.stdout.buffer.write(document)
    elif file.resolve() == find_config(config_path).resolve():
        raise UsageError(f"{file} is the configuration itself; name a new file, such as podcasts.opml")
    else:
        try:
            file.touch(0o600)  # a private feed's address is as good as a password
            file.write_bytes(document)
        except OSError as error:
            raise UsageError(f"cannot write {file}: {error.strerror}") from None
        online = sum(source.kind in ("feed", "stream") for source in config.sources)
        print(f"Wrote {count(online, 'source', 'sources')} to {file}.")
    for source in config.sources:
        if source.kind not in ("feed", "stream"):
            typer.echo(f'Left out "{source.name}": OPML cannot name a {source.kind}.', err=True)
        elif source.username:
            typer.echo(f'"{source.name}" is there without its username and password.', err=True)


def _can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def _choose(labels: Sequence[str], pick: int | None) -> int:
    """The index of the owner's choice. Nothing is guessed: another show may have the same name."""
    if pick is not None and 0 < pick <= len(labels):
        return pick - 1
    for number, label in enumerate(labels, 1):
        print(f"{number:3}. {label}")
    if pick is not None or not _can_ask():
        raise UsageError(f"nothing was added; choose one with --pick and its number, 1 to {len(labels)}")
    while not 0 <= (number := typer.prompt("Add which? 0 for none", default=1, type=int)) <= len(labels):
        print(f"Give a number from 0 to {len(labels)}.")
    if not number:
        raise typer.Exit
    return int(number) - 1


def _ask_which(total: int) -> str:
    while True:
        choice = str(typer.prompt("Add which? news, all, none, or numbers as 1,3-5", default="news"))
        try:
            _numbers(choice := choice.strip().lower(), total)
        except UsageError as error:
            print(error)
        else:
            return choice


def _numbers(choice: str, total: int) -> list[int]:
    """The places in a list of `total`, counted from 1, that a choice takes in."""
    if choice in ("all", "news", "none"):
        return [] if choice == "none" else list(range(1, total + 1))
    numbers: list[int] = []
    for part in re.split(r"[,;\s]+", re.sub(r"\s*[-–]\s*", "-", choice.strip(" ,"))):
        span = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)
        if not span or not 0 < int(span[1]) <= int(span[2] or span[1]) <= total:
            raise UsageError(f'"{part}" is no choice; give news, all, none, or numbers from 1 to {total}')
        numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
    return list(dict.fromkeys(numbers))


def _label(finding: "Finding") -> str:
    doubt = (
        f"; not news: {finding.not_news}" if finding.not_news else finding.warning and f"; {finding.warning}"
    )
    return f"{finding.table['name']} ({finding.summary}{doubt or ''})"


def _report(added: "Added", path: Path) -> None:
    if not added.is_new:
        print(f'Already there as "{added.name}".')
        return
    print(f'Added "{added.name}" ({added.summary}) to {path}.')
    if added.warning:
        print(f"Warning: {added.warning}")
