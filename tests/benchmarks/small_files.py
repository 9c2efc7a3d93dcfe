"""Whether the work on a folder grows faster than the folder: python -m tests.benchmarks small_files"""

import os
import tempfile
import time
from pathlib import Path

import soundfile

from bnsumd import sample
from tests.benchmarks.cost import BNSUMD, cost
from tests.benchmarks.row import Row
from tests.rigs.daemon import Installation


def first_run(folder, count, recording=sample.MORNING, seconds=0.5):
    """The CPU seconds of `run --once` by ear, on a folder of different pieces of the recording."""
    box, (audio, rate) = Installation(folder, [{"name": "Files", "folder": "in"}]), soundfile.read(recording)
    (box.folder / "in").mkdir()
    length = round(seconds * rate)
    for number in range(count):
        start, path = number * (len(audio) - length) // count, box.folder / "in" / f"{number}.wav"
        soundfile.write(path, audio[start : start + length], rate)
        os.utime(path, (time.time() - 600,) * 2)  # or it might still be growing
    spent = cost(*BNSUMD, "run", "--once", "--config", box.path).cpu
    assert box.query("SELECT count(*) FROM recordings WHERE state = 'analysed'") == [(count,)]
    return spent


def rows():
    with tempfile.TemporaryDirectory() as folder:
        few, many = (first_run(Path(folder, str(count)), count) for count in (200, 2000))
    measured = f"{many / few:.1f} ({many:.1f} s / {few:.1f} s)"
    yield Row("2,000 half-second files in a folder over 200, CPU", measured, "≤ 10", many <= 10 * few)
