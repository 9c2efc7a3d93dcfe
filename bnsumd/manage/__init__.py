"""Every change that the command line and the page make to the configuration.

Each function takes the file's path and values as an owner types them. It keeps the file's comments. On a
wrong value it changes nothing, and raises UsageError with a line for the owner.
"""

from bnsumd.manage.adding import Added, add, add_public, current, known, search
from bnsumd.manage.digests import add_digest, pause_all, remove_digest, resume_all, set_digest, set_server
from bnsumd.manage.fields import DIGEST_KEYS, LOGIN_KEYS, SOURCE_KEYS, access, shown
from bnsumd.manage.following import choose_sources, follow
from bnsumd.manage.sources import move, pause, remove, resume, set_source

__all__ = [
    "DIGEST_KEYS",
    "LOGIN_KEYS",
    "SOURCE_KEYS",
    "Added",
    "access",
    "add",
    "add_digest",
    "add_public",
    "choose_sources",
    "current",
    "follow",
    "known",
    "move",
    "pause",
    "pause_all",
    "remove",
    "remove_digest",
    "resume",
    "resume_all",
    "search",
    "set_digest",
    "set_server",
    "set_source",
    "shown",
]
