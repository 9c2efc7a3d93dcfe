"""The daemon's log output: readable lines on a terminal, JSON otherwise, and no secret in either."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from bnsumd import log
from bnsumd.config.secrets import redact

# They narrate each step, and some give addresses.
TALKATIVE = ("httpx", "httpx2", "httpcore", "apscheduler", "uvicorn", "watchdog", "faster_whisper")


def configure() -> None:
    """Our entries and those of other libraries pass through the same handler."""
    stamp = structlog.processors.TimeStamper("iso")
    renderer: Processor = structlog.processors.JSONRenderer(ensure_ascii=False)
    if sys.stderr.isatty():
        stamp = structlog.processors.TimeStamper("%H:%M:%S", utc=False)
        plain = structlog.dev.plain_traceback
        renderer = structlog.dev.ConsoleRenderer(exception_formatter=plain, sort_keys=False)
    steps: list[Processor] = [
        _with_values,
        structlog.processors.add_log_level,
        stamp,
        structlog.processors.format_exc_info,
        structlog.stdlib.ProcessorFormatter.remove_processors_meta,
        _without_secrets,
        renderer,
    ]
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processors=steps))
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
    logging.captureWarnings(True)
    log.quieten(*TALKATIVE)


def _with_values(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    return {**getattr(event["_record"], "values", {}), **event}


def _without_secrets(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    return {
        key: value if isinstance(value, int | float | None) else redact(str(value))
        for key, value in event.items()
    }
