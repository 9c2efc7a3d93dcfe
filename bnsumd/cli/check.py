"""Commands that try a configuration, a feed or an input device."""

import json
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bnsumd.cli.main import NO_SOURCES, ConfigOption, app
from bnsumd.cli.sources import UserAgent
from bnsumd.errors import BnsumdError, UsageError

if TYPE_CHECKING:
    from bnsumd.config import Config, Source
    from bnsumd.sources.device import Device

METER_CELLS = 30
METER_FLOOR_DB = -60
METER_PIECE_SECONDS = 0.1
GLANCE_SECONDS = 0.6


@app.command()
def check(config_path: ConfigOption = None) -> None:
    """Validate the configuration and try each source."""
    from bnsumd.config import find_config, load_config
    from bnsumd.config.schedule import HEAD_START, near_misses
    from bnsumd.config.times import join_times, parse_window
    from bnsumd.sources.survey import survey_all, try_thoroughly
    from bnsumd.store.status import UNUSED
    from bnsumd.text import count

    config = load_config(config_path)
    _check_needs(config)
    word_warnings = list(_word_warnings(config))
    times = (
        f"{join_times(digest.at)} ({digest.zone}){f' for {digest.name}' if config.digests[1:] else ''}"
        for digest in config.digests
    )
    print(f"{find_config(config_path)} is valid: editions at {'; '.join(times)}.")
    for warning in word_warnings:
        print(f"warning: {warning}")
    if not config.sources:
        print(NO_SOURCES)
    active = [source for source in config.sources if not source.paused]
    results = dict(zip((source.name for source in active), survey_all(active, try_thoroughly), strict=True))
    for source in config.sources:
        result = results.get(source.name)
        windows = [parse_window(text) for text in source.windows]
        # Windows are in the first digest's zone, so only times in that zone can be set against them.
        zone, followers = config.digest.zone, config.followers(source)
        editions = [at for each in followers if each.zone == zone for at in each.at]
        warnings = near_misses(windows, editions, zone, HEAD_START, time.time())
        warnings += [] if followers else [UNUSED]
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
        raise BnsumdError(f"{count(failed, 'source', 'sources')} failed")


@app.command()
def probe(
    url: Annotated[str, typer.Argument(metavar="URL", help="A feed's address, or the name of a source.")],
    as_json: Annotated[bool, typer.Option("--json", help="A list of {guid, title, url, published}.")] = False,
    user_agent: UserAgent = None,
    config_path: ConfigOption = None,
) -> None:
    """List a feed's episodes as the daemon sees them, newest first."""
    from bnsumd.sources.feed.episodes import unwanted
    from bnsumd.sources.survey import read_whole

    source = _feed_named(url, user_agent, config_path)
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


def _check_needs(config: "Config") -> None:
    """Raises if a source asks for an extra or a file that is not there."""
    from bnsumd.extras import require_extra

    for source in config.sources:
        try:
            if config.transcribes(source):
                require_extra("asr", "a transcript")
            if source.weights or source.method != "anchor":
                from bnsumd.pipeline import Options

                Options(source.method, weights=source.weights).check()
        except BnsumdError as error:
            raise UsageError(f'source "{source.name}": {error}') from None


def _word_warnings(config: "Config") -> Iterator[str]:
    from bnsumd import models
    from bnsumd.daemon.models import meaning_notice
    from bnsumd.extras import has_extra, install_advice

    active = [source for source in config.sources if not source.paused]
    wordless = [f'"{source.name}"' for source in active if not config.transcribes(source)]
    keys = " and ".join(
        key for key in ("mute", "prefer") if any(getattr(each, key) for each in config.digests)
    )
    if keys and (wordless or not has_extra("asr")):
        which = f"for {', '.join(wordless)}" if len(wordless) < len(active) else "at all"
        mend = "turn transcription on" if has_extra("asr") else install_advice("asr")
        yield f"{keys} can match only words, and no transcripts are made {which}; {mend}"
    if (
        len(wordless) < len(active)
        and not (model := models.whisper_at_hand(config.transcription.model)).find()
    ):
        idle = f", and {keys} cannot match" if keys else ""
        yield f"{model} is not here yet, so stories are found by ear{idle}; the daemon downloads it"
    if notice := meaning_notice(config):
        yield notice


def _feed_named(text: str, user_agent: str | None, config_path: Path | None) -> "Source":
    from bnsumd.config import find_config, load_config
    from bnsumd.config.reader import make_source
    from bnsumd.config.secrets import domain_of

    if "/" not in text and find_config(config_path).exists():
        source = load_config(config_path).source(text)
        if not source.feed:
            raise UsageError(f'"{source.name}" is a {source.kind}, not a feed; `bnsumd check` tries it')
        return source.model_copy(update={"user_agent": user_agent or source.user_agent})
    return make_source({"name": domain_of(text), "feed": text, "user_agent": user_agent})


@app.command()
def devices(
    name: Annotated[str | None, typer.Argument(help="Watch this device's level until Ctrl-C.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0.1, help="How long to listen to each.")] = None,
) -> None:
    """List the input devices by name, with a level meter."""
    from bnsumd.sources import device

    found = device.inputs()
    if name:
        _meter(device.choose(name, found), seconds or float("inf"), len(name))
        return
    if not found:
        raise BnsumdError("there is no input device; plug one in, and see that you are in the group audio")
    width = max(len(each.name) for each in found)
    for each in found:
        try:
            _meter(each, seconds or GLANCE_SECONDS, width)
        except BnsumdError as error:
            print(f"{each.name:{width}}  {error}")
    print('\nIn a [[source]], write a name or part of one: device = "NAME"')


def _meter(chosen: "Device", seconds: float, width: int) -> None:
    """A moving bar on a terminal; it is left showing the highest level."""
    from contextlib import closing, suppress
    from threading import Event

    from rich.live import Live
    from rich.text import Text

    from bnsumd.sources.capture import FLOOR_DB
    from bnsumd.sources.device import capture

    highest, clipping, heard = FLOOR_DB, False, 0.0
    with (
        Live(transient=True, auto_refresh=False) as live,
        closing(capture(chosen, Event(), METER_PIECE_SECONDS)) as pieces,
        suppress(*[KeyboardInterrupt] * (seconds == float("inf"))),
    ):
        for piece in pieces:
            live.update(Text(f"{chosen.name:{width}}  {_bar(piece.level, piece.clipping)}"), refresh=True)
            highest, clipping = max(highest, piece.level), clipping or piece.clipping
            if (heard := heard + piece.seconds) >= seconds:
                break
    print(f"{chosen.name:{width}}  {_bar(highest, clipping)}")


def _bar(level: float, clipping: bool) -> str:
    from bnsumd.sources.capture import verdict

    lit = min(METER_CELLS, max(0, round(METER_CELLS * (1 - level / METER_FLOOR_DB))))
    return f"[{'#' * lit:{METER_CELLS}}] {verdict(level, clipping)}"
