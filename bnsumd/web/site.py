"""What request handlers need from the daemon. They find it at `request.app.state.site`."""

from collections.abc import Callable
from dataclasses import dataclass

from starlette.requests import Request

from bnsumd.config import Config
from bnsumd.store.home import Home


@dataclass
class Site:
    config: Config  # replaced on a reload
    home: Home
    stalled: Callable[[], list[str]] = list  # the parts of the daemon that have stopped making progress
    level: Callable[[int], float | None] = lambda source_id: None  # of a live source, in dBFS

    def base_url(self, request: Request) -> str:
        """Failing a public address, the one that the client used: that is known to work from where it is."""
        origin = self.config.server.public_url or f"{request.url.scheme}://{request.url.netloc}"
        return f"{origin}/{request.path_params['token']}/"
