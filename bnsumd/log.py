"""The log. Each entry is a message and some named values: `log.info("polled", source=name)`.

structlog hands the entries to the standard library's logger "bnsumd". A Python program that uses us thus
decides where they go, and by default only warnings are shown, on standard error. The daemon sets up its own
output in `process/logs.py`.
"""

import logging
from collections.abc import MutableMapping
from functools import partial
from typing import Any


def _write(level: int, message: str, /, **values: Any) -> None:
    import structlog  # it is slow to load, and most commands log nothing

    logger = structlog.stdlib.BoundLogger(logging.getLogger("bnsumd"), [_as_record], {})
    logger.log(level, message, **values)


def _as_record(_logger: object, _level: str, entry: MutableMapping[str, Any]) -> dict[str, Any]:
    """The values share one attribute, since a record refuses some names, such as `name` and `module`."""
    return {"msg": entry.pop("event"), "exc_info": entry.pop("exc_info", None), "extra": {"values": entry}}


info = partial(_write, logging.INFO)
warning = partial(_write, logging.WARNING)
error = partial(_write, logging.ERROR)
exception = partial(error, exc_info=True)


def quieten(*libraries: str) -> None:
    """Keeps only the errors of libraries that narrate each step."""
    for name in libraries:
        logging.getLogger(name).setLevel(logging.ERROR)
