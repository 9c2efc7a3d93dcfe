"""The jobs of `summarize`: where each result goes, and running several at a time."""

import itertools
import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, MutableSequence, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bnsumd.errors import BnsumdError, UsageError
from bnsumd.process.heap import keep_freed_memory
from bnsumd.span import samples
from bnsumd.summary import plot
from bnsumd.summary.api import Summary, encoding_for, summarize
from bnsumd.text import clock, count, line

ENDINGS = {
    "audio": ".mp3",
    "json": ".json",
    "plot": ".png",
    "rttm": ".rttm",
    "labels": ".txt",
    "explanation": ".why.txt",
}
STANDARD_OUTPUT = Path("-")
LISTENING = 0.85  # its share of a job's time
Report = tuple[bool, str]  # whether it worked, and the line to print

_shares: MutableSequence[float] = []  # how far each job is; worker processes share it with the parent


@dataclass(frozen=True, slots=True)
class Job:
    recording: Path
    outputs: Mapping[str, Path]  # by kind, as in ENDINGS


def destinations(recordings: Sequence[Path], named: Mapping[str, str | None]) -> list[Job]:
    """`named` has, for each kind of output, the file or folder that the user gave."""
    recordings = list(dict.fromkeys(recordings))
    given = {kind: place for kind, place in named.items() if place}
    given.setdefault("audio", ".")
    folders = {kind for kind, place in given.items() if _is_folder(place, len(recordings) > 1)}
    if "audio" in folders and "json" not in given:
        given["json"] = given["audio"]
        folders.add("json")
    jobs = [
        Job(
            recording,
            {
                kind: Path(place, f"{stem}.summary{ENDINGS[kind]}") if kind in folders else Path(place)
                for kind, place in given.items()
            },
        )
        for recording, stem in zip(recordings, _stems(recordings), strict=True)
    ]
    encoding_for(jobs[0].outputs["audio"])
    if "plot" in given:
        plot.check(jobs[0].outputs["plot"])
    _refuse_clashes(jobs)
    return jobs


def _is_folder(place: str, several: bool) -> bool:
    path = Path(place)
    if path.is_dir() or place.endswith(os.sep):
        return True
    if several and (path.exists() or path.suffix[1:2].isalpha() or path == STANDARD_OUTPUT):
        raise UsageError(f"several recordings need a folder for their results, not {place}")
    return several


def _stems(recordings: Sequence[Path]) -> Iterator[str]:
    """Recordings of one name from different folders get a number."""
    taken = set()
    for recording in recordings:
        names = (recording.stem + (f"-{number}" if number > 1 else "") for number in itertools.count(1))
        stem = next(name for name in names if name.casefold() not in taken)
        taken.add(stem.casefold())
        yield stem


def _refuse_clashes(jobs: Sequence[Job]) -> None:
    recordings = {_identity(job.recording) for job in jobs}
    written = set()
    for job in jobs:
        for kind, path in job.outputs.items():
            if path == STANDARD_OUTPUT and kind not in ("json", "explanation"):
                raise UsageError(
                    f"only the JSON or the explanation can be printed: name a file for the {kind}"
                )
            if _identity(path) in recordings:
                raise UsageError(
                    f"{path} is one of the recordings and would be overwritten: choose another name"
                )
            if _identity(path) in written:
                raise UsageError(f"{path} is named for two results: give each its own file")
            written.add(_identity(path))
            nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
            if path != STANDARD_OUTPUT and not os.access(nearest, os.W_OK):
                raise UsageError(f"{nearest} cannot be written to: name another place for the {kind}")


def _identity(path: Path) -> object:
    """The same for two names of one file, hard links included."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def run_all(jobs: Sequence[Job], options: Mapping[str, Any], most: int | None) -> bool:
    """Whether every job worked. One that fails does not stop the others."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Each copy of Whisper takes hundreds of megabytes.
    workers = min(len(jobs), most or (1 if options["transcribe"] else cores))
    worked = True
    with _progress_bar(jobs) as refresh:
        for success, report in (_in_parallel if workers > 1 else _in_turn)(jobs, options, workers, refresh):
            worked &= success
            printing = jobs[0].outputs.get("json") == STANDARD_OUTPUT
            print(line(report, 2000), file=sys.stdout if success and not printing else sys.stderr, flush=True)
    return worked


