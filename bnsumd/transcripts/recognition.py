"""Speech recognition of stretches of a recording, keeping only what can be trusted."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice, pairwise
from statistics import fmean

from bnsumd.audio.mono import Samples
from bnsumd.language.tokens import tokens
from bnsumd.language.vocabulary import frequencies
from bnsumd.models import EASY_LANGUAGES
from bnsumd.span import Span, samples
from bnsumd.transcripts.punctuation import Pauses
from bnsumd.transcripts.transcript import Word, spell
from bnsumd.transcripts.whisper import CONTEXT, Heard, Whisper
from bnsumd.transcripts.windows import Window, cut, join, own_words

WINDOW, WIDE_WINDOW = samples(14), samples(26)  # the second for a model that always hears its whole context
CONTEXTS = (0, samples(12), CONTEXT)  # for the first try, and for each further one
TRIAL = 8  # windows from all over the recording, which tell the language and whether the model can do it
POOL = 32  # windows that are encoded before any is decoded
LEAST_IN_TRIAL, LEAST_TRUSTED = 0.25, 0.6  # shares of the speech
USUAL = 0.3  # added to the probability of the language that the source spoke before
# Tokens a second that speakers seldom reach. A loop is cut off there, since it holds up its whole batch.
ENGLISH_PACE, LATIN_PACE, OTHER_PACE = 4.6, 7.0, 24.0

LOOP = re.compile(r"(\D{1,3}?)\1{5,}|(.{4,11}?)\2{3,}|(.{12,120}?)\3{2,}")
LEAST_LOG_PROBABILITY = -0.8
HOPELESS = -1.2  # on a second try
LEAST_UNCHECKED = -0.45  # where there is no word list to catch babble
MOST_STRANGE = 0.2  # the share of unknown words, above what the language's own texts have
SKIP = samples(2)  # this much speech cannot be one word
STRAY, STRAY_WORDS = -1.5, 5  # so many words in a row are seldom this unlikely, even if they are names
CRAMMED, CRAMMED_WORDS = samples(0.2), 5  # so many words in so little time were never said

Reader = Callable[[Sequence[Span]], Iterable[Samples]]  # gives the audio of spans that are in order


class Recogniser:
    """The work on one recording."""

    def __init__(
        self, whisper: Whisper, read: Reader, pauses: Pauses, progress: Callable[[float], object]
    ) -> None:
        self._whisper, self._read, self._pauses, self._progress = whisper, read, pauses, progress
        self._heard: list[tuple[Window, list[Word]]] = []
        self._speech = self._trusted = 0

    def recognise(
        self,
        runs: Sequence[Window],
        language: str | None,
        usual: str | None = None,
        proven: bool = False,
        suits: Callable[[str], bool] = lambda language: True,
    ) -> tuple[list[Word], str]:
        """The words and their language.

        There are none if the model fails on much and is not `proven` on the rest, or if it detects a
        language that it does not suit.
        """
        longest = WIDE_WINDOW if self._whisper.least_context else WINDOW
        windows = [window for run in runs for window in cut(run, longest)]
        self._speech = sum(window.speech for window in windows)
        count = min(len(windows), TRIAL)
        places = {(2 * index + 1) * len(windows) // (2 * count) for index in range(count)}
        trial = [windows[place] for place in sorted(places)]
        encoded = list(self._encode(trial, 0))
        if not language:
            languages = self._whisper.languages(encoded[:: 1 + len(encoded) // 6])
            language = max(languages, key=lambda code: languages[code] + USUAL * (code == usual))
            if not suits(language):
                return [], language
        rest = [window for place, window in enumerate(windows) if place not in places]
        if proven or language in (usual, *EASY_LANGUAGES):
            # The model knows this language, so the trial needs no batch of its own.
            failed = self._decode(trial + rest, chain(encoded, self._encode(rest, 0)), language, 0)
        else:
            failed = self._decode(trial, encoded, language, 0)
            if count > 2 and self._trusted < LEAST_IN_TRIAL * sum(one.speech for one in trial):
                return [], language
            failed += self._decode(rest, self._encode(rest, 0), language, 0)
        for attempt, context in enumerate(CONTEXTS[1:], 1):
            # No retry mends a model that fails so often, and what passed is then likely to be wrong too.
            if not proven and len(windows) > 2 and self._trusted < LEAST_IN_TRIAL * self._speech:
                break
            failed.sort(key=lambda window: window.span)
            again = [half for window in failed for half in window.halves()] if attempt == 1 else failed
            failed = self._decode(again, self._encode(again, context), language, attempt)
        if not proven and self._trusted < LEAST_TRUSTED * self._speech:
            return [], language
        return join(sorted(self._heard, key=lambda one: one[0].span)), language

    def _encode(self, windows: Sequence[Window], context: int) -> Iterator[Samples]:
        for clip in self._read([window.clip for window in windows]) if windows else ():
            yield self._whisper.encode(clip, context)
            self._report()

    def _decode(
        self, windows: Sequence[Window], encoded: Iterable[Samples], language: str, attempt: int
    ) -> list[Window]:
        """Keeps the words that pass, and gives the windows that are to be tried again."""
        pace = LATIN_PACE if _script_of(language) == "LATIN" else OTHER_PACE
        pace = (ENGLISH_PACE if language == "en" else pace) * (1.5 if attempt else 1)
        failed, encoded, count = [], iter(encoded), math.ceil(len(windows) / POOL)
        for part in range(count):
            pool = windows[part * len(windows) // count : (part + 1) * len(windows) // count]
            for place, heard in self._whisper.decode(list(islice(encoded, len(pool))), language, pace):
                is_kept = self._keep(pool[place], heard, language, is_last=attempt == len(CONTEXTS) - 1)
                # Another language, or no speech at all: the dearest try would only say so a third time.
                is_lost = attempt and fmean(heard.log_probabilities or [0]) < HOPELESS
                if not (is_kept or is_lost):
                    failed.append(pool[place])
                self._report()
        return failed

    def _report(self) -> None:
        self._progress(min(0.99, self._trusted / self._speech))

    def _keep(self, window: Window, heard: Heard, language: str, is_last: bool) -> bool:
        at = window.clip.start
        words = [replace(word, span=Span(at + word.span.start, at + word.span.end)) for word in heard.words]
        own = words[: own_words(window, words)]
        log_probabilities = heard.log_probabilities[: len(own)]
        if not own or not is_sound(spell(own), fmean(log_probabilities), language):
            return False
        is_partial = skips(own, window.span, self._pauses) or (heard.is_cut and len(own) == len(words))
        if is_crammed(own) or ((is_partial or strays(log_probabilities)) and not is_last):
            return False
        self._heard.append((window, words))
        self._trusted += window.speech
        return True


def is_sound(text: str, log_probability: float, language: str) -> bool:
    words = tokens(text)
    if not words or "\ufffd" in text or LOOP.search(" ".join(words).casefold() + " "):
        return False
    known = frequencies(language)
    if not known:
        return log_probability >= LEAST_UNCHECKED
    # No list has every name, but it does have the words that join them.
    common = [word.casefold() for word in words if word[0].isalpha() and not word[0].isupper()]
    # Lists also hold borrowed English, which a model may translate into.
    strange = sum(word not in known or _script(word) != _script_of(language) for word in common)
    allowed = 1 + (MOST_STRANGE + _unlisted(language)) * len(common)
    return log_probability >= LEAST_LOG_PROBABILITY and strange <= allowed


def skips(words: Sequence[Word], span: Span, pauses: Pauses) -> bool:
    """Whether some of the speech in `span` is missing from its `words`."""
    marks = [span.start, *(word.middle for word in words), span.end]
    return any(pauses.speech(Span(*pair)) > SKIP for pair in pairwise(marks))


def strays(log_probabilities: Sequence[float]) -> bool:
    """Whether the model has made up a phrase, as it may to go on from a wrong word."""
    firsts = range(len(log_probabilities) - STRAY_WORDS + 1)
    return any(fmean(log_probabilities[first : first + STRAY_WORDS]) < STRAY for first in firsts)


def is_crammed(words: Sequence[Word]) -> bool:
    """The sign of a phrase that the model has said twice."""
    return any(
        last.span.end - first.span.start < CRAMMED
        for first, last in zip(words, words[CRAMMED_WORDS - 1 :], strict=False)
    )


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


@cache
def _script_of(language: str) -> str:
    return _script(next(iter(frequencies(language)), " "))


@cache
def _unlisted(language: str) -> float:
    return 1 - sum(frequencies(language).values())
