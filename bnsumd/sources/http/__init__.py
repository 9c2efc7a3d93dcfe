"""Guarded and bounded HTTP for feeds and downloads."""

from bnsumd.sources.http.failures import FetchError
from bnsumd.sources.http.reply import Limits, Reply
from bnsumd.sources.http.web import Web

__all__ = ["FetchError", "Limits", "Reply", "Web"]
