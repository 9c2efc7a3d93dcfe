"""Telling the service manager how we are, by the sd_notify protocol."""

import os
import socket
from contextlib import suppress


class Supervisor:
    """Does nothing when there is no service manager."""

    def __init__(self) -> None:
        # Taken out of the environment, so that no child speaks for us.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")
        self.watchdog_seconds = int(os.environ.pop("WATCHDOG_USEC", "0")) / 1e6

    @property
    def present(self) -> bool:
        return bool(self._address)

    def tell(self, **fields: object) -> None:
        if not self.present:
            return
        address = "\0" + self._address[1:] if self._address.startswith("@") else self._address
        message = "\n".join(f"{key}={value}" for key, value in fields.items())
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line, suppress(OSError):
            line.sendto(message.encode(), socket.MSG_DONTWAIT, address)
