from bnsumd.edition.schedule import *  # noqa: F403
