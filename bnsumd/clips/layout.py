"""How the clips of one recording follow each other, in a summary and in an edition alike."""

from collections.abc import Sequence

from bnsumd.span import Span, samples

GAP = samples(0.6)  # the silence after each clip
PAUSE = samples(2)  # the most that two clips share if both only claim the pause between them


def lay_out(clips: Sequence[Span | None], reach: int = -PAUSE) -> dict[int, Span]:
    """The clips by index, with nothing heard twice. One that starts within `reach` of the last joins it."""
    laid: dict[int, Span] = {}
    for index, clip in enumerate(clips):
        if clip is None:
            continue
        first, last = next(reversed(laid.items()), (None, Span(0, 0)))
        if first is not None and (clip.start - last.end <= reach or clip.end <= last.end):
            laid[first] = Span(last.start, max(last.end, clip.end))
        else:
            laid[index] = Span(max(clip.start, last.end), clip.end)
    return laid
