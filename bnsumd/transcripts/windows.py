"""Cuts the speech that is to be recognised into windows, and joins their words again."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from bnsumd.diarization.segment import Diarization
from bnsumd.language.tokens import tokens
from bnsumd.span import Span, merge, samples
from bnsumd.transcripts.punctuation import DRIFT, has_stop, touching
from bnsumd.transcripts.transcript import Word

LONGEST_PHRASE = samples(10)
LEAST_SPEECH = samples(0.7)  # the model invents words for less
APART = samples(2)  # no window goes on across a longer pause
MARGIN = samples(0.15)
LOOK_AHEAD = samples(1)


@dataclass(frozen=True, slots=True)
class WindowPhrase:
    span: Span
    clip: Span  # with some of the pause on either side
    ahead: int  # where to stop listening if a window ends with it: some way into the speaker's next phrase
    finality: float  # how good a place its end is for a window to end


@dataclass(frozen=True, slots=True)
class Window:
    """Whisper puts a full stop wherever its audio ends. So it hears on into the next window's first words."""

    phrases: Sequence[WindowPhrase]

    @property
    def span(self) -> Span:
        return Span(self.phrases[0].clip.start, self.phrases[-1].clip.end)

    @property
    def clip(self) -> Span:
        return Span(self.phrases[0].clip.start, self.phrases[-1].ahead)

    @property
    def speech(self) -> int:
        return sum(phrase.span.length for phrase in self.phrases)

    def halves(self) -> list["Window"]:
        """Itself, if it has no pause to be parted at."""

        def merit(count: int) -> float:
            shorter = min(Window(self.phrases[:count]).speech, Window(self.phrases[count:]).speech)
            return self.phrases[count - 1].finality + shorter / self.speech if shorter >= LEAST_SPEECH else -1

        count = max(range(1, len(self.phrases)), key=merit, default=0)
        if not count or merit(count) < 0:
            return [self]
        return [Window(self.phrases[:count]), Window(self.phrases[count:])]


def untried(diarization: Diarization, wanted: Sequence[Span], tried: Sequence[Span]) -> list[Window]:
    """Each run of phrases that are wanted and have not been tried, as one window however long."""
    wanted, runs, joins = merge(wanted), list[list[WindowPhrase]](), False
    for phrase in _phrases(diarization):
        span = phrase.span
        is_new = (
            _covered(span, wanted) >= min(span.length / 2, APART) and _covered(span, tried) < span.length / 2
        )
        if is_new and joins and span.start - runs[-1][-1].span.end <= APART:
            runs[-1].append(phrase)
        elif is_new:
            runs.append([phrase])
        joins = is_new
    return [window for window in map(Window, runs) if window.speech >= LEAST_SPEECH]


def cut(run: Window, longest: int) -> Iterator[Window]:
    """Into windows of about `longest` at most, which end at the likeliest ends of sentences."""
    phrases, first = run.phrases, 0
    while run.span.end - (start := phrases[first].clip.start) > longest:
        merits = {}
        for last in range(first, len(phrases) - 1):
            length, rest = phrases[last].clip.end - start, run.span.end - phrases[last].clip.end
            if length > longest:
                break
            merits[last] = phrases[last].finality + min(length / longest, 3 * rest / longest, 0.7)
        end = max(merits, key=merits.__getitem__) + 1
        yield Window(phrases[first:end])
        first = end
    yield Window(phrases[first:])


def own_words(window: Window, words: Sequence[Word]) -> int:
    """How many of the words heard in the window's clip are not those of the look ahead, by their times."""
    end = (window.phrases[-1].span.end + window.phrases[-1].clip.end) // 2
    if window.clip == window.span:
        return sum(word.span.start < window.span.end for word in words)
    # A word's time often takes in the pause before it, but seldom that after it.
    return sum(word.span.end < end + MARGIN or word.span.end - end < end - word.span.start for word in words)


def join(heard: Sequence[tuple[Window, Sequence[Word]]]) -> list[Word]:
    """The words of windows in order. Where two have heard the same word, that says where they meet."""
    joined: list[Word] = []
    ahead: Sequence[Word] = ()  # from the last word of the window before
    for window, words in heard:
        first, count = words[0], own_words(window, words)
        if same := [index for index, word in enumerate(ahead[:4]) if _is_same(word, first)]:
            joined[-1:] = ahead[: same[0]]
            # Only the earlier window knew whether a sentence starts here.
            first = replace(first, text=ahead[same[0]].text[:2] + first.text[2:])
        elif not joined or has_stop(joined[-1].text):
            first = replace(first, text=first.text[:2].upper() + first.text[2:])
        joined += [first, *words[1:count]]
        ahead = words[count - 1 :]
    return joined


def _is_same(one: Word, other: Word) -> bool:
    return abs(one.span.end - other.span.end) < DRIFT and tokens(one.text.lower()) == tokens(
        other.text.lower()
    )


def _covered(span: Span, spans: Sequence[Span]) -> int:
    return sum(map(span.overlap, touching(spans, span)))


def _phrases(diarization: Diarization) -> Iterator[WindowPhrase]:
    parts = []
    for segment in diarization.segments:
        if segment.voice is not None:
            span, count = segment.span, math.ceil(segment.span.length / LONGEST_PHRASE) or 1
            edges = (span.start + span.length * part // count for part in range(count + 1))
            voice = diarization.voices.get(segment.voice, segment.voice)
            parts += [(Span(*pair), voice) for pair in pairwise(edges)]
    before, last = 0, (Span(diarization.length, diarization.length), -1)
    for (span, voice), (following, next_voice) in pairwise([*parts, last]):
        pause = max(0, following.start - span.end)
        clip = Span(span.start - min(MARGIN, (span.start - before) // 2), span.end + min(MARGIN, pause // 2))
        # A change of voice with no pause is often a false one.
        goes_on = pause <= (APART if voice == next_voice else MARGIN)
        ahead = min(diarization.length, following.start + LOOK_AHEAD) if goes_on else clip.end
        yield WindowPhrase(span, clip, ahead, min(0.8, pause / samples(1)) + 0.3 * (voice != next_voice))
        before = span.end
