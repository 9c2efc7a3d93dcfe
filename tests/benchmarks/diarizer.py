"""`bnsumd summarize` beside senko, a neural diarizer.

senko needs PyTorch, so give it an environment of its own and name that one's Python:

    python -m venv /tmp/senko && /tmp/senko/bin/pip install senko
    SENKO_PYTHON=/tmp/senko/bin/python python -m tests.benchmarks.diarizer

If its wheel stops on an illegal instruction, build it here: pip install --no-binary senko senko
"""

import os
import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.cost import BNSUMD, cost, news, repeated
from tests.benchmarks.row import Row, table
from tests.rigs.ffmpeg import ffmpeg

WHAT, TARGET = "`summarize` beside senko, CPU per second of audio", "≥ 25 times faster"
MINUTES = 5
# Its imports, its model loading and its first run are not counted, and it is handed 16 kHz WAV; ours all are.
SENKO = """
import sys, time, senko
diarizer = senko.Diarizer(device="cpu", warmup=True, quiet=True)
start = time.process_time()
assert diarizer.diarize(sys.argv[1])["merged_segments"]
print(time.process_time() - start)
"""


def rows():
    if not (python := os.environ.get("SENKO_PYTHON")):
        yield Row(WHAT, "not run: see tests/benchmarks/diarizer.py", TARGET)
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        wav = news(scratch, MINUTES)
        ffmpeg("-i", wav, "-ar", 16_000, "-ac", 1, scratch / "mono.wav")
        ffmpeg("-i", wav, "-b:a", "128k", scratch / "news.mp3")
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "NUMBA_NUM_THREADS": "1"}  # idle threads spin
        printed = subprocess.check_output([python, "-c", SENKO, scratch / "mono.wav"], env=one_thread)
        theirs = float(printed.split()[-1]) / (MINUTES * 60)
        hour = repeated(scratch / "news.mp3", 60 // MINUTES)
        ours = cost(*BNSUMD, "summarize", hour, "-o", scratch).cpu / 3600
    yield Row(WHAT, f"{theirs / ours:.0f} times ({ours:.4f} s / {theirs:.4f} s)", TARGET, theirs >= 25 * ours)


if __name__ == "__main__":
    print(*table(rows()), sep="\n")
