"""The story finder on episodes, programmes and voices that are held out of its fit.

    python -m tests.benchmarks.stories WORK_DIR [held-out] [left-out] [bulletins] [paper]

It needs what training.fit_stories needs. Fits use one half of the voices, and scores the other half.

held-out   one fit, scored on the held-out episodes and on assembled shows
left-out   a fit without each bulletin or magazine in turn; Spanish and German go whole with theirs
bulletins  the real bulletins by ear, cross-validated
paper      the first paper's method, on what is scored by ear
"""

import json
import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np
import soundfile

from bnsumd.audio.decode import blocks
from bnsumd.clips.budget import share_time
from bnsumd.papers import anchor_tracking
from bnsumd.span import RATE, merge, samples
from bnsumd.stories.decoder import Role
from bnsumd.stories.finder import find_stories
from bnsumd.stories.hints import Hints
from bnsumd.stories.stretches import anchor_speech
from training import corpus
from training.fit_stories import Course
from training.workshop import SHARED, Workshop, is_held_out

sys.path.append(str(SHARED / "bench"))
import score

FIGURES = (
    "found",
    "true",
    "told",
    "stories",
    "collapsed",
    "anchor_far",
    "anchor_mdr",
    "filler",
    "sentences",
    "heard",
)
BULLETIN_FOLDS = 4
MEMBERS = 2  # of each averaged network, where there are many fits to make


def analyses(episode, weights, reader, ways):
    """By ear; with the words that Whisper would be given; or with all that a publisher gives."""
    found = by_ear = find_stories(episode.diarization, weights=weights)
    whole, hints, heard = episode.transcript, Hints(reader=reader), []
    if "ear" in ways:
        yield "ear", counts(episode, by_ear)
    if whole and "Whisper" in ways:
        for _ in range(2):
            heard = merge([*heard, *anchor_speech(found)])
            some = replace(whole, words=tuple(word for span in heard for word in whole.within(span)))
            found = find_stories(episode.diarization, some, hints, weights=weights)
        yield (
            "Whisper",
            counts(episode, found) | {"heard": (sum(span.length for span in heard), found.length)},
        )
    if whole and "transcript" in ways:
        yield "transcript", counts(episode, find_stories(episode.diarization, whole, hints, weights=weights))
    if whole and "lean" in ways:
        yield "lean", counts(episode, find_stories(episode.diarization, whole, weights=weights))


def counts(episode, analysis, choose=share_time):
    clips = filter(None, choose(analysis.stories, round(episode.truth["ratio"] * analysis.length)))
    turns = [
        {
            "start": one.span.start / RATE,
            "end": one.span.end / RATE,
            "speaker": one.voice,
            "anchor": one.anchor,
        }
        for one in analysis.turns
    ]
    starts = [story.start / RATE for story in analysis.stories]
    counted = score.count(
        episode.truth, score.bridged(turns), [(c.start / RATE, c.end / RATE) for c in clips], starts
    )
    found, stories = counted.get("found", (0, 0))
    return counted | {"collapsed": (2 * found < stories, 1)}


def by_the_paper(workshop):
    tested = [one for one in corpus.in_other_voices(workshop) if is_held_out(one.name) and one.is_audible]
    rows = []
    for one in tested + corpus.episodes(workshop, SHARED / "bulletins"):
        analysis = anchor_tracking.find_stories(anchor_tracking.diarize(blocks(one.audio), 1), 1)
        rows.append(
            ((one.programme, "the paper's method"), counts(one, analysis, anchor_tracking.paper_clips))
        )
    show(rows)


def show(rows, means=()):
    """`rows` are ((set, way), counts). Each of `means` is a name and its sets, which then count alike."""
    totals = defaultdict(lambda: np.zeros((len(FIGURES), 2)))
    for key, counted in rows:
        totals[key] += [counted.get(figure, (0, 0)) for figure in FIGURES]
    with np.errstate(invalid="ignore"):
        table = {key: (total[0, 1], 100 * total[:, 0] / total[:, 1]) for key, total in sorted(totals.items())}
    for name, sets in means:
        for way in sorted({way for _, way in totals}):
            if keys := [(one, way) for one in sets if (one, way) in totals]:
                mean, pooled = np.mean([table[key][1] for key in keys], 0), sum(totals[key] for key in keys)
                mean[FIGURES.index("collapsed")] = 100 * np.divide(*pooled[FIGURES.index("collapsed")])
                table[name, way] = pooled[0, 1], mean
    print(f"{'%':40}{'number':>7}" + "".join(f"{figure:>11}" for figure in FIGURES))
    for key, (number, cells) in table.items():
        print(f"{', '.join(key):40}{number:7.0f}" + "".join(f"{cell:11.1f}" for cell in cells), flush=True)