def _in_turn(
    jobs: Sequence[Job], options: Mapping[str, Any], _: int, refresh: Callable[[], None]
) -> Iterator[Report]:
    global _shares
    _shares = [0.0] * len(jobs)
    for index, job in enumerate(jobs):
        yield _run(index, job, options, refresh)


def _in_parallel(
    jobs: Sequence[Job], options: Mapping[str, Any], workers: int, refresh: Callable[[], None]
) -> Iterator[Report]:
    import multiprocessing
    from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait

    global _shares
    context = multiprocessing.get_context("spawn")  # the progress bar has a thread, which rules out fork
    _shares = context.RawArray("d", len(jobs))
    pool = ProcessPoolExecutor(workers, context, _start_worker, (_shares,))
    try:
        waiting = {pool.submit(_run, index, job, options): job for index, job in enumerate(jobs)}
        while waiting:
            for future in wait(waiting, 0.1, FIRST_COMPLETED).done:
                name = waiting.pop(future).recording.name
                if isinstance(future.exception(), BrokenExecutor):
                    yield False, f"bnsumd: {name} was not finished, as a worker died: try again with --jobs 1"
                else:
                    yield future.result()
            refresh()
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(shares: MutableSequence[float]) -> None:
    global _shares
    _shares = shares
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback


def _run(
    index: int, job: Job, options: Mapping[str, Any], refresh: Callable[[], None] = lambda: None
) -> Report:
    def progress(share: float) -> None:
        _shares[index] = LISTENING * share
        refresh()

    keep_freed_memory()
    try:
        summary = summarize(job.recording, progress=progress, **options)
        if "plot" not in job.outputs:  # only it needs the segments, which grow with the recording
            summary = replace(summary, diarization=replace(summary.diarization, segments=()))
        for kind, path in job.outputs.items():
            if path == STANDARD_OUTPUT:
                print(summary.as_json() if kind == "json" else summary.explanation(), end="")
            elif kind != "audio" or summary.clips:
                getattr(summary, f"save_{kind}")(path)
        return True, _report(summary, job)
    except (BnsumdError, OSError) as error:
        if len(_shares) == 1:
            raise  # with its own exit code
        named = "" if job.recording.name in str(error) else f"{job.recording}: "
        return False, f"bnsumd: {named}{error}"
    finally:
        _shares[index] = 1.0
        refresh()


def _report(summary: Summary, job: Job) -> str:
    name, analysis = job.recording.name, summary.analysis
    if not summary.clips:
        if analysis.turns:
            why = (
                "it is too short for a story"
                if analysis.length < samples(10)
                else "it has speech, but no story"
            )
        else:
            why = "it has only music" if analysis.music else "it has no speech"
        return f"{name}: no summary written, as {why}"
    clips = count(len(summary.clips), "clip", "clips")
    report = f"{name}: {clips}, {clock(samples(summary.seconds))} of {clock(analysis.length)}"
    if not analysis.is_news:
        report += " (it does not sound like news, so only its opening)"
    elif len(summary.clips) == 1 and summary.seconds > summary.asked:
        report += " (longer than asked, to end on a whole sentence)"
    return f"{report} -> {job.outputs['audio']}"


@contextmanager
def _progress_bar(jobs: Sequence[Job]) -> Iterator[Callable[[], None]]:
    """Yields what brings the bar up to date. There is no bar unless a terminal is watching."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    # Lines for a terminal go above the bar; those for a pipe must go there untouched.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        label = line(jobs[0].recording.name, 40) if len(jobs) == 1 else f"{len(jobs)} recordings"
        task = bar.add_task(escape(label), total=len(jobs))
        yield lambda: bar.update(task, completed=sum(_shares))
