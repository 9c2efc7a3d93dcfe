"""A transcript that came with the recording, if it really is of this audio."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from charset_normalizer import from_bytes

from bnsumd.span import Span, samples
from bnsumd.text.captions import parse, spread
from bnsumd.text.pauses import Pauses
from bnsumd.text.punctuation import FULL_STOP, mark_sentences
from bnsumd.text.transcript import Transcript, Word, spell
from bnsumd.text.vocabulary import language_of

log = logging.getLogger(__name__)

MOST_BYTES = 20_000_000  # ten hours timed word by word are about half of this
PAUSE, NEAR = samples(0.15), samples(0.3)
IN_STEP = 0.85  # how often a sentence of a true transcript starts at a pause
GAIN, LEAST_CHANCE = 3.0, 0.05  # where pauses are few: this many times as often as by chance
AROUND, STEP = samples(10), samples(0.25)
CONVINCING, ADRIFT = 3.0, 5.0  # log-odds: for the whole, and against any one stretch
LEAST_COVER = 0.6  # of the speech


def read_published(path: Path, pauses: Pauses, length: int, language: str | None) -> Transcript | None:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
    except OSError as error:
        log.warning("%s is not used: %s", path.name, error.strerror)
        return None
    words = spread(parse(str(from_bytes(data).best()))) if len(data) <= MOST_BYTES else []
    if words and matches(words, pauses, length):
        return Transcript(tuple(mark_sentences(words, pauses)), language or language_of(spell(words[:2000])))
    if words:
        log.warning("%s is not used: its times do not match the audio", path.name)
    else:
        log.warning(
            "%s is not used: it is no SRT, WebVTT or JSON transcript of at most %d MB",
            path.name,
            MOST_BYTES / 1e6,
        )
    return None


def matches(words: Sequence[Word], pauses: Pauses, length: int) -> bool:
    """Whether sentences start at pauses more often than by chance, from beginning to end.

    An advert inserted in this download shifts all that follows it, so one stretch adrift spoils the whole.
    """
    whole = Span(words[0].span.start, words[-1].span.end)
    if whole.end > length + samples(2) or pauses.speech(whole) < LEAST_COVER * pauses.speech(Span(0, length)):
        return False
    total = run = worst = best = 0.0
    for edges in _breaks(words):
        # Hurried speech and speech over music have few pauses, and a miss there says little.
        around = range(edges[0] - AROUND, edges[-1] + AROUND, STEP)
        chance = min(0.8, max(LEAST_CHANCE, sum(_at_pause(at, pauses) for at in around) / len(around)))
        in_step = min(IN_STEP, GAIN * chance)
        hit, miss = math.log(in_step / chance), math.log((1 - in_step) / (1 - chance))
        weight = len(edges) ** -0.5  # the two edges of one pause are not independent
        evidence = weight * sum(hit if _at_pause(at, pauses) else miss for at in edges)
        total, best = total + evidence, best + weight * hit * len(edges)
        run = min(0, run + evidence)
        worst = min(worst, run)
    return total >= min(CONVINCING, 0.5 * best) and worst > -ADRIFT


def _breaks(words: Sequence[Word]) -> Iterator[list[int]]:
    """For each break between sentences, the times at which speech is said to stop and start."""
    yield [words[0].span.start]
    for before, after in pairwise(words):
        gap, stopped = after.span.start - before.span.end, FULL_STOP.search(before.text)
        if stopped and gap > PAUSE:
            yield [before.span.end, after.span.start]
        elif stopped or gap > 2 * NEAR:
            yield [after.span.start]
    yield [words[-1].span.end]


def _at_pause(at: int, pauses: Pauses) -> bool:
    """Whether speech stops or starts about there. The middle of a song would prove nothing."""
    return any(
        pause.length >= PAUSE and min(abs(at - pause.start), abs(at - pause.end)) <= 2 * NEAR
        for pause in pauses.touching(Span(at - NEAR, at + NEAR))
    )
