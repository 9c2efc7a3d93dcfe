import subprocess
import sys

from bnsumd import sample


def test_a_summary_by_ear_loads_no_library_for_words():
    code = f"import sys, bnsumd; bnsumd.summarize({str(sample.EVENING)!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    assert not {"wordfreq", "snowballstemmer", "text_to_num", "scipy", "babel.dates"} & set(loaded.split())
