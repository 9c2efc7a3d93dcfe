"""CPU of `bnsumd summarize` over ffmpeg's decode, and its memory.

python -m tests.benchmarks.summarize [FILE...]
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from bnsumd.audio.decode import stated_seconds
from tests.benchmarks.cost import BNSUMD, cost, news, repeated
from tests.benchmarks.row import Row, table
from tests.rigs.ffmpeg import ffmpeg

ROUNDS = 3
MONO_TO_NOWHERE = ("-ar", 16_000, "-ac", 1, "-f", "null", "-")
# The slow encoders get ten minutes, repeated to an hour.
OTHER_FORMATS = {"AAC": (".m4a", "-b:a", "128k", "-aac_coder", "fast"), "Opus": (".opus", "-b:a", "64k")}


def compare(recording, scratch, rounds=ROUNDS):
    """The median ratio, a description, and our megabytes. Turns alternate, so that a busy spell hits both."""
    decode = ("ffmpeg", "-v", "error", "-threads", 1, "-i", recording, *MONO_TO_NOWHERE)
    pairs = [(cost(*BNSUMD, "summarize", recording, "-o", scratch), cost(*decode)) for _ in range(rounds)]
    ratio = median(ours.cpu / theirs.cpu for ours, theirs in pairs)
    ours, theirs = (median(each.cpu for each in side) for side in zip(*pairs, strict=True))
    return ratio, f"{ratio:.2f} ({ours:.1f} s / {theirs:.1f} s)", max(each.megabytes for each, _ in pairs)


def rows():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        wav, mp3 = news(scratch, 60), scratch / "news.mp3"
        ffmpeg("-i", wav, "-b:a", "128k", "-compression_level", 7, mp3)
        ratio, text, one_hour = compare(mp3, scratch)
        assert stated_seconds(scratch / "news.summary.mp3") > 360, "too little was encoded for a fair figure"
        yield Row("`summarize`, one-hour MP3, CPU over ffmpeg's decode", text, "≤ 1.5", ratio <= 1.5)
        for label, (ending, *options) in OTHER_FORMATS.items():
            ffmpeg("-t", 600, "-i", wav, *options, wav.with_suffix(ending))
            ratio, text, _ = compare(repeated(wav.with_suffix(ending), 6), scratch)
            yield Row(f"the same, {label}", text, *(("≤ 1.6", ratio <= 1.6) if label == "AAC" else ()))
        yield Row("the same, WAV", compare(wav, scratch)[1])
        ffmpeg("-t", 300, "-i", mp3, "-c", "copy", scratch / "short.mp3")
        yield Row("the same, five-minute MP3", compare(scratch / "short.mp3", scratch)[1])
        wav.unlink()
        _, text, ten_hours = compare(repeated(mp3, 10), scratch, rounds=1)
        yield Row("the same, ten-hour MP3", text)
        yield Row("`summarize`, memory for one hour", f"{one_hour:.0f} MB", "≤ 250 MB", one_hour <= 250)
        growth = ten_hours / one_hour - 1
        yield Row(
            "the same for ten hours", f"{ten_hours:.0f} MB ({growth:+.0%})", "within 15%", growth <= 0.15
        )


def rows_for(recordings):
    with tempfile.TemporaryDirectory() as scratch:
        for recording in recordings:
            _, text, megabytes = compare(recording, scratch)
            yield Row(f"`summarize` {recording}, CPU over ffmpeg's decode", f"{text}, {megabytes:.0f} MB")


if __name__ == "__main__":
    for line in table(rows_for(sys.argv[1:]) if sys.argv[1:] else rows()):
        print(line, flush=True)
