"""When to try again. Delays are in seconds."""

from bnsumd.config import Source
from bnsumd.sources.http import FetchError

FIRST_RETRY = 60
LONGEST_BACK_OFF = 2 * 3600
LONGEST_RETRY_AFTER = 24 * 3600
DOWNLOAD_ATTEMPTS = 20  # about a day's worth, after which it is no longer news


def next_poll(source: Source, failures: int, retry_after: float | None = None) -> float:
    """After `failures` in a row. A feed is never given up."""
    return _back_off(failures, retry_after) if failures else source.poll_minutes * 60


def next_download(attempts: int, error: FetchError) -> float | None:
    """None gives the episode up."""
    return (
        None if error.permanent or attempts >= DOWNLOAD_ATTEMPTS else _back_off(attempts, error.retry_after)
    )


def _back_off(failures: int, retry_after: float | None) -> float:
    doubled = min(FIRST_RETRY << min(failures - 1, 20), LONGEST_BACK_OFF)
    return max(doubled, min(retry_after or 0, LONGEST_RETRY_AFTER))
