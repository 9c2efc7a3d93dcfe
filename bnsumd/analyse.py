"""A whole recording through the listener and the story finder."""

from collections.abc import Iterable

from bnsumd.analysis import Analysis
from bnsumd.listening.features import Floats
from bnsumd.listening.listener import Listener
from bnsumd.listening.memory import Memory
from bnsumd.listening.paper import listen_as_paper
from bnsumd.listening.segment import Hearing
from bnsumd.listening.stories import find_stories


def analyse(
    blocks: Iterable[Floats],
    *,
    method: str = "anchor",
    anchors: int | None = None,
    memory: Memory = (),
    live: bool = False,
) -> tuple[Hearing, Analysis]:
    """Every method but the paper's starts from the same hearing."""
    if method == "paper":
        return listen_as_paper(blocks, anchors or 1)
    listener, segments, length = Listener(), [], 0
    for block in blocks:
        segments += listener.push(block)
        length += len(block)
    segments += listener.finish()
    hearing = Hearing(segments, listener.voices(), length)
    return hearing, find_stories(hearing, memory=memory, anchors=anchors, live=live)
