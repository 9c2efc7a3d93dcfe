"""What words cost: python -m tests.benchmarks.transcribing MODEL [--magazine SHOW] [--reader BULLETIN]

The whole of `summarize --transcribe` is set against faster-whisper alone on all of the recording, with the
same model and decoding. Ours runs before and after it, so that a change in the machine's load shows.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from bnsumd import models
from tests.benchmarks.cost import BNSUMD, cost
from tests.benchmarks.row import Row, table

TARGETS = {"magazine": 0.15, "reader": 0.35}
OTHER_TARGETS = {("reader", "small"): 0.4}
EVERYTHING = """
import os, sys
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as in bnsumd; idle threads would spin, and count as work
from faster_whisper import WhisperModel
model = WhisperModel(sys.argv[1], compute_type="int8", cpu_threads=1)
options = dict(beam_size=1, temperature=0, word_timestamps=True, condition_on_previous_text=False)
for recording in sys.argv[2:]:
    list(model.transcribe(recording, **options)[0])
"""


def baseline(model, *recordings):
    """Plain faster-whisper, on one thread."""
    return cost(sys.executable, "-c", EVERYTHING, models.whisper(model).require().parent, *recordings)


def measure(kind, recording, model):
    with tempfile.TemporaryDirectory() as folder:
        alone = Path(folder, recording.name)  # away from any transcript beside it
        alone.symlink_to(recording.resolve())
        command = (*BNSUMD, "summarize", alone, "--transcribe", model, "-o", f"{folder}/summary.mp3")
        before = cost(*command)
        theirs = baseline(model, alone)
        alone.with_name("summary.mp3").unlink(missing_ok=True)
        after = cost(*command)
    ratio = (before.cpu + after.cpu) / 2 / theirs.cpu
    measured = f"{ratio:.3f} ({before.cpu:.1f} and {after.cpu:.1f} s, against {theirs.cpu:.1f} s)"
    target = OTHER_TARGETS.get((kind, model), TARGETS[kind])
    yield Row(f"{kind}: CPU over faster-whisper's", measured, f"≤ {target}", ratio <= target)
    ours = max(before.megabytes, after.megabytes)
    yield Row(f"{kind}: peak memory", f"{ours:.0f} MB, against {theirs.megabytes:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    for kind in TARGETS:
        parser.add_argument(f"--{kind}", type=Path)
    options = parser.parse_args()
    shows = [(kind, path) for kind in TARGETS if (path := getattr(options, kind))]
    print(*table(row for kind, path in shows for row in measure(kind, path, options.model)), sep="\n")
