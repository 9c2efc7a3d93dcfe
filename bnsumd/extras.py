"""The optional parts of the install."""

import shlex
import sys
from importlib.util import find_spec

from bnsumd.errors import UsageError

MODULES = {
    "asr": ("faster_whisper",),
    "learn": ("sklearn", "rouge_metric"),
    "plot": ("matplotlib",),
    "voice": ("piper", "huggingface_hub"),
}


def has_extra(extra: str) -> bool:
    return all(map(find_spec, MODULES[extra]))


def require_extra(extra: str, purpose: str) -> None:
    if not has_extra(extra):
        raise UsageError(f"{purpose} needs the {extra} extra: {install_advice(extra)}")


def install_advice(extra: str) -> str:
    """With this Python, pip finds bnsumd installed and fetches only the rest, wherever bnsumd came from."""
    return f"run `{shlex.quote(sys.executable)} -m pip install 'bnsumd[{extra}]'`"
