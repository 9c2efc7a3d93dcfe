"""Commands for a first start."""

from typing import Annotated

import typer

from bnsumd.cli.main import ConfigOption, app
from bnsumd.errors import BnsumdError


@app.command()
def demo(
    once: Annotated[bool, typer.Option("--once", help="Exit after publishing, and leave the files.")] = False,
) -> None:
    """Run the real daemon on a bundled sample feed, in a temporary folder. It downloads nothing."""
    import shutil
    import tempfile
    import threading
    from pathlib import Path

    from bnsumd.cli.run import run
    from bnsumd.daemon.demo import print_addresses, sample_configuration

    folder = Path(tempfile.mkdtemp(prefix="bnsumd-demo-"))
    try:
        with sample_configuration(folder) as path:
            if not once:
                print("The first edition appears in a few seconds. Ctrl-C ends the demo.", flush=True)
                threading.Thread(target=print_addresses, args=[path], daemon=True).start()
            run(once, config_path=path)
    finally:
        if not once:
            shutil.rmtree(folder)
    for pattern, label in (("*.mp3", "Listen:"), ("*.xml", "Feed:  ")):
        for published in folder.glob(f"data/public/*/{pattern}"):
            print(label, published)


@app.command()
def models(config_path: ConfigOption = None) -> None:
    """Download the models for words and the voice now. Otherwise the daemon does so in the background."""
    from bnsumd.config import Config, find_config, load_config
    from bnsumd.config.reader import make_source
    from bnsumd.daemon.models import meaning_notice, wanted
    from bnsumd.extras import has_extra, install_advice

    config = load_config(config_path) if config_path or find_config().exists() else Config()
    if not config.sources:  # a new installation needs what its first source will
        config = config.model_copy(update={"sources": (make_source({"name": "first", "folder": "."}),)})
    failures = []
    for model in (needed := wanted(config)):
        try:
            model.download()
            print(f"Ready: {model}.", flush=True)
        except BnsumdError as error:
            failures.append(str(error))
    if notice := meaning_notice(config):
        print(f"Warning: {notice}.")
    if failures:
        raise BnsumdError("; ".join(failures))
    if not needed:
        print("No model is needed: words and the voice are turned off, or their extras are not installed.")
    if absent := [extra for extra in ("asr", "voice") if not has_extra(extra)]:
        print(f"To add {' and '.join(absent)}, {install_advice(','.join(absent))}.")
