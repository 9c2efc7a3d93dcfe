"""CPU of making an edition of 15 minutes, over ffmpeg's encoding of as much MP3.

python -m tests.benchmarks.rendering [FILE...]

Each file is a source; the default is ten of ../shared/bulletins. Our time is that of a new worker, from its
start, which loads the stories, plans, announces and renders.
"""

import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from bnsumd import sample
from bnsumd.audio.encode import CODEC_OPTIONS
from bnsumd.daemon.worker import Worker
from bnsumd.edition.phrases import voice_for
from bnsumd.edition.publish import staging
from bnsumd.edition.render import MP3
from bnsumd.edition.sounds import Synthesizer
from bnsumd.store.requests import Again
from tests.benchmarks.cost import cost
from tests.benchmarks.row import Row, table
from tests.rigs.daemon import Installation
from tests.rigs.ffmpeg import ffmpeg
from tests.rigs.require import SHARED

ROUNDS, MINUTES = 3, 15
OUR_QUALITY = ("-compression_level", CODEC_OPTIONS[MP3.codec]["compression_level"])


def analysed(folder, recordings):
    """The sample comes too, with its transcript, so that the planner has words to load its lists for."""
    sources = []
    for number, recording in enumerate([sample.MORNING, *recordings]):
        (own := folder / str(number)).mkdir(parents=True)
        os.utime(shutil.copyfile(recording, own / recording.name), (time.time() - 600,) * 2)
        sources.append({"name": recording.stem.replace("-", " ").title(), "folder": str(own)})
    shutil.copyfile(sample.FOLDER / "morning-script.vtt", folder / "0" / "morning.vtt")
    box = Installation(folder, sources, digest={"minutes": 1})
    box.run("run", "--once")
    return box


def edition_seconds(box, digest):
    """Of CPU. The edition is left in the staging folder."""
    config, worker = box.config.narrowed(digest), Worker(niceness=0, patience=300)
    sources = {id: config.sources[id - 1] for (id,) in box.query("SELECT id FROM sources")}
    before, job = os.times(), "bnsumd.daemon.edition_job:draft_edition"
    draft = worker.call(job, config, 1, sources, (), (), Again(24, MINUTES))
    worker.rest()
    assert draft.entry.seconds > 0.9 * 60 * MINUTES, "the recordings have too little news for a fair figure"
    return sum(os.times()[2:4]) - sum(before[2:4])


def compare(box, digest, forget):
    """The median ratios to ffmpeg with our encoder's settings, and with its own slower ones.

    `forget` gives the files to delete from the cache of announcements before each round.
    """
    wav, rounds = box.folder / "edition.wav", []
    encode = ("ffmpeg", "-v", "error", "-y", "-threads", 1, "-i", wav, "-b:a", f"{MP3.kilobits}k")
    for _ in range(ROUNDS):
        for path in forget():
            path.unlink()
        ours = edition_seconds(box, digest)
        ffmpeg("-i", next(staging(box.home).glob("*.mp3")), wav)
        alike, default = (cost(*encode, *more, wav.with_suffix(".mp3")).cpu for more in (OUR_QUALITY, ()))
        rounds.append((ours / alike, ours / default, ours, alike))
    ratio, to_default, ours, theirs = map(median, zip(*rounds, strict=True))
    return ratio, f"{ratio:.2f} ({ours:.1f} s / {theirs:.1f} s); {to_default:.2f} at ffmpeg's default quality"


def rows(recordings=()):
    if not (recordings := recordings or sorted((SHARED / "bulletins").glob("*.mp3"))[::2]):
        yield Row("rendering", "needs ../shared/bulletins")
        return
    with tempfile.TemporaryDirectory() as folder:
        box = analysed(Path(folder), recordings)
        cache = box.home.private / "announcements"
        chimes = box.config.digest
        spoken = chimes.model_copy(update={"announce": True})
        weights = (voice := voice_for(spoken)) and voice.find()

        def everything():
            return list(cache.glob("*"))

        def the_date():
            captions = next(staging(box.home).glob("*.vtt")).read_text()
            return [Synthesizer(weights, cache)._path(re.search("<v Announcer>(.*)", captions)[1])]

        cases = [("with chimes only", chimes, list)]
        if weights:
            cases += [("with the voice, on its first day", spoken, everything)]
            cases += [("with the voice, when only the date is new", spoken, the_date)]
        for label, digest, forget in cases:
            ratio, text = compare(box, digest, forget)
            yield Row(f"15 minutes {label}, CPU over ffmpeg's encoding", text, "≤ 2", ratio <= 2)


if __name__ == "__main__":
    for line in table(rows([Path(name) for name in sys.argv[1:]])):
        print(line, flush=True)
