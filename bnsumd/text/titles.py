"""A chapter's title, cut from the first sentence of its lead."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bnsumd.analysis import Story
from bnsumd.span import samples
from bnsumd.text.entities import names
from bnsumd.text.formulas import OPENER, says, without_greeting
from bnsumd.text.punctuation import split
from bnsumd.text.tokens import tokens
from bnsumd.text.transcript import Transcript, spell
from bnsumd.text.vocabulary import content, zipf

LONGEST, SHORTEST = 72, 30  # characters
LATE = samples(3)  # words that start later than this are not the story's opening
CLAUSE_END = re.compile(r"[,;:]\s|\s[-\u2013\u2014]\s|[\u3001\uff0c]")
DANGLING = 5.5  # a title does not end on a word as common as this, on the Zipf scale


def titled(story: Story, transcript: Transcript) -> Story:
    words = transcript.within(story.lead)
    if not words or words[0].span.start - story.start > LATE:
        return story
    sentences = [_capitalised(spell(sentence)) for sentence in split(words)]
    return replace(story, title=title(sentences, transcript.language), text=_capitalised(spell(words)))


def title(sentences: Sequence[str], language: str | None) -> str:
    telling = (text for text in map(without_greeting, sentences) if len(content(text, language)) >= 3)
    text = _main_clause(next(telling, sentences[0]), language).rstrip(".\u3002\u0964 ")
    if len(text) > LONGEST:
        clauses = [
            found.start() for found in CLAUSE_END.finditer(text) if 1.5 * SHORTEST <= found.start() <= LONGEST
        ]
        whole = clauses and not says(OPENER, text) and len(content(text[: clauses[-1]], language)) > 4
        text = text[: clauses[-1]] if whole else _shortened(text, language)
    return _capitalised(text)


def _main_clause(text: str, language: str | None) -> str:
    """Less a preamble such as "In a surprise move,", unless that says where or who in a few words."""
    preamble, *rest = CLAUSE_END.split(text, maxsplit=1)
    if not rest or len(rest[0]) < SHORTEST or not says(OPENER, preamble):
        return text
    return text if len(preamble) < SHORTEST and names(preamble, language) else rest[0]


def _shortened(text: str, language: str | None) -> str:
    words = text[:LONGEST].split(" ")
    words = words[:-1] or words
    while len(words) > 4 and all(zipf(word, language) >= DANGLING for word in tokens(words[-1])):
        words.pop()
    return " ".join(words).rstrip(",;:") + "…"


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
