from bnsumd.store.status import *  # noqa: F403
