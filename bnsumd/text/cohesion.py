"""What the words say about where the subject changes. Only the cue phrases depend on the language."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from bnsumd.text.formulas import CHANGING, CONTINUING, says
from bnsumd.text.vocabulary import content

Terms = dict[str, float]

REACH = 5  # sentences over which a repeated word still ties
FADE = 0.7  # for each sentence in between
UNTIED, PER_TIE, MOST_TIES = 1.2, -4.0, 1.4  # log-odds of a new story, and their change with the ties
PER_LOG_CONTENT, USUAL_CONTENT = 1.5, 4.0  # a story opens with a full sentence
CUE = 3.0


def terms_of(text: str, language: str | None) -> Terms:
    return dict(content(text, language))


def ties(sentences: Sequence[Terms]) -> list[float]:
    """For each sentence, the weight of the words that are said both shortly before it and from it on."""
    places = defaultdict(list)
    for index, terms in enumerate(sentences):
        for stem in terms:
            places[stem].append(index)
    crossing = [0.0] * len(sentences)
    for stem, said in places.items():
        # A word that comes back all through the bulletin, such as its town, belongs to no one story.
        returns = sum(REACH < after - before < 6 * REACH for before, after in pairwise(said))
        for before, after in pairwise(said):
            for index in range(before + 1, after + 1) if after - before <= REACH else ():
                crossing[index] += sentences[after][stem] * FADE ** (after - before - 1) / (1 + returns)
    return crossing


def opening_odds(texts: Sequence[str], language: str | None) -> list[float]:
    """For each sentence, the evidence that a story starts with it, in log-odds; 0 where words are missing."""
    sentences = [terms_of(text, language) for text in texts]
    odds = []
    for index, (text, terms, tied) in enumerate(zip(texts, sentences, ties(sentences), strict=True)):
        cohesion = UNTIED + PER_TIE * min(tied, MOST_TIES) if index and texts[index - 1] else 0
        fullness = PER_LOG_CONTENT * min(0.4, math.log((sum(terms.values()) + 0.5) / USUAL_CONTENT))
        cue = 2 * CUE if says(CHANGING, text) else -CUE * bool(says(CONTINUING, text))
        odds.append(cohesion + fullness + cue if text else 0.0)
    return odds
