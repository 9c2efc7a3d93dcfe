"""Puts a finished file in place so that a crash or a power cut leaves it whole or absent."""

import os
from pathlib import Path


def put_in_place(draft: Path, path: Path) -> None:
    _sync(draft)
    draft.replace(path)
    _sync(path.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
