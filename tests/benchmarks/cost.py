"""What a command costs, and long recordings to spend it on."""

import os
import subprocess
import sys
from dataclasses import dataclass

from bnsumd import sample
from tests.rigs.ffmpeg import ffmpeg
from tests.rigs.require import SHARED

BNSUMD = (sys.executable, "-m", "bnsumd")


@dataclass(frozen=True, order=True)
class Cost:
    cpu: float  # seconds, user and system
    megabytes: float  # at the peak


def cost(*command):
    process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def news(folder, minutes):
    """A 44.1 kHz stereo WAV: real broadcasts if they lie beside the checkout, else the sample, repeated."""
    sources = sorted(SHARED.glob("unlabelled/*.mp3"), key=lambda path: path.stat().st_size)
    sources = [*sorted(SHARED.glob("broadcasts/[bi]*.mp3")), *sources] or [
        sample.MORNING,
        sample.EVENING,
    ] * 12
    inputs = [word for source in sources for word in ("-i", source)]
    same = [f"[{index}:a]aformat=s16:44100:stereo[a{index}]" for index in range(len(sources))]
    joined = "".join(f"[a{index}]" for index in range(len(sources))) + f"concat={len(sources)}:0:1"
    ffmpeg(*inputs, "-filter_complex", ";".join([*same, joined]), "-t", minutes * 60, folder / "news.wav")
    return folder / "news.wav"


def repeated(path, times):
    longer = path.with_stem(f"{path.stem}-{times}")
    ffmpeg("-stream_loop", times - 1, "-i", path, "-c", "copy", longer)
    return longer
