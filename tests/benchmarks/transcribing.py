"""What transcribing only the anchor saves: python -m tests.benchmarks.transcribing SHOW MODEL

The whole command is set against faster-whisper alone on all of the show, with the same model and decoding.
"""

import resource
import subprocess
import sys
import tempfile

from tests.benchmarks.row import Row, table

EVERYTHING = """
import sys
from faster_whisper import WhisperModel
model = WhisperModel(sys.argv[2], compute_type="int8", cpu_threads=1)
options = dict(beam_size=1, temperature=0, word_timestamps=True, condition_on_previous_text=False)
list(model.transcribe(sys.argv[1], **options)[0])
"""


def cpu_seconds(*arguments):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    show, model = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        ours = cpu_seconds("-m", "bnsumd", "summarize", show, "--transcribe", model, "-o", f"{folder}/a.mp3")
    everything = cpu_seconds("-c", EVERYTHING, show, model)
    measured = f"{ours / everything:.0%} ({ours:.1f} s of {everything:.1f} s)"
    row = Row(
        "`summarize --transcribe` over transcribing it all", measured, "≤ 40%", ours <= 0.4 * everything
    )
    print(*table([row]), sep="\n")
