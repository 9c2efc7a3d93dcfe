"""Which words end a sentence, and where exactly each starts and stops, by the diarizer's pauses."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bnsumd.diarization.features import HOP
from bnsumd.diarization.resegmentation import without_song
from bnsumd.diarization.segment import Diarization
from bnsumd.language.tokens import is_unspaced, tokens
from bnsumd.language.vocabulary import CAPITALISE_NOUNS, FUNCTION_WORD, language_of, zipf
from bnsumd.span import Span, merge, samples
from bnsumd.transcripts.phrasing import LONGEST, Gap, sentence_ends
from bnsumd.transcripts.transcript import Word, spell

DRIFT = samples(0.45)  # how far the recogniser's time for a word may be from the truth
FULL_STOP = re.compile(
    "[.!?\u2026\u037e\u0589\u061f\u06d4\u0964\u0965\u0f0d\u104b\u1362\u1367\u17d4\u3002\uff01\uff0e\uff1f\uff61]"
    "[\"'\u201c\u201d\u2018\u2019\u00ab\u00bb)\u300d\u300f\uff09]*$"
)
TITLE = re.compile(
    r"\W*(Mrs?|Ms|Dra?|Sra|Prof|Gen|Gov|Sen|Rep|Rev|Col|Capt|Lt|Sgt|Mt|Mme|Nr|vs|bzw|ca)\.", re.IGNORECASE
)
# Such as St., W., U.S. and 7p.m. With a vowel, a short one is more often a word.
ABBREVIATION = re.compile(
    r"\W*([B-DF-HJ-NP-TV-Z]?[b-df-hj-np-tv-xz]{1,3}|[A-Z\xc0-\xde\u0410-\u042f]|\d*([^\W\d]{1,2}\.)+[^\W\d]{1,2}|Inc)\."
)
ORDINAL = re.compile(r"\W*\d{1,3}\.")
CLEAR_PAUSE = samples(0.5)
LONG_PAUSE = samples(0.7)
TONE, TONE_AROUND = samples(0.2), samples(3)
SELDOM = samples(25)  # of speech for each full stop; with more, the text does not mark its sentences
HOLE = samples(2.5)  # no sentence goes on across this long without words
SHORTEST_WORD = samples(0.02)
NEAR = samples(0.3)  # how far a guessed time is moved to reach the edge of a phrase


class Pauses:
    def __init__(self, diarization: Diarization) -> None:
        self.length, self._contours = diarization.length, diarization.contours
        talk, _ = without_song(diarization.segments)
        spoken = [
            (one.span, diarization.voices.get(one.voice, one.voice)) for one in talk if one.voice is not None
        ]
        self.handovers = [Span(a.end, b.start) for (a, one), (b, other) in pairwise(spoken) if one != other]
        self._phrases = [span for span, _ in spoken]
        self._speech = merge(self._phrases)
        edges = [Span(0, 0), *self._speech, Span(self.length, self.length)]
        self.all = [
            Span(before.end, after.start) for before, after in pairwise(edges) if after.start > before.end
        ]

    def phrases(self, span: Span) -> list[Span]:
        """The parts of `span` that are speech."""
        return [
            Span(max(phrase.start, span.start), min(phrase.end, span.end))
            for phrase in touching(self._speech, span)
            if phrase.overlap(span)
        ]

    def speech(self, span: Span) -> int:
        """How many samples of `span` are speech."""
        return sum(span.overlap(phrase) for phrase in touching(self._speech, span))

    def tone(self, gap: Span) -> tuple[float, float]:
        """The pitch at which speech stops and starts again, in octaves above that around. 0 with no pause."""
        if not gap.length:
            return 0, 0
        around = Span(max(0, gap.start - TONE_AROUND), gap.start), Span(gap.end, gap.end + TONE_AROUND)
        before, after = (np.log2(pitch[pitch > 0]) for pitch, _ in map(self._contours, around))
        if not (len(before) and len(after)):
            return 0, 0
        usual, frames = np.median(np.concatenate([before, after])), TONE // HOP
        return float(np.median(before[-frames:]) - usual), float(np.median(after[: 3 * frames]) - usual)

    def has_handover(self, word: Word, following: Word) -> bool:
        """Whether the voice changes between them."""
        return bool(touching(self.handovers, Span(word.span.end, following.span.start)))

    def joint(self, guess: int) -> Span:
        """Where two words meet near a guessed time: at a phrase's edge, or else where it is quietest."""
        phrase = next(iter(touching(self._phrases, Span(guess, guess))), None)
        if not phrase:
            return Span(guess, guess)
        edge = min(phrase.start, phrase.end, key=lambda edge: abs(edge - guess))
        if abs(edge - guess) <= NEAR:
            return next(iter(touching(self.all, Span(edge, edge))), Span(edge, edge))
        around = Span(guess - NEAR // 2, guess + NEAR // 2)
        at = (around.start // HOP + int(self._contours(around)[1].argmin())) * HOP
        return Span(at, at)

    def nearest(self, claimed: Span, drift: int, after: int) -> Span | None:
        """The likeliest pause for a gap that is timed to within `drift`: a long one may lie further off."""

        def fit(pause: Span) -> float:
            distance = max(0, pause.start - claimed.end, claimed.start - pause.end)
            return min(pause.seconds, 0.8) - 0.9 * distance / drift

        near = touching(self.all, Span(claimed.start - drift, claimed.end + drift))
        best = max((one for one in near if one.start > after), key=fit, default=None)
        return best if best and fit(best) > -0.225 else None


def touching(spans: Sequence[Span], span: Span) -> Sequence[Span]:
    first = bisect_left(spans, span.start, key=lambda one: one.end)
    return spans[first : bisect_right(spans, span.end, key=lambda one: one.start)]


def mark_sentences(
    words: Sequence[Word],
    pauses: Pauses,
    drifts: Mapping[int, int] | None = None,
    cue_ends: Collection[int] = (),
) -> list[Word]:
    """The words with `last` set on each that ends a sentence, and each sentence reaching from pause to pause.

    A pause is expected after each full stop, and before the words that `drifts` has the indices of.
    It says how far their times may be off; `len(words)` stands for the end. `cue_ends` are such indices too.
    """
    if not words:
        return []
    words = [_spoken_part(word, pauses) for word in words]
    stops = [index for index, word in enumerate(words, 1) if has_stop(word.text)]
    holes = [at for at in range(1, len(words)) if words[at].span.start - words[at - 1].span.end > HOLE]
    words = _snapped(
        words, pauses, dict.fromkeys([0, *stops, *holes, len(words)], DRIFT) | dict(drifts or {})
    )
    spelling = _Spelling(words)
    ends = {at for at in range(1, len(words)) if spelling.ends(words[at - 1], words[at], pauses)}
    # Recognisers also leave out the stops for a while, in text that otherwise has them.
    longest = LONGEST if is_punctuated(words) else 0
    bare = [
        (span, range(first, end - 1))
        for first, end in pairwise([0, *sorted(ends), len(words)])
        if (span := Span(words[first].span.start, words[end - 1].span.end)).length > longest
    ]
    if bare and len(words) > 1:
        heard = {at + 1 for at in sentence_ends(gaps_of(words, pauses, cue_ends), bare)}
        words = _snapped(words, pauses, {0: 1, len(words): 1} | dict.fromkeys(heard, CLEAR_PAUSE // 2))
        ends |= heard
    if has_stop(words[-1].text) or not longest:
        ends.add(len(words))
    return [replace(word, last=index in ends) for index, word in enumerate(words, 1)]


def gaps_of(words: Sequence[Word], pauses: Pauses, cue_ends: Collection[int]) -> list[Gap]:
    spelling = _Spelling(words)
    return [
        Gap(
            Span(word.span.end, following.span.start),
            index in cue_ends,
            pauses.tone(Span(word.span.end, following.span.start)),
            spelling.opens(following) or pauses.has_handover(word, following),
            index not in cue_ends and not is_parted(word, following),
        )
        for index, (word, following) in enumerate(pairwise(words), 1)
    ]


def has_stop(text: str) -> bool:
    """Whether it ends as a sentence may."""
    word = text.rpartition(" ")[2]
    return bool(FULL_STOP.search(word)) and not TITLE.fullmatch(word)


def is_punctuated(words: Sequence[Word]) -> bool:
    stops = sum(has_stop(word.text) and not ABBREVIATION.fullmatch(word.text) for word in words)
    return stops * SELDOM >= sum(word.span.length for word in words)


def is_parted(word: Word, following: Word) -> bool:
    """Whether a space or a mark stands between them."""
    return following.text[:1] == " " or not is_unspaced(word.text[-1:])


def split(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    first = 0
    for index, word in enumerate(words, 1):
        if word.last or index == len(words) or words[index].span.start - word.span.end > HOLE:
            yield words[first:index]
            first = index


class _Spelling:
    """What a text's stops and capitals say about its sentences."""

    def __init__(self, words: Sequence[Word]) -> None:
        text = spell(words[:2000])
        self._language = language_of(text)
        capitals, small = sum(map(str.isupper, text)), sum(map(str.islower, text))
        self._is_cased = small / 200 < capitals < small

    def opens(self, word: Word) -> bool:
        """Whether it has a capital that only the start of a sentence explains."""
        name = next(iter(tokens(word.text)), "")
        is_title_case = name.istitle() and name != "I" and not ABBREVIATION.fullmatch(word.text)
        return self._is_cased and is_title_case and self._is_common(name)

    def ends(self, word: Word, following: Word, pauses: Pauses) -> bool:
        pause = following.span.start - word.span.end
        initial = next((character for character in following.text if character.isalnum()), "")
        goes_on = self._is_cased and initial.islower()
        if not has_stop(word.text):
            if pause > HOLE:  # unless the words break off, and the speech goes on
                untold = pauses.phrases(Span(word.span.end, following.span.start))
                return not goes_on and (not untold or untold[0].start - word.span.end >= LONG_PAUSE)
            if pause < CLEAR_PAUSE or goes_on or not word.text[-1:].isalnum():
                return False
            # A sentence seldom ends on a word such as "of", whatever follows.
            is_whole = not self._is_common(word.text.strip())
            return is_whole and (self.opens(following) or pauses.has_handover(word, following))
        is_ordinal = ORDINAL.fullmatch(word.text) and (goes_on or self._language in CAPITALISE_NOUNS)
        if is_ordinal or ABBREVIATION.fullmatch(word.text) or word.text.endswith(("...", "\u2026")):
            return not goes_on and (self.opens(following) or pause >= LONG_PAUSE)
        return not goes_on or pause >= CLEAR_PAUSE

    def _is_common(self, word: str) -> bool:
        return zipf(word, self._language) >= FUNCTION_WORD


def _snapped(words: Sequence[Word], pauses: Pauses, breaks: Mapping[int, int]) -> list[Word]:
    """With each break, and both ends, moved to the pause that it stands for. Each comes with its drift."""
    gaps, reached = [], -1
    for index, drift in sorted(breaks.items()):
        stop, start = _gap(words, index, drift, reached, pauses)
        gaps.append((index, stop, start))
        reached = start
    return [
        word
        for (first, _, start), (end, stop, _) in pairwise(gaps)
        for word in _fitted(words[first:end], Span(start, stop))
    ]


def _spoken_part(word: Word, pauses: Pauses) -> Word:
    """No word goes on across a pause."""
    return replace(word, span=max(pauses.phrases(word.span), key=lambda part: part.length, default=word.span))


def _gap(words: Sequence[Word], index: int, drift: int, reached: int, pauses: Pauses) -> tuple[int, int]:
    """Where speech stops before the word at `index`, and where it starts again. Both are after `reached`."""
    before, after = words[max(0, index - 3) : index], words[index : index + 3]
    stop = before[-1].span.end if before else after[0].span.start
    start = after[0].span.start if after else stop
    stop = min(stop, start)
    # What the diarizer takes for talk between two sentences, such as an advert, belongs to neither.
    apart = pauses.speech(Span(stop, start)) > 2 * drift
    first, second = (
        pauses.nearest(claimed, drift, reached)
        for claimed in ((Span(stop, stop), Span(start, start)) if apart else (Span(stop, start),) * 2)
    )
    # With no pause near, the recogniser knows best where the words meet. A vaguer time is only a guess.
    if not (first or second or apart) and before and after and drift > DRIFT:
        joint = pauses.joint(start)
        stop, start = min(stop, joint.start), joint.end
    # Several words within a pause are speech that the diarizer missed.
    if first and sum(first.start < word.middle < first.end for word in before) < 3:
        stop = first.start
    if second and sum(second.start < word.middle < second.end for word in after) < 3:
        start = second.end
    stop = max(stop, reached, 0)
    return stop, max(stop, start) if before else max(0, start)


def _fitted(words: Sequence[Word], span: Span) -> Iterator[Word]:
    """The words, with those at either end moved so that together they reach just across `span`."""
    least = min(SHORTEST_WORD, span.length // len(words))
    at = span.start
    for index, word in enumerate(words):
        latest = span.end - least * (len(words) - 1 - index)
        start = min(max(at, word.span.start), latest - least) if index else at
        at = min(max(start + least, word.span.end), latest) if index < len(words) - 1 else latest
        yield replace(word, span=Span(start, at))
