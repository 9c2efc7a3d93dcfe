"""The words of a lead that say what it is about, each with a weight for how much it says."""

import math
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from heapq import nlargest

from bnsumd.language.vocabulary import content, language_of, names, term, with_digits

Terms = dict[str, float]

OPENING = 1000  # characters of a lead that are read
KEYWORDS = 40
NAME_WORTH = 1.4  # among keywords, a name's weight counts this many times


@dataclass(frozen=True, slots=True)
class Wording:
    language: str | None
    stems: Terms  # in the order in which they first come
    names: dict[str, str]  # as they are written, each by the stem of its last word
    named: frozenset[str]  # the stems that are of names

    @property
    def keywords(self) -> list[str]:
        """The stems that say most, the weightiest first."""
        return nlargest(
            KEYWORDS, self.stems, lambda stem: self.stems[stem] * (NAME_WORTH if stem in self.named else 1)
        )


# This is cached, because a plan is made again whenever a recording turns out to be unusable.
@lru_cache(maxsize=2000)
def wording(text: str, language: str | None = None) -> Wording:
    """Of a lead. `language` is for a text that may be too short to show its own."""
    return read(text[:OPENING], language)


def read(text: str, language: str | None = None) -> Wording:
    language = language or language_of(text)
    text = with_digits(text, language)
    counts = Counter(content(text, language))
    squares: Terms = {}
    for (stem, rarity), count in counts.items():
        squares[stem] = squares.get(stem, 0) + rarity * count
    stems = {stem: math.sqrt(square) for stem, square in squares.items()}
    found = names(text, language)
    named = frozenset(term(word, language)[0] for name in found for word in name.split())
    by_stem = {term(name.split()[-1], language)[0]: name for name in found}
    return Wording(language, stems, by_stem, named.intersection(stems))


def novelty(sentence: Wording, known: Container[str]) -> float:
    """The share of what it says that is not among the `known` stems."""
    new = sum(weight for stem, weight in sentence.stems.items() if stem not in known)
    return new and new / sum(sentence.stems.values())


def has_new_figure(sentence: Wording, known: Container[str]) -> bool:
    return any(stem[0].isdigit() and stem not in known for stem in sentence.stems)
