"""What words say about a subject: their stems, how rare they are in their language, and which are names.

The libraries are imported where they are used. They take 0.3 s and 18 MB, and work by ear needs none of them.
"""

import gzip
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import islice
from types import ModuleType
from typing import Any, Literal

from bnsumd.language.tokens import is_unspaced, plain, tokens

# On the Zipf scale, where 3 is once in a million words and 6 is once in a thousand.
FUNCTION_WORD, RAREST = 5.9, 3.0
STEM_LETTERS = 6  # what a stemmer leaves apart (Germany, German), and endings that were misheard
COMMONEST_CENTIBELS = 350  # words more frequent than 10^-3.5 tell languages apart
LIST_NAMES = {"no": "nb", "nn": "nb", "hr": "sh", "bs": "sh", "tl": "fil"}
ALIKE = ({"id", "ms"}, {"da", "nb"}, {"ja", "zh"}, {"hi", "ur"})  # either can be mistaken for the other
NUMBERS_KNOWN = ("de", "en", "es", "fr", "it", "nl", "pt")
STEMMERS = {
    **{"ar": "arabic", "ca": "catalan", "da": "danish", "de": "german", "el": "greek", "en": "english"},
    **{"es": "spanish", "fi": "finnish", "fr": "french", "hi": "hindi", "hu": "hungarian", "it": "italian"},
    **{"id": "indonesian", "lt": "lithuanian", "nb": "norwegian", "ne": "nepali", "nl": "dutch"},
    **{"no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish"},
    **{"ta": "tamil", "tr": "turkish"},
}

Kind = Literal["person", "organisation", "place"]


def frequencies(language: str | None) -> dict[str, float]:
    """Empty for a language with no list, or whose words cannot be told by their spaces."""
    name = LIST_NAMES.get(language or "", language)
    if name in ("zh", "ja", "ko") or name not in _lists():
        return {}
    known: dict[str, float] = _wordfreq().get_frequency_dict(name, "small")
    return known


def zipf(word: str, language: str | None) -> float:
    if known := frequencies(language):
        return max(RAREST, 9 + math.log10(known.get(word.casefold(), 1e-9)))
    # In every language, short words are the common ones.
    return 4.5 if is_unspaced(word) else max(4.0, 7.5 - len(word) / 2)


@lru_cache(maxsize=20_000)
def term(word: str, language: str | None) -> tuple[str, float]:
    """The word's stem and weight: 0 for a function word, up to 1 for the rarest."""
    weight = max(0.0, FUNCTION_WORD - zipf(word, language)) / (FUNCTION_WORD - RAREST)
    if word[0].isdigit():
        return word.replace(",", "."), 0.3 if len(word) == 1 else 0.6
    if len(word) == 1 and word.isascii():  # an initial, or what an apostrophe leaves
        return word.casefold(), 0.0
    stemmer = _stemmer(language)
    return plain(stemmer.stemWord(word.casefold()) if stemmer else word)[:STEM_LETTERS], weight


def content(text: str, language: str | None) -> list[tuple[str, float]]:
    """The stem and weight of each word that is not a function word."""
    return [found for word in tokens(text) if (found := term(word, language))[1] > 0]


def with_digits(text: str, language: str | None) -> str:
    """With "sixty thousand" as 60000. A lone "one" is left, since it is as often an article."""
    from text_to_num import alpha2digit  # type: ignore[import-untyped]

    return str(alpha2digit(text, language, 1.5)) if language in NUMBERS_KNOWN else text


def language_of(text: str) -> str | None:
    """The language whose commonest words fit best, or None if `text` has few of any."""
    words = tokens(text.casefold())
    scores: defaultdict[str, float] = defaultdict(float)
    hits: Counter[str] = Counter()
    for word in words:
        for language, evidence in _commonest().get(word, ()):
            scores[language] += evidence
            hits[language] += 1
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best and hits[best] >= 0.15 * len(words) else None


def is_other_language(found: str, language: str) -> bool:
    """Whether they surely differ. A language with no word list is often taken for a relative that has one."""
    found, name = (LIST_NAMES.get(each, each) for each in (found, language))
    if name not in _lists():
        return found == "en"
    return found != name and not any({found, name} <= family for family in ALIKE)


