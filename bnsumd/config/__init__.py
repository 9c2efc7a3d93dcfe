"""The configuration: its keys, where it is found, and how it is read."""

from bnsumd.config.loading import find_config, load_config
from bnsumd.config.models import Config, Digest, Notify, Server, Storage, Transcription
from bnsumd.config.source import Source

__all__ = [
    "Config",
    "Digest",
    "Notify",
    "Server",
    "Source",
    "Storage",
    "Transcription",
    "find_config",
    "load_config",
]
