"""Logging: readable lines on a terminal, JSON otherwise, and no secret in either."""

import logging
import sys

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from bnsumd.config.secrets import redact

# They narrate each step, and some give addresses.
TALKATIVE = ("httpx", "httpx2", "httpcore", "apscheduler", "uvicorn", "watchdog", "faster_whisper")


def configure() -> None:
    terminal = sys.stderr.isatty()
    stamps: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("%H:%M:%S", utc=False)
        if terminal
        else structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,
    ]
    renderer: Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback, sort_keys=False)
        if terminal
        else structlog.processors.JSONRenderer(ensure_ascii=False)
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=stamps,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                _without_secrets,
                renderer,
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.INFO, force=True)
    logging.captureWarnings(True)
    for name in TALKATIVE:
        logging.getLogger(name).setLevel(logging.ERROR)
    structlog.configure(
        processors=[*stamps, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )


def _without_secrets(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    return {
        key: value if isinstance(value, int | float | None) else redact(str(value))
        for key, value in event.items()
    }