@cache
def _wordfreq() -> ModuleType:
    import wordfreq

    return wordfreq


@cache
def _lists() -> dict[str, str]:
    return dict(sorted(_wordfreq().available_languages("small").items()))


@cache
def _commonest() -> dict[str, list[tuple[str, int]]]:
    import msgpack

    index = defaultdict(list)
    for language, path in _lists().items():
        # A list is a header, then words by falling frequency in centibels: only its top need be read.
        with gzip.open(path) as file:
            bands = msgpack.Unpacker(file, read_size=8192)
            bands.read_array_header()
            for band, words in enumerate(islice(bands, 1, COMMONEST_CENTIBELS)):
                for word in words:
                    if not word[0].isdigit():
                        index[word].append((language, COMMONEST_CENTIBELS + 100 - band))
    return dict(index)


@cache
def _stemmer(language: str | None) -> Any:
    import snowballstemmer

    name = STEMMERS.get(language or "")
    return snowballstemmer.stemmer(name) if name else None


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CAPITALISE_NOUNS = ("de", "lb")
CLAUSE = re.compile(r"([.!?:]\s|[,;()]\s?)")
TITLE_STOP = re.compile(r"\b(Mr|Mrs|Ms|Dr|Prof|St|Sr|Sra|[A-Z])\.")
JOINERS = _words("of de del da di du van von al")
NOT_NAMES = _words(
    "monday tuesday wednesday thursday friday saturday sunday january february march april may june july "
    "august september october november december"
)
TITLES = _words(
    "mr mrs ms dr prof professor president minister chancellor senator governor mayor judge general king "
    "queen prince princess pope secretary inspector sr sra senor senora presidente presidenta ministro "
    "ministra canciller alcalde juez rey monsieur madame ministre herr frau kanzler"
)
BODIES = _words(
    "agency airlines army association authority bank cabinet club commission committee company congress "
    "council court department government group hospital institute ministry nations news office organisation "
    "organization parliament party police school senate service union united university banco comision "
    "congreso consejo gobierno ministerio parlamento partido tribunal universidad assemblee banque conseil"
)
BEFORE_PLACES = _words("in at from near across outside off en desde hacia dans au aus nach bei em")


def names(text: str, language: str | None) -> list[str]:
    return [" ".join(name) for name, _ in _runs(text, language)]


def entities(text: str, language: str | None) -> list[tuple[str, Kind]]:
    return [(" ".join(name), _kind(name, before)) for name, before in _runs(text, language)]


def _kind(name: list[str], before: str) -> Kind:
    words = [plain(word) for word in name]
    if before in TITLES or TITLES.intersection(words[:-1]):
        return "person"
    if BODIES.intersection(words) or name[-1].isupper():
        return "organisation"
    return "place" if before in BEFORE_PLACES or len(name) == 1 else "person"


def _runs(text: str, language: str | None) -> Iterator[tuple[list[str], str]]:
    """Each run of capitalised words, with the word before it."""
    parts = [". ", *CLAUSE.split(TITLE_STOP.sub(r"\1", text))]
    for mark, clause in zip(parts[::2], parts[1::2], strict=True):
        words = [*tokens(clause), "", ""]
        run: list[str] = []
        for index, word in enumerate(words[:-1]):
            opens = index == 0 and mark[0] in ".!?:"
            if _is_name(word, words[index + 1], opens, language) or (
                run and word in JOINERS and words[index + 1][:1].isupper()
            ):
                run.append(word)
            elif run:
                if plain(run[-1]) not in TITLES:
                    yield run, plain(words[index - len(run) - 1])
                run = []


def _is_name(word: str, following: str, opens_sentence: bool, language: str | None) -> bool:
    if len(word) < 2 or not word[0].isupper() or plain(word) in NOT_NAMES:
        return False
    if language in CAPITALISE_NOUNS:
        return zipf(word, language) <= RAREST
    if opens_sentence:  # where any word has a capital
        common = zipf(word, language)
        return word.isupper() or common <= RAREST or (following[:1].isupper() and common < 5.5)
    return True
