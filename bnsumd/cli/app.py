"""The command group, and the options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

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

NO_SOURCES = "There are no sources; `bnsumd add URL` adds one."
