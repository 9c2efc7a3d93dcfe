"""Signs that a speech recogniser has looped, skipped or babbled."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from bnsumd.span import Span, samples
from bnsumd.text.pauses import Pauses
from bnsumd.text.tokens import tokens
from bnsumd.text.transcript import Word
from bnsumd.text.vocabulary import frequencies

LOOP = re.compile(r"(\D{1,3}?)\1{5,}|(.{4,11}?)\2{3,}|(.{12,120}?)\3{2,}")
LEAST_LOG_PROBABILITY = -0.8  # per token
LEAST_UNCHECKED = -0.45  # where there is no word list to catch babble
MOST_STRANGE = 0.2  # the share of unknown words, above what the language's own texts have
SKIP = samples(2.5)  # this much speech cannot be one word


def is_sound(text: str, log_probability: float, language: str) -> bool:
    words = tokens(text)
    if not words or "\ufffd" in text or LOOP.search(" ".join(words).casefold() + " "):
        return False
    known = frequencies(language)
    if not known:
        return log_probability >= LEAST_UNCHECKED
    # No list has every name, but it does have the words that join them.
    common = [word.casefold() for word in words if word[0].isalpha() and not word[0].isupper()]
    script = _script(next(iter(known)))  # lists also hold borrowed English, which a model may translate into
    strange = sum(word not in known or _script(word) != script for word in common)
    allowed = 1 + (MOST_STRANGE + _unlisted(language)) * len(common)
    return log_probability >= LEAST_LOG_PROBABILITY and strange <= allowed


def skips(words: Sequence[Word], span: Span, pauses: Pauses) -> bool:
    """Whether some of the speech in `span` is missing from its `words`."""
    marks = [span.start, *(word.middle for word in words), span.end]
    return any(pauses.speech(Span(marks[index], marks[index + 1])) > SKIP for index in range(len(words) + 1))


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


@cache
def _unlisted(language: str) -> float:
    return 1 - sum(frequencies(language).values())
