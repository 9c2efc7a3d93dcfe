"""Which leads tell the same story, however they word it."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

SAME = 0.345  # the least likeness, on average between the members of two groups
OPENING = 400  # characters: leads agree on their first sentences, then go their own ways
HEAVIEST = 0.7  # rare words name the subject, which different stories share: they must not decide alone
FEWEST_TERMS = 4


@dataclass(frozen=True, slots=True)
class Lead:
    weights: dict[str, float]
    total: float
    phrases: set[tuple[str, str]]
    names: set[str]


def group_stories(texts: Sequence[str], recordings: Sequence[Hashable]) -> list[list[int]]:
    """A partition of the indices. One recording tells a story once, so its leads are kept apart."""
    leads = {index: lead for index, text in enumerate(texts) if text and (lead := describe(text))}
    known = {(a, b): likeness(leads[a], leads[b]) for a, b in _candidates(leads)}
    groups = {index: [index] for index in range(len(texts))}
    for a, b in sorted((pair for pair in known if known[pair] >= SAME), key=lambda pair: -known[pair]):
        ours, theirs = groups[a], groups[b]
        if ours is theirs or {recordings[i] for i in ours} & {recordings[i] for i in theirs}:
            continue
        across = [(min(i, j), max(i, j)) for i in ours for j in theirs]
        if sum(known.get(pair, SAME / 2) for pair in across) >= SAME * len(across):
            ours += theirs
            groups.update(dict.fromkeys(theirs, ours))
    return [sorted(group) for index, group in groups.items() if index == min(group)]


def describe(text: str) -> Lead | None:
    """None if the text says too little to be matched."""
    # Only where there are words: the planner also runs without the asr extra.
    from bnsumd.text.entities import names
    from bnsumd.text.tokens import tokens
    from bnsumd.text.vocabulary import content, language_of, term, with_digits

    text = text[:OPENING]
    language = language_of(text)
    text = with_digits(text, language)
    weights = {stem: min(weight, HEAVIEST) for stem, weight in content(text, language)}
    terms = [term(word, language) for word in tokens(text)]
    phrases = {(a, b) for (a, ours), (b, theirs) in pairwise(terms) if ours and theirs and a != b}
    named = {
        stem for name in names(text, language) for stem, rarity in content(name, language) if rarity > 0.4
    }
    return Lead(weights, sum(weights.values()), phrases, named) if len(weights) >= FEWEST_TERMS else None


def likeness(a: Lead, b: Lead) -> float:
    """The weighted share of stems in common, 0 to 1."""
    shared = {stem: min(a.weights[stem], b.weights[stem]) for stem in a.weights.keys() & b.weights.keys()}
    # "Prime minister" and "per cent" are less than two coincidences.
    twice = sum(min(shared[first], shared[second]) for first, second in a.phrases & b.phrases) / 2
    twice = min(twice, sum(shared.values()) / 2)
    share = (sum(shared.values()) - twice) / math.sqrt((a.total - twice) * (b.total - twice))
    # One earthquake is reported much like another: only the names differ.
    elsewhere = a.names and b.names and not (a.names | b.names) & shared.keys()
    return share / 2 if elsewhere else share


def _candidates(leads: dict[int, Lead]) -> Iterator[tuple[int, int]]:
    """Pairs with three stems in common, found without trying every pair."""
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for index, lead in leads.items():
        common: Counter[int] = Counter()
        for stem in lead.weights:
            common.update(holders[stem])
            holders[stem].append(index)
        yield from ((earlier, index) for earlier, count in sorted(common.items()) if count >= 3)
