"""Commands about the feed's address."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bnsumd.cli.main import ConfigOption, DigestOption, app
from bnsumd.errors import BnsumdError, UsageError

if TYPE_CHECKING:
    from bnsumd.config import Config, Server
    from bnsumd.store.digests import DigestRecord

InFull = Annotated[bool, typer.Option("--in-full", help="The companion feed, with the whole reports.")]


@app.command()
def url(
    owner: Annotated[
        bool, typer.Option("--owner", help="The page's address instead, with the key that allows changes.")
    ] = False,
    in_full: InFull = False,
    digest: DigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Print the feed's address."""
    from bnsumd.config import find_config, load_config
    from bnsumd.config.address import base_url, feed_url

    config = load_config(config_path)
    record = _record(config, find_config(config_path), digest, in_full=in_full)
    if owner:
        address = f"{base_url(config.server, record.token)}?key={record.owner_key}"
        if sys.stdout.isatty():  # nobody types two secrets into a phone
            import segno

            segno.make(address).terminal(compact=True, border=2)
        print(address)
    else:
        print(feed_url(config.server, record.token, in_full=in_full))


@app.command()
def share(
    off: Annotated[bool, typer.Option("--off", help="Close the feed to the home network again.")] = False,
    public_url: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help='Behind a proxy or in a container: how a phone gets here ("": none).'
        ),
    ] = None,
    in_full: InFull = False,
    digest: DigestOption = None,
    config_path: ConfigOption = None,
) -> None:
    """Open the feed to the home network, and print its address and QR code for a phone."""
    import segno

    from bnsumd import manage
    from bnsumd.config import find_config, load_config
    from bnsumd.config.address import command, feed_url, home_network_address, is_loopback
    from bnsumd.store.home import Home, is_running

    path = find_config(config_path)
    config = load_config(path)
    if off:
        manage.set_server(path, listen=f"127.0.0.1:{config.server.port}")
        proxy = ", which includes a proxy that runs on it" if config.server.public_url else ""
        print(f"The daemon now takes connections from this machine only{proxy}.")
        return
    home, server = Home(config.storage.dir), config.server
    if not (running := is_running(home)):
        _refuse_if_port_is_taken(server, path)
    token = _record(config, path, digest, in_full=in_full).token
    changes = {} if public_url is None else {"public_url": public_url}
    if public := changes.get("public_url", server.public_url):
        if is_loopback(_host(public)):
            raise BnsumdError(
                f"{public} reaches this machine only; give the address that a phone can reach,"
                f" as in --public-url http://192.168.1.20:{server.port}"
            )
    elif is_loopback(server.host):
        if home_network_address() is None:
            raise BnsumdError(
                "this machine has no address on a home network; connect it to one, or put an HTTPS proxy"
                " in front and give its address as --public-url"
            )
        changes["listen"] = f"0.0.0.0:{server.port}"
    if changes:
        manage.set_server(path, **changes)
    address = feed_url(load_config(path).server, token, in_full=in_full)
    segno.make(address).terminal(compact=True, border=2)
    print(f"{address}\n\nAdd this address to your podcast app. Whoever has it can listen.")
    if not public:
        print(
            "It works on your home network, in apps that fetch from the phone (AntennaPod, Apple Podcasts).\n"
            "Overcast and Pocket Casts fetch from their own servers, and need a public_url."
        )
    owner = command(f"url --owner{_digest_option(digest)}", path)
    print(f"To manage it from the phone, open the address that `{owner}` prints.")
    if not running:
        print("bnsumd is not running; `bnsumd run` starts it.")


@app.command()
def rotate(digest: DigestOption = None, config_path: ConfigOption = None) -> None:
    """Replace one digest's token and its page's key. Its old addresses stop working at once."""
    from bnsumd.config import find_config, load_config
    from bnsumd.config.address import feed_url
    from bnsumd.edition.publish import refresh
    from bnsumd.store import digests
    from bnsumd.store.home import Home

    config = load_config(config_path)
    home = Home(config.storage.dir)
    home.refuse_wrong_start(path := find_config(config_path))
    with home.open(path) as db:
        id = digests.find(db, config, config.digest_named(digest)).id
        # The folder must first be under the present token, which is the only old one that is remembered.
        refresh(config, home, db)
        digests.rotate_secrets(db, id)
        refresh(config, home, db)
        print(feed_url(config.server, digests.get(db, id).token))
    typer.echo("The old address no longer works: subscribe to this one in each app.", err=True)


def _record(config: "Config", path: Path, name: str | None, *, in_full: bool) -> "DigestRecord":
    from bnsumd.store import digests
    from bnsumd.store.home import Home

    digest, home = config.digest_named(name), Home(config.storage.dir)
    if in_full and not digest.in_full:
        mend = f"bnsumd set --in-full on{_digest_option(name)}"
        raise UsageError(f'"{digest.name}" has no feed in full; `{mend}` gives it one')
    home.refuse_wrong_start(path)
    with home.open(path) as db:
        return digests.find(db, config, digest)


def _digest_option(name: str | None) -> str:
    return f" --digest {shlex.quote(name)}" if name else ""


def _host(typed: str) -> str:
    from urllib.parse import urlsplit

    from bnsumd.config.values import web_address

    try:
        return urlsplit(web_address(typed)).hostname or ""
    except ValueError as error:
        raise UsageError(f"--public-url {error}") from None


def _refuse_if_port_is_taken(server: "Server", path: Path) -> None:
    """The address would be dead, and it is the other program that the user means to share."""
    import errno
    import socket

    try:
        family = socket.AF_INET6 if ":" in server.host else socket.AF_INET
        socket.create_server((server.host, server.port), family=family).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise BnsumdError(
                f"nothing was shared: what runs on port {server.port} is not the daemon of {path}; stop it"
                " or, if it is the demo or another bnsumd, name its configuration with --config"
            ) from None
