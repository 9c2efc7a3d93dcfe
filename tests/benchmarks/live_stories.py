"""The accuracy figures when assembled `radio` shows are broadcast one after another to the real daemon.

    python -m tests.benchmarks.live_stories SHOWS [--disc-jockey]

SHOWS comes from ../shared/bench/make_shows.py. Each show has another anchor, as after a change of shift.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from bnsumd.analysis import Stop
from bnsumd.clips.budget import share_time
from bnsumd.span import RATE, samples
from bnsumd.store import identity, stories
from tests.rigs.daemon import Installation, wait_for
from tests.rigs.radio import ffmpeg
from tests.rigs.require import SHARED
from tests.rigs.takes import audio_of, offset, takes
from tests.rigs.transmitter import Transmitter, reply

LINK_SECONDS = (12, 35, 70)
SONG_SECONDS = 60


def disc_jockey(shows):
    """Songs, with links of several lengths by a voice that is in none of the shows."""
    heard = {turn["speaker"] for show in shows for turn in truth_of(show)["turns"]}
    voice = audio_of(next(path for path in sorted(SHARED.glob("voices/*.opus")) if path.stem not in heard))
    songs = [audio_of(path)[: samples(SONG_SECONDS)] for path in sorted(SHARED.glob("music/*.*"))]
    links = np.split(voice, np.cumsum([samples(seconds) for seconds in LINK_SECONDS]))
    return np.concatenate(
        [0.07 * part / part.std() for pair in zip(links, songs, strict=False) for part in pair]
    )


def truth_of(show):
    return json.loads(show.with_suffix(".json").read_text())


def listen(folder, audio):
    """Gives the stories and the turns that the daemon found, on the broadcast's clock."""
    encode = ffmpeg("-f", "f32le", "-ar", RATE, "-i", "-", "-ar", 22050, "-b:a", "64k", "-f", "mp3", "-")
    answers = [reply(subprocess.check_output(encode, input=audio.tobytes()), status="ICY 200 OK")]
    with Transmitter() as server:
        server.routes["/"] = lambda _: [answers.pop()] if answers else []
        bnsumd = Installation(folder, [{"name": "Radio", "stream": server.url("/")}])
        with bnsumd.running():
            wait_for(lambda: len(server.requests) > 1 and not takes(bnsumd.home, "state != 'analysed'"), 3600)
    found, turns = [], []
    for take in takes(bnsumd.home):
        by = samples(offset(audio_of(bnsumd.home.root / take.path), audio))
        with bnsumd.home.open() as db:
            rows = db.execute("SELECT * FROM stories WHERE recording_id = ? ORDER BY start", (take.id,))
            found += [shifted(identity.from_row(row), by) for row in rows]
            turns += [
                (turn.span.start + by, turn.span.end + by, f"{take.id}-{turn.voice}", turn.anchor)
                for turn in stories.load_analysis(db, take.id).turns
            ]
    return found, turns


def shifted(story, by):
    stops = tuple(Stop(stop.at + by, stop.certainty) for stop in story.stops)
    return replace(story, start=story.start + by, stops=stops, end=story.end + by)


def result_for(truth, start, found, turns):
    """What `summarize --json` would say of the show that starts there."""
    length = samples(truth["duration"])
    own = [shifted(story, -start) for story in found if 0 <= story.start - start < length]
    clips = filter(None, share_time(own, round(truth["ratio"] * length)))
    return {
        "clips": [{"start": clip.start / RATE, "end": clip.end / RATE} for clip in clips],
        "turns": [
            {"start": (a - start) / RATE, "end": (b - start) / RATE, "speaker": speaker, "anchor": anchor}
            for a, b, speaker, anchor in turns
            if 0 <= a - start < length
        ],
        "leads": [round(story.start / RATE) for story in own],
    }


def main(folder, shows, with_disc_jockey):
    between = disc_jockey(shows) if with_disc_jockey else np.zeros(0, np.float32)
    parts = [part for show in shows for part in (audio_of(show), between)]
    found, turns = listen(folder / "daemon", np.concatenate(parts))
    in_shows = 0
    for name in ("truth", "results"):
        (folder / name).mkdir()
    for show, start in zip(shows, np.cumsum([0, *map(len, parts)])[::2].tolist(), strict=False):
        truth, name = truth_of(show), show.with_suffix(".json").name
        result = result_for(truth, start, found, turns)
        in_shows += len(result["leads"])
        print(
            show.name,
            "leads at",
            [round(story["start"]) for story in truth["stories"]],
            "found",
            result["leads"],
        )
        (folder / "truth" / name).write_text(json.dumps(truth))
        (folder / "results" / name).write_text(json.dumps(result))
    print(f"stories found between the shows: {len(found) - in_shows}", flush=True)
    subprocess.run(
        [sys.executable, SHARED / "bench/score.py", folder / "truth", folder / "results"], check=True
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sorted(Path(sys.argv[1]).glob("radio-*.mp3")), "--disc-jockey" in sys.argv)
