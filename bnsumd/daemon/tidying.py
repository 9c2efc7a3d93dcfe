"""Clean-up, with the feed kept in step."""

import time

from bnsumd.daemon.context import Context
from bnsumd.store import retention
from bnsumd.web.folder import refresh


def tidy(context: Context) -> None:
    config, home = context.config, context.home
    with home.open() as db:
        retention.make_room(config, home, db)  # first, as on a full disk the rest needs the room
        retention.expire(config, home, db, time.time())
        refresh(config, home, db)
