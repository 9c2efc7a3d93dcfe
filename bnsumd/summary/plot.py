"""The ΔBIC curve, the voices, the anchor and the chosen clips on one timeline."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bnsumd.analysis import Analysis
from bnsumd.diarization.segment import Diarization
from bnsumd.errors import UsageError
from bnsumd.extras import require_extra
from bnsumd.span import RATE, Span

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
MOST_VOICES = 12  # with a row each; the rest share one
ANCHOR, VOICE, MUSIC, LEAD, CLIP = "#e08e00", "#3d5283", "#9aa3b2", "#b5dcc4", "#14793f"

Row = tuple[str, list[Span], str]  # name, spans, colour


def check(path: Path) -> None:
    require_extra("plot", "a plot")
    if path.suffix.lower() not in FORMATS:
        raise UsageError(f"cannot tell which format {path.name} should have: end it in {', '.join(FORMATS)}")


def draw(diarization: Diarization, analysis: Analysis, clips: Sequence[Span], title: str, path: Path) -> None:
    check(path)
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, MultipleLocator

    rows = _rows(analysis)
    heights = [2.0, 0.3 * len(rows) + 0.2, 0.7]
    figure = Figure(figsize=(14, sum(heights) + 1), dpi=110, layout="constrained")
    curve, voices, summary = figure.subplots(3, 1, sharex=True, height_ratios=heights)
    curve.set_title(title, loc="left", parse_math=False)
    curve.plot(*diarization.curve(), color=VOICE, linewidth=0.8)
    curve.axhline(0, color=MUSIC, linewidth=0.6)
    curve.set_ylabel("ΔBIC")
    _bars(voices, rows)
    _bars(
        summary, [("leads", [story.lead for story in analysis.stories], LEAD), ("clips", list(clips), CLIP)]
    )
    seconds = max(analysis.length / RATE, 1)
    step = next(step for step in (1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200) if seconds / step <= 16)
    summary.set_xlim(0, seconds)
    summary.set_xlabel("minutes and seconds")
    summary.xaxis.set_major_locator(MultipleLocator(step))
    summary.xaxis.set_major_formatter(FuncFormatter(lambda at, _: f"{int(at // 60)}:{int(at % 60):02}"))
    for axes in (curve, voices, summary):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="x", color="#e4e6eb")
        axes.set_axisbelow(True)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # the file's name
        figure.savefig(path)


def _rows(analysis: Analysis) -> list[Row]:
    """Anchors first, then those who speak most."""
    turns: dict[tuple[bool, int], list[Span]] = {}
    for turn in analysis.turns:
        turns.setdefault((turn.anchor, turn.voice), []).append(turn.span)
    order = sorted(turns, key=lambda key: (not key[0], -sum(span.length for span in turns[key])))
    rows = [
        (f"S{voice + 1}" + " (anchor)" * anchor, turns[anchor, voice], ANCHOR if anchor else VOICE)
        for anchor, voice in order[:MOST_VOICES]
    ]
    if others := [span for key in order[MOST_VOICES:] for span in turns[key]]:
        rows.append(("others", others, VOICE))
    return [*rows, ("music", list(analysis.music), MUSIC)]


def _bars(axes: "Axes", rows: Iterable[Row]) -> None:
    names = []
    for place, (name, spans, colour) in enumerate(rows):
        bars = [(span.start / RATE, span.seconds) for span in spans]
        axes.broken_barh(bars, (place - 0.38, 0.76), facecolors=colour, edgecolors="white", linewidths=0.3)
        names.append(name)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
