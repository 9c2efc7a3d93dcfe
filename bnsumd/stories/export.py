"""An analysis as label files for other tools."""

from collections.abc import Iterable, Sequence

from bnsumd.analysis import Analysis, Turn
from bnsumd.span import RATE, Span

KEEP, DROP = "keep", "drop"


def speaker_name(turn: Turn) -> str:
    return f"{'anchor' if turn.anchor else 'voice'}-{turn.voice}"


def rttm(analysis: Analysis, name: str) -> str:
    """The turns, for the recording called `name`."""
    name = "_".join(name.split()) or "recording"
    return "".join(
        f"SPEAKER {name} 1 {turn.span.start / RATE:.3f} {turn.span.seconds:.3f} "
        f"<NA> <NA> {speaker_name(turn)} <NA> <NA>\n"
        for turn in analysis.turns
    )


def audacity(analysis: Analysis, clips: Sequence[Span] = ()) -> str:
    """The turns and the summary's clips, which `evaluate` and `train` read back once corrected."""
    turns = [(turn.span, speaker_name(turn)) for turn in analysis.turns]
    return audacity_labels(turns + [(clip, KEEP) for clip in clips])


def audacity_labels(labels: Iterable[tuple[Span, str]]) -> str:
    return "".join(
        f"{span.start / RATE:.6f}\t{span.end / RATE:.6f}\t{' '.join(text.split())}\n"
        for span, text in sorted(labels)
    )
