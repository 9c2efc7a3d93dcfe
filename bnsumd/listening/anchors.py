"""Who presents the show: the voices that best explain why everyone else gets to speak.

An anchor hands over to a reporter and takes the floor back; a reporter plays short sound bites. With the
wrong anchors, long turns appear that nobody introduced.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from statistics import median

import numpy as np

from bnsumd.listening.features import Floats
from bnsumd.listening.memory import KnownVoice, Memory, recognise
from bnsumd.listening.prints import unit
from bnsumd.listening.speakers import Speech

SHORTEST_LEAD = 7.0  # seconds, as are the next four
SHORTEST_REPORT = 14.0
LONGEST_BITE = 22.0
LONGEST_QUESTION = 25.0
LONGEST_REPORT = 150.0
CO_ANCHOR = 4.5  # the evidence, in leads and explained turns, that a second anchor needs
KNOWN = 3.5  # what it counts to have presented this source before
UNLIKE, ALIKE = 0.5, 0.8  # cosines between which a voice grows likelier to be an anchor's, changed


@dataclass(frozen=True, slots=True)
class Stretch:
    """Consecutive speech by anchors, or by others."""

    speeches: Sequence[Speech]
    by_anchor: bool

    @property
    def seconds(self) -> float:
        return sum(speech.span.seconds for speech in self.speeches)


def stretches(speeches: Sequence[Speech], anchors: frozenset[int]) -> list[Stretch]:
    return [Stretch(list(run), own) for own, run in groupby(speeches, lambda one: one.voice in anchors)]


def is_question(parts: Sequence[Stretch], index: int) -> bool:
    """Whether the anchor's stretch only keeps one guest talking."""
    if not 0 < index < len(parts) - 1:
        return False
    before, after, seconds = parts[index - 1].speeches[-1], parts[index + 1].speeches[0], parts[index].seconds
    if before.voice == after.voice:
        return seconds < LONGEST_QUESTION
    return seconds < SHORTEST_LEAD or (seconds < 13 and float(unit(before.print) @ unit(after.print)) > 0.7)


def leads(parts: Sequence[Stretch]) -> Iterator[Stretch]:
    """The anchors' stretches that hand straight over to a report."""
    for index, (part, report) in enumerate(zip(parts, parts[1:], strict=False)):
        hands_over = part.by_anchor and not part.speeches[-1].before_music and part.seconds >= SHORTEST_LEAD
        if hands_over and report.seconds >= SHORTEST_REPORT and not is_question(parts, index):
            yield part


def voiceprints(speeches: Sequence[Speech]) -> dict[int, Floats]:
    prints = defaultdict(list)
    for speech in speeches:
        prints[speech.voice].append(speech.print)
    return {voice: unit(np.sum(own, 0)) for voice, own in prints.items()}


def find_anchors(speeches: Sequence[Speech], memory: Memory, count: int | None) -> frozenset[int]:
    """`count` anchors, or as many as the evidence bears out. The user's verdicts come first."""
    prints = voiceprints(speeches)
    known = {voice: recognise(memory, tuple(print.tolist())) for voice, print in prints.items()}
    verdicts = {voice: one.verdict for voice, one in known.items() if one and one.verdict is not None}
    anchors = frozenset(voice for voice, verdict in verdicts.items() if verdict)
    candidates = sorted(prints.keys() - verdicts.keys())
    while candidates:
        so_far = _fit(speeches, anchors)
        gains = {
            voice: _fit(speeches, anchors | {voice}) - so_far + _trust(known[voice]) for voice in candidates
        }
        if anchors:
            likeness = {voice: max(float(prints[voice] @ prints[one]) for one in anchors) for voice in gains}
            for voice in gains:
                gains[voice] += 5 * float(np.interp(likeness[voice], (UNLIKE, ALIKE), (0, 1))) - CO_ANCHOR
                gains[voice] += 100 * _reads_in_turn(speeches, anchors, voice)
        best = max(gains, key=gains.__getitem__)
        if anchors and (len(anchors) >= count if count else gains[best] <= 0):
            break
        anchors |= {best}
        candidates.remove(best)
    return anchors


def _trust(known: KnownVoice | None) -> float:
    return KNOWN if known else 0.0


def _fit(speeches: Sequence[Speech], anchors: frozenset[int]) -> float:
    parts = stretches(speeches, anchors)
    fit = float(sum(1 for _ in leads(parts)))
    for index, part in enumerate(parts):
        if part.by_anchor:
            fit += min(part.seconds, 60) / 600  # between equals, the one who says more
        else:
            handed = index > 0 and not part.speeches[0].after_music
            fit -= _unexplained(part, handed and (index > 1 or parts[0].seconds >= SHORTEST_LEAD))
    return fit


def _unexplained(report: Stretch, introduced: bool) -> float:
    first = report.speeches[0].voice
    heard = {first} if introduced else set()
    last_word = max(index for index, speech in enumerate(report.speeches) if speech.voice == first)
    totals: dict[int, float] = defaultdict(float)
    cost = 0.0
    for index, speech in enumerate(report.speeches):
        seconds = speech.span.seconds
        totals[speech.voice] += seconds
        is_bite = 0 < index < last_word and seconds < LONGEST_BITE
        if speech.voice not in heard and not is_bite and seconds >= SHORTEST_LEAD:
            cost += 1
            heard.add(speech.voice)
    return cost + max(0, max(totals.values()) - LONGEST_REPORT) / 25


def _reads_in_turn(speeches: Sequence[Speech], anchors: frozenset[int], voice: int) -> bool:
    """Two readers who alternate hold the floor about equally long, as no interviewer and guest do."""
    own = [speech.span for speech in speeches if speech.voice == voice]
    whole = speeches[-1].span.end - speeches[0].span.start
    if len(own) < 3 or own[-1].end - own[0].start < 0.6 * whole:
        return False
    theirs = [speech.span.seconds for speech in speeches if speech.voice in anchors]
    lengths = [span.seconds for span in own]
    regular = sum(8 <= seconds <= 75 for seconds in lengths + theirs) >= 0.8 * len(lengths + theirs)
    return regular and len(own) >= 0.6 * len(theirs) and 0.6 < median(lengths) / median(theirs) < 1.7
