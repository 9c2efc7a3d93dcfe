"""Telling the service manager how we are, by the sd_notify protocol."""

import os
import socket
import sys
from contextlib import suppress


class Supervisor:
    """Does nothing when there is no service manager."""

    def __init__(self) -> None:
        # Taken out of the environment, so that no child speaks for us.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")
        self.watchdog_seconds = int(os.environ.pop("WATCHDOG_USEC", "0")) / 1e6

    @property
    def logs_output(self) -> bool:
        """Whether what we print ends in the journal, where the feed's address must not."""
        return bool(self._address) or ("JOURNAL_STREAM" in os.environ and not sys.stdout.isatty())

    def tell(self, **fields: object) -> None:
        if not self._address:
            return
        address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
        message = "\n".join(f"{key}={value}" for key, value in fields.items())
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line, suppress(OSError):
            line.sendto(message.encode(), socket.MSG_DONTWAIT, address)
