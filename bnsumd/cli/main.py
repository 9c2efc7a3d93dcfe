"""The entry point: the command group, its shared options, and failures as a line and an exit code."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from bnsumd.errors import BnsumdError

app = typer.Typer(
    help="One short daily podcast episode from the news you follow.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", help="Default: ./config.toml, then the user's configuration folder."),
]

DigestOption = Annotated[
    str | None, typer.Option("--digest", metavar="NAME", help="Which digest. Default: the first.")
]
EachDigestOption = Annotated[
    str | None, typer.Option("--digest", metavar="NAME", help="Only this digest. Default: all of them.")
]

NO_SOURCES = "There are no sources; `bnsumd add` takes a show's name or address."

# Each module's heading in `--help`, in the order shown.
COMMAND_MODULES = {
    **dict.fromkeys(("run", "status", "address", "backup"), "Running"),
    **dict.fromkeys(("sources", "settings", "digests", "check"), "Sources and settings"),
    **dict.fromkeys(("setup", "summarize"), "Tools"),
    "research": "Research: the papers' methods",
}


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"bnsumd {version('bnsumd')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Our matrices are small: further BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # a last collection would be a fifth of a light command's time
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a title must not crash a terminal that cannot show it
    headings = {import_module(f"bnsumd.cli.{name}").__name__: text for name, text in COMMAND_MODULES.items()}
    for command in app.registered_commands:
        command.rich_help_panel = headings[command.callback.__module__]
    try:
        app(prog_name="bnsumd")
    except (BnsumdError, OSError) as error:
        print(f"bnsumd: {error}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, BnsumdError) else 1)
