"""Broadcast news summaries in the broadcasters' own voices.

>>> summary = bnsumd.summarize("news.mp3", minutes=3)
>>> summary.save_audio("brief.mp3")
"""

import os
from typing import TYPE_CHECKING

from bnsumd.errors import BnsumdError, UsageError

if TYPE_CHECKING:
    from bnsumd.summary.api import Clip, Summary, summarize

__all__ = ["BnsumdError", "Clip", "Summary", "UsageError", "summarize"]

# These libraries report to their makers unless they find this set when they are imported.
for _name in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY"):
    os.environ[_name] = os.environ.get(_name) or "1"


def __getattr__(name: str) -> object:
    """The API loads numpy and FFmpeg, which the daemon's parent and the light commands must do without."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from bnsumd.summary import api

    return getattr(api, name)
