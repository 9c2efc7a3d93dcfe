"""What a day with words costs: python -m tests.benchmarks.whole_day WORK_DIR [--model SIZE] [--no-baseline]

An hour of episodes goes from feeds on loopback to a published edition, with Whisper, the text encoder and a
Piper voice. The daemon gets them one by one, as in a real day, and so loads its models for each. `run --once`
gets them together, which takes the most memory. Both are set against faster-whisper on all of the audio.
"""

import argparse
import os
import tempfile
import threading
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

from bnsumd import models, sample
from bnsumd.audio.decode import stated_seconds
from tests.benchmarks.row import Row, table
from tests.benchmarks.transcribing import baseline
from tests.rigs.daemon import Installation, wait_for
from tests.rigs.http import Site
from tests.rigs.podcast import Podcast
from tests.rigs.require import SHARED
from training.corpus import read_rundown
from training.synthesis import Part, perform, save_mp3
from training.workshop import Workshop

TARGET, MOST_MEGABYTES = 0.2, 1700  # the rest of 2 GB is for the system
MAGAZINES = "--only magazine,duo --each 1 --half test --seed 21"
BULLETINS = ("broadcasts/bulletin-1.mp3", "broadcasts/bulletin-2.mp3", "bulletins/short-english-wnyc.mp3")
TALK, TALK_SECONDS = "programmes/tech-20260514.tsv", 900
PATIENCE = 1800


def episodes(folder):
    """Two assembled magazines, three real bulletins, and the start of a real talk show in Piper's voices."""
    magazines, talk = sorted(Workshop(folder).assembled(MAGAZINES).glob("*.mp3")), folder / "talk.mp3"
    if not talk.exists():
        lines = [line for line in read_rundown(SHARED / TALK) if line.end < TALK_SECONDS]
        voices = {"host": "ljspeech", "host2": "john"}
        turns = groupby(lines, lambda line: voices.get(line.speaker, "cori"))
        parts = [Part(voice, "remark", "\n".join(line.text for line in turn)) for voice, turn in turns]
        save_mp3(perform(parts, "ljspeech")[0], talk, 64)
    return [*magazines, *(SHARED / name for name in BULLETINS), talk]


def megabytes_below(pid):
    """The proportional set size of all its descendants, which counts a shared page once."""
    total = 0
    with suppress(OSError):  # a thread or a process has just ended
        for listed in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listed.read_text().split():
                sizes = Path(f"/proc/{child}/smaps_rollup").read_text().splitlines()
                total += sum(int(line.split()[1]) for line in sizes if line.startswith("Pss:")) / 1024
                total += megabytes_below(child)
    return total


@contextmanager
def metered():
    """Gives the CPU seconds and the peak memory of the processes that start and end meanwhile."""
    used, done, before = {"megabytes": 0}, threading.Event(), sum(os.times()[2:4])

    def watch():
        while not done.wait(0.2):
            used["megabytes"] = max(used["megabytes"], megabytes_below(os.getpid()))

    threading.Thread(target=watch, daemon=True).start()
    yield used
    done.set()
    used["cpu"] = sum(os.times()[2:4]) - before


def one_by_one(box, sources, tables):
    with box.running():
        for count in range(1, len(sources) + 1):
            box.configure(sources[:count], **tables)
            wait_for(lambda count=count: len(box.events("transcribed")) >= count, PATIENCE)
        box.run("run", "--once")  # the daemon makes the edition


def together(box, sources, tables):
    box.configure(sources, **tables)
    assert box.start("--once").wait() == 0, box.log


def day(recordings, model, arrival):
    tables = {"digest": {"announce": True}, "transcription": {"enabled": True, "model": model}}
    with tempfile.TemporaryDirectory() as folder, Site() as site:
        shows = {Podcast(site, path.stem): path for path in recordings}
        for show, path in shows.items():
            show.add(path.stem, path.read_bytes(), hours_ago=1)
        # A new installation publishes as soon as it has a story, so there is an edition of yesterday's.
        (earlier := Podcast(site, "yesterday")).add("Evening", sample.EVENING.read_bytes(), hours_ago=20)
        box = Installation(folder, [earlier.source], digest=tables["digest"])
        box.run("run", "--once")
        box.configure([earlier.source], **tables)
        box.run("models")
        box.configure(**tables)
        with metered() as used:
            arrival(box, [show.source for show in shows], tables)
        assert len(box.events("transcribed")) == len(recordings) and len(box.items()) == 2, box.log
    return used


def measure(folder, model, with_baseline):
    recordings = episodes(folder)
    yield Row("minutes of audio", " + ".join(f"{stated_seconds(path) / 60:.1f}" for path in recordings))
    days = {arrival: day(recordings, model, arrival) for arrival in (one_by_one, together)}
    theirs = with_baseline and baseline(models.whisper_size(model, None), *recordings).cpu
    for arrival, used in days.items():
        name, peak = arrival.__name__.replace("_", " "), used["megabytes"]
        if theirs:
            ratio = used["cpu"] / theirs
            measured = f"{ratio:.3f} ({used['cpu']:.1f} s, against {theirs:.1f} s)"
            yield Row(f"{name}: CPU over faster-whisper's", measured, f"≤ {TARGET}", ratio <= TARGET)
        else:
            yield Row(f"{name}: CPU", f"{used['cpu']:.1f} s")
        yield Row(f"{name}: peak memory", f"{peak:.0f} MB", f"≤ {MOST_MEGABYTES}", peak <= MOST_MEGABYTES)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="WORK_DIR")
    parser.add_argument("--model", default=models.AUTO)
    parser.add_argument("--baseline", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    print(*table(measure(options.folder, options.model, options.baseline)), sep="\n")