def unheard_voices(workshop):
    """The diarizer's network has heard every voice in ../shared/voices, but none of the real newsreaders."""
    folder, index = workshop.folder / "newsreaders", {}
    folder.mkdir(exist_ok=True)
    for one in corpus.episodes(workshop, SHARED / "bulletins"):
        if one.name.startswith("air"):
            audio = np.concatenate(list(blocks(one.audio)))
            said = [line for line in one.lines if line.by_host and line.role <= Role.CONTINUATION]
            # An anchor must have seven minutes to offer, so each reads the bulletin several times.
            shifts = len(audio) * np.arange(samples(600) // len(audio) + 2)
            index[one.name] = [
                {"start": int(shift + samples(line.start)), "end": int(shift + samples(line.end))}
                for shift in shifts
                for line in said
            ]
            if not (path := folder / f"{one.name}.opus").exists():
                soundfile.write(path, np.tile(audio, len(shifts)), RATE, "FLOAT", format="WAV")
    (folder / "index.json").write_text(json.dumps(index))
    return folder


def held_out(workshop, course):
    weights = course.fit()
    weights.save(workshop.folder / "held-out.npz")  # for benchmarks of whole editions
    tested = [one for one in corpus.in_other_voices(workshop) if is_held_out(one.name)]
    tested += corpus.episodes(workshop, workshop.assembled("--half test --seed 17 --each 8"))
    rows = [
        ((one.programme, way), counted)
        for one in tested
        for way, counted in analyses(one, weights, course.reader, ("ear", "Whisper", "transcript", "lean"))
    ]
    unheard = corpus.episodes(workshop, workshop.assembled("--seed 22 --each 8", unheard_voices(workshop)))
    rows += [
        (("newsreaders", way), counted)
        for one in unheard
        for way, counted in analyses(one, weights, None, ["ear"])
    ]
    show(rows, [("talk formats", corpus.TALK), ("bulletins and magazines", corpus.MAGAZINES)])


def left_out(workshop, course):
    rows = []
    for programme in corpus.MAGAZINES:
        language = corpus.LANGUAGES.get(programme, "none")
        weights = course.fit(
            lambda show, a=programme, b=language: show.programme != a and show.language != b, members=MEMBERS
        )
        for one in corpus.in_other_voices(workshop):
            if one.programme == programme:
                ((_, counted),) = analyses(one, weights, course.reader, ["Whisper"])
                rows += [((programme, "all episodes"), counted)]
                rows += [((programme, "held-out episodes"), counted)] * is_held_out(one.name)
    show(rows, [("mean", corpus.MAGAZINES)])


def bulletins(workshop):
    recordings, rows = corpus.for_fitting(workshop), []
    real = [one for one in recordings if one.programme == "bulletins"]
    for fold in range(BULLETIN_FOLDS):
        tested = real[fold::BULLETIN_FOLDS]
        weights = Course([one for one in recordings if one not in tested], workshop, words=False).fit(
            members=MEMBERS
        )
        rows += [
            (("bulletins", way), counted)
            for one in tested
            for way, counted in analyses(one, weights, None, ["ear"])
        ]
    show(rows)


if __name__ == "__main__":
    shop, parts = Workshop(sys.argv[1]), sys.argv[2:] or ["held-out"]
    if "paper" in parts:
        by_the_paper(shop)
    if "bulletins" in parts:
        bulletins(shop)
    if {"held-out", "left-out"} & set(parts):
        lessons = Course(corpus.for_fitting(shop), shop)
        for name, part in (("held-out", held_out), ("left-out", left_out)):
            if name in parts:
                part(shop, lessons)
