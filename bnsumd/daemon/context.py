"""What all parts of the daemon share."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field

from bnsumd.config import Config, Source
from bnsumd.daemon.worker import Stopping
from bnsumd.store.home import Home


@dataclass
class Context:
    """A reload replaces `config` and `sources` whole; neither is changed in place."""

    config: Config
    home: Home
    sources: Mapping[int, Source] = field(default_factory=dict)  # the active ones, by id
    stopping: threading.Event = field(default_factory=threading.Event)

    def of_kind(self, *kinds: str) -> dict[int, Source]:
        return {id: source for id, source in self.sources.items() if source.kind in kinds}

    def pause(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise Stopping
