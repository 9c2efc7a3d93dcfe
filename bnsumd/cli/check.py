"""Commands that try a configuration or a feed."""

import json
import time
from datetime import UTC, datetime
from typing import Annotated

import typer

from bnsumd.cli.app import NO_SOURCES, ConfigOption, app
from bnsumd.cli.sources import UserAgent
from bnsumd.errors import BnsumdError


@app.command()
def check(config_path: ConfigOption = None) -> None:
    """Validate the configuration and try each source."""
    from bnsumd.cli.checking import check_needs, try_thoroughly, warnings_about
    from bnsumd.config import find_config, load_config
    from bnsumd.sources.survey import counted, survey_all

    config = load_config(config_path)
    check_needs(config)
    times = ", ".join(f"{at:%H:%M}" for at in config.digest.at)
    print(f"{find_config(config_path)} is valid: editions at {times} ({config.digest.zone}).")
    if not config.sources:
        print(NO_SOURCES)
    active = [source for source in config.sources if not source.paused]
    results = dict(zip((source.name for source in active), survey_all(active, try_thoroughly), strict=True))
    for source in config.sources:
        result = results.get(source.name)
        warnings = warnings_about(config, source)
        if result is None:
            print(f"{source.name}: paused")
        elif isinstance(result, BnsumdError):
            print(f"{source.name}: FAILED, {result}")
        else:
            print(f"{source.name}: ok, {result.summary}")
            warnings += [result.warning] if result.warning else []
        for warning in warnings:
            print(f"  warning: {warning}")
    if failed := sum(isinstance(result, BnsumdError) for result in results.values()):
        raise BnsumdError(f"{counted(failed, 'source')} failed")


@app.command()
def probe(
    url: Annotated[str, typer.Argument(metavar="URL", help="A feed's address, or the name of a source.")],
    as_json: Annotated[bool, typer.Option("--json", help="A list of {guid, title, url, published}.")] = False,
    user_agent: UserAgent = None,
    config_path: ConfigOption = None,
) -> None:
    """List a feed's episodes as the daemon sees them, newest first."""
    from bnsumd.cli.checking import feed_named, read_whole
    from bnsumd.sources.feed.sift import unwanted

    source = feed_named(url, user_agent, config_path)
    feed = read_whole(source)
    if as_json:
        rows = [
            {"guid": e.guid or e.url, "title": e.title, "url": e.url, "published": _iso(e.published)}
            for e in feed.episodes
        ]
        print(json.dumps(rows, indent=2))
        return
    print(f"{feed.title or source.name}: {len(feed.episodes)} with audio")
    for episode in feed.episodes:
        when = (
            f"{datetime.fromtimestamp(episode.published):%Y-%m-%d %H:%M}" if episode.published else "no date"
        )
        length = f"{max(1, episode.duration / 60):.0f} min" if episode.duration else ""
        reason = unwanted(source, episode, time.time())
        print(f"{when:16} {length:>7}  {episode.title}{f'  (left out: {reason})' if reason else ''}")


def _iso(moment: float | None) -> str | None:
    return datetime.fromtimestamp(moment, UTC).isoformat() if moment else None
