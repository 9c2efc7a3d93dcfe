"""The webhook: a line of plain text by POST, which is what ntfy takes. It never holds the feed's address."""

import time

import httpx

from bnsumd import log
from bnsumd.daemon.context import Context
from bnsumd.store import digests, editions, sources

STALE_SECONDS = 6 * 3600
RETRY_SECONDS = 300
TIMEOUT_SECONDS = 10


class Alerts:
    """The database says what has been told, so a restart or a dead webhook loses nothing."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._retry_at = 0.0

    def step(self) -> bool:
        config = self._context.config
        if not config.notify.webhook or time.monotonic() < self._retry_at:
            return False
        with self._context.home.open() as db:
            for digest, record in digests.recognise(db, config).items():
                if fresh := editions.unannounced(db, record.id, time.time() - STALE_SECONDS):
                    if not self._post(config.notify.webhook, f"{digest.title}: a new edition is ready."):
                        return False
                    editions.mark_announced(db, record.id, fresh[-1].id)
                    return True
            failing = [
                each
                for each in sources.active(db)
                if each.failures and not each.alerted and each.keeps_failing(time.time())
            ]
            lines = [
                f"{config.digest.title}: {source.name} keeps failing: {source.error}" for source in failing
            ]
            if failing and self._post(config.notify.webhook, "\n".join(lines)[:3000]):
                for source in failing:
                    sources.update(db, source.id, alerted=True)
        return False

    def _post(self, webhook: str, message: str) -> bool:
        headers = {"Title": "bnsumd", "Content-Type": "text/plain; charset=utf-8"}
        try:
            # Streamed, so that the answer's body is never read.
            with httpx.stream(
                "POST", webhook, content=message, headers=headers, timeout=TIMEOUT_SECONDS
            ) as answer:
                if answer.is_success:
                    return True
                cause = f"it answered {answer.status_code}"
        except httpx.HTTPError as error:
            cause = type(error).__name__
        log.warning("the webhook failed", cause=cause)
        self._retry_at = time.monotonic() + RETRY_SECONDS
        return False
