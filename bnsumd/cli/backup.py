"""Commands that copy the database and put it back."""

import time
from pathlib import Path
from typing import Annotated

import typer

from bnsumd.cli.main import ConfigOption, app
from bnsumd.errors import BnsumdError
from bnsumd.text import count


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
