"""How likely two leads are to tell the same event, and to be on the same running subject.

Two leads tell one event if someone who heard the first would say of the second, "I have heard that". Each
chance is a logistic regression on what the two share. training/fit_links.py fits them.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, diags_array
from scipy.spatial.distance import squareform
from scipy.special import expit

from bnsumd.analysis import Story
from bnsumd.diarization.features import Floats
from bnsumd.repeats.meanings import unit_rows, unpack
from bnsumd.repeats.wording import KEYWORDS, Wording, wording

Chances = NDArray[np.float16]
Level = Literal["event", "subject"]
# What a pair has to go by: words in one language, meanings in any, or both.
Evidence = Literal["words", "meaning", "both"]
Feature = Literal[
    "words",
    "particulars",
    "names",
    "action",
    "meaning",
    "days apart",
    "one source",
    "runs on",
    "bias",
]
Regression = Mapping[Feature, float]

SLIGHT = 4.0  # the least squared length of a lead's weights, so that a few shared words are no perfect match
BY_RANK = [2 / (1 + rank / 4) ** 0.5 for rank in range(KEYWORDS)]  # the weights of a story's keywords
FEWEST_TERMS = 5  # a lead with fewer is mostly a daily formula, and is linked to no other
ROUTINE = 0.5  # how fast a word loses weight as one source uses it in more leads
FURTHEST_HOURS = 72
BLOCK = 256  # leads that are compared with the rest at a time


class Weights(BaseModel):
    encoder: str  # the name of the encoder whose meanings the weights are fitted to
    centre: list[float]  # the meaning that all news has in common
    gravity: list[float]  # the direction of what editors put early in a bulletin
    links: dict[Level, dict[Evidence, Regression]]


@dataclass(frozen=True, slots=True)
class Lead:
    """The words that open a story, with when and where they were broadcast."""

    text: str
    meaning: str = ""
    hour: float = 0  # from any fixed time
    source: str = ""
    keywords: str = ""  # of its whole story; without them, those of `text` count
    runs_on: float = 0  # the chance that it is only the rest of the story that is before it in the list

    @classmethod
    def of(cls, story: Story, hour: float, source: str, is_next: bool = False) -> Self:
        """`is_next` says that the story before it in the list also ran just before it."""
        return cls(story.text, story.meaning, hour, source, story.keywords, is_next * (1 - story.confidence))


@dataclass(frozen=True, slots=True)
class Links:
    """How the leads are linked. Every field is indexed by lead."""

    event: Chances
    subject: Chances
    gravity: Floats  # above 0 for hard news, and below it for a light item; 0 without a meaning
    wordings: Sequence[Wording]


def link(leads: Sequence[Lead], weights: Weights | None = None) -> Links:
    weights = weights or fitted()
    pairs = Pairs(leads, weights)
    event, subject = np.zeros((2, len(leads), len(leads)), np.float16)
    for first in range(0, len(leads), BLOCK):
        rows = slice(first, first + BLOCK)
        features = pairs.features(rows)
        event[rows] = pairs.chances(rows, features, weights.links["event"])
        subject[rows] = np.maximum(event[rows], pairs.chances(rows, features, weights.links["subject"]))
    return Links(event, subject, pairs.centred @ np.array(weights.gravity, np.float32), pairs.wordings)


def between(chances: Chances, groups: Sequence[Sequence[int]]) -> Floats:
    """The mean chance between the leads of each group and those of each other group."""
    members = _matrix([dict.fromkeys(group, 1 / len(group)) for group in groups])
    rows = [index for group in groups for index in group]
    return np.asarray(members @ (members @ chances[np.ix_(rows, rows)].astype(np.float32)).T).clip(0, 1)


def grouped(chances: Chances | Floats, least: float) -> list[list[int]]:
    """A partition of the indices by average linkage: groups join while their mean chance is at least that."""
    if len(chances) < 2:
        return [[0]] * len(chances)
    tree = linkage(1 - squareform(chances, checks=False).astype(float), "average")
    found: dict[int, list[int]] = {}
    for index, label in enumerate(fcluster(tree, 1 - least, "distance").tolist()):
        found.setdefault(label, []).append(index)
    return list(found.values())


class Pairs:
    """Compares every lead with every other."""

    def __init__(self, leads: Sequence[Lead], weights: Weights) -> None:
        count = len(leads)
        self.wordings = wordings = [wording(lead.text) for lead in leads]
        self._sources = _numbered([lead.source for lead in leads])
        ranked = (lead.keywords.split() or each.keywords for lead, each in zip(leads, wordings, strict=True))
        table = _matrix(  # as one, so that the three have the same columns
            [dict(zip(stems, BY_RANK, strict=False)) for stems in ranked]
            + [{stem: each.stems[stem] for stem in sorted(each.named)} for each in wordings]
            + [each.stems for each in wordings]
        )
        keywords, names, stems = (table[first : first + count] for first in (0, count, 2 * count))
        self._words, self._particulars = _unit(keywords), _unit(_less_routine(keywords, self._sources))
        self._action = _unit(stems - names)  # the lead's words besides its names
        self._names, self._said = _unit(names, least=1), keywords + stems
        meanings = unpack([lead.meaning for lead in leads], weights.encoder, len(weights.centre))
        self._is_meant = np.count_nonzero(meanings, axis=1) > 0
        self.centred = unit_rows(meanings - np.array(weights.centre, np.float32)) * self._is_meant[:, None]
        self._says_enough = np.array([len(each.stems) >= FEWEST_TERMS for each in wordings])
        self._is_named = np.array([bool(each.named) for each in wordings])
        self._hours = np.array([lead.hour for lead in leads], float)
        self._languages = _numbered([each.language for each in wordings])
        later = np.arange(1, count)
        runs_on = csr_array(([lead.runs_on for lead in leads[1:]], (later, later - 1)), (count, count))
        self._runs_on = runs_on + runs_on.T

    def features(self, rows: slice) -> dict[Feature, Floats]:
        """Compares the leads in `rows` with all leads."""
        words, particulars, names, action = (
            (each[rows] @ each.T).toarray()
            for each in (self._words, self._particulars, self._names, self._action)
        )
        # Two earthquakes are reported alike, so leads that share no name share no particulars. Names are
        # looked for among all the other story's words, since captions may lack capitals.
        mentions = (self._names[rows] @ self._said.T + self._said[rows] @ self._names.T).toarray()
        particulars[np.outer(self._is_named[rows], self._is_named) & (mentions == 0)] = 0
        features: dict[Feature, Any] = {
            # The first word or name that two leads share says more than the tenth.
            "words": np.sqrt(words),
            "particulars": np.sqrt(particulars),
            "names": np.sqrt(names),
            "action": np.sqrt(action) * (particulars > 0),
            "meaning": self.centred[rows] @ self.centred.T,
            "days apart": abs(self._hours[rows, None] - self._hours).clip(0, FURTHEST_HOURS) / 24,
            "one source": self._sources[rows, None] == self._sources,
            "runs on": self._runs_on[rows].toarray(),
            "bias": np.ones_like(words),
        }
        return {name: np.asarray(values, np.float32) for name, values in features.items()}

    def chances(
        self, rows: slice, features: Mapping[Feature, Floats], models: Mapping[Evidence, Regression]
    ) -> Floats:
        odds = {
            evidence: sum(weight * features[name] for name, weight in model.items())
            for evidence, model in models.items()
        }
        # Across languages, shared words count for a link, but a lack of them does not count against it.
        is_one_language = self._languages[rows, None] == self._languages
        meant = np.where(is_one_language, odds["both"], np.maximum(odds["both"], odds["meaning"]))
        best = np.where(np.outer(self._is_meant[rows], self._is_meant), meant, odds["words"])
        return np.asarray(np.outer(self._says_enough[rows], self._says_enough) * expit(best), np.float32)


@cache
def fitted() -> Weights:
    return Weights.model_validate_json(files(__package__).joinpath("links.json").read_bytes())


def _matrix(rows: Sequence[Mapping[Any, float]]) -> csr_array:
    """A column for each key, in the order in which they first come."""
    columns: dict[Hashable, int] = {}
    places = [columns.setdefault(term, len(columns)) for row in rows for term in row]
    values = [weight for row in rows for weight in row.values()]
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((values, places, starts), (len(rows), len(columns)), np.float32)


def _less_routine(stems: csr_array, sources: NDArray[np.int_]) -> csr_array:
    """A word that one source has in many leads tells their subject, and not their event.

    Sources are counted apart, or an event that all of them carry would have no words left to be known by.
    """
    size = len(sources)
    by_source = csr_array((np.ones(size), (sources, np.arange(size))), (size, size)) @ stems.sign()
    counts = np.ones(stems.shape[1])
    np.maximum.at(counts, by_source.indices, by_source.data)
    return stems @ diags_array(1 / (1 + ROUTINE * np.log(counts)))


def _unit(matrix: csr_array, least: float = SLIGHT) -> csr_array:
    return diags_array(np.maximum(matrix.multiply(matrix).sum(axis=1), least) ** -0.5) @ matrix


def _numbered(values: Sequence[Hashable]) -> NDArray[np.int_]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values])
