"""From a labelled show to its stories: where each starts, where a clip of it may end, and when it is told."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np

from bnsumd.analysis import Aside, Doubt, Remark, Stop, Story
from bnsumd.span import RATE, Span, samples
from bnsumd.stories.decoder import Role
from bnsumd.stories.roles import ShowTable
from bnsumd.stories.weights import MISSING, Array, Weights, sigmoid

FAINT = 0.09  # a start that is less likely than this is not considered
BESIDE_USUAL = 0.45  # how likely a start must be beside the usual one of its show
FIRST = 0.35  # the head start of the anchors' first phrase, when a show's opening is chosen
EARLIER = 0.3  # a start just before the likeliest one is taken instead if it is this share as likely
# The least chance that a sentence is part of the lead, by ear and with words.
BELONGS, BELONGS_AS_READ = 0.7, 0.4
DANGLES = 2.0  # the penalty for a hand-over, since ending a sentence early is better than ending on one
EMPTY = 0.1  # a lead that is less likely than this to tell any news is a link, or no story
UNTOLD = 0.3  # with words, no clip ends where its news is less likely than this to have been told
CLOSE = 3.0  # seconds within which two possible starts count as one
SHORTEST = 4.0  # seconds that a lead lasts at least
INTERRUPTION = 2.5  # seconds of music or another voice that end a lead once its news is told
LONGEST_BITE = 30.0  # seconds; a lead plays through a shorter sound bite to reach its news
FURTHEST = 60.0  # seconds from its start after which a lead no longer resumes
OPENING = 20.0  # seconds that a greeting may take
OF_A_LEAD = [Role.STORY, Role.LEAD, Role.ANGLE, Role.CONTINUATION]
OUTSIDE = [Role.GREETING, Role.HEADLINES, Role.SIGN_OFF, Role.ADVERT]
OF_THE_GIST = (  # the show's features that help to find the gist
    *("length", "pause+1", "since_sentence", "usual_turn", "anchor_share", "has_words", "has_meaning"),
    *("words", "content", "first_word", "given_2", "introduces_8", "names", "numbers", "asks"),
    *(f"{kind}_{name}" for kind in ("lexical", "semantic") for name in ("on", "back", "echoes")),
    *(f"says_{name}" for name in ("gist", "news", *(role.name.lower() for role in Role))),
)
REMARKS: dict[int, Aside] = {
    Role.GREETING: "greeting",
    Role.HEADLINES: "headlines",
    Role.QUESTION: "question",
    Role.CREDIT: "credit",
    Role.SIGN_OFF: "sign-off",
}


def story_starts(show: ShowTable, roles: Array, unaided: Array) -> dict[int, float]:
    """Maps the first phrase of each story to its confidence. `unaided` is `roles` without any hints."""
    # Where every start is unsure, as with a lone reader or in talk, a fixed bar would lose most news.
    # Hints are left out of this, or a chapter would raise the bar for the stories that have none.
    usual = np.array([*_possible_starts(show, unaided).values(), 1e-3])
    least = BESIDE_USUAL * float(np.average(usual, weights=usual))
    return {first: chance for first, chance in _possible_starts(show, roles).items() if chance >= least}


def _possible_starts(show: ShowTable, roles: Array) -> dict[int, float]:
    """In order, each with its chance.

    Neighbouring phrases' chances are added, since doubt about the exact place is not doubt about the story.
    """
    chances, times = roles[:, Role.STORY], show.phrases.start
    starts: dict[int, float] = {}
    for place in sorted(np.flatnonzero(chances > FAINT).tolist(), key=lambda place: -chances[place]):
        close = np.flatnonzero(abs(times - times[place]) < CLOSE)
        confidence = float(chances[close].sum())
        # A reporter's name before the lead is a lesser fault than a lead without its first words.
        first = int(close[np.argmax(chances[close] > chances[place] * EARLIER)])
        if confidence >= FAINT and all(
            abs(times[place] - times[other]) > SHORTEST + CLOSE / 2 for other in starts
        ):
            starts[first] = min(confidence, 1)
    return dict(sorted(starts.items()))


def opening(show: ShowTable, roles: Array) -> int:
    """The phrase that opens the show: the anchors' first, unless a start soon after is much likelier."""
    own = np.flatnonzero(show.by_anchor)
    early = own[show.phrases.start[own] < show.phrases.start[own[0]] + OPENING]
    return int(early[(roles[early, Role.STORY] + FIRST * (early == own[0])).argmax()])


@dataclass(frozen=True)
class Telling:
    """The anchors' phrases from a story's start, for as long as they could be its lead."""

    places: Array
    part: Array  # for each, how many interruptions came before it
    limit: int  # the phrase with which the next story starts


def stories(
    show: ShowTable, roles: Array, ends: Array, starts: dict[int, float], weights: Weights
) -> list[Story]:
    told, gists = _gists(show, ends, starts, weights)
    if (kept := _without_links(show, told, gists, starts)) != starts:
        told, gists = _gists(show, ends, kept, weights)
    spans, outside, found = show.phrases.spans, roles[:, OUTSIDE].sum(1) > 0.5, []
    for telling in told:
        lead = _lead(show, roles, ends, telling, gists[telling.places])
        shares = gists[lead].cumsum() / gists[lead].sum()
        stops = tuple(
            Stop(spans[place].end, round(float(certainty), 3), round(float(share), 3))
            for place, certainty, share in zip(lead, [*ends[lead[:-1]], 1], shares, strict=True)
            if certainty > 0.05 and (share >= UNTOLD or not show.is_read[place])
        )
        last = lead[-1] + int(np.flatnonzero(np.r_[True, ~outside[lead[-1] + 1 : telling.limit]])[-1])
        found.append(Story(spans[lead[0]].start, stops, spans[last].end, round(kept[lead[0]], 3)))
    return [story for story in found if story.lead.seconds >= SHORTEST / 2]


def _gists(
    show: ShowTable, ends: Array, starts: dict[int, float], weights: Weights
) -> tuple[list[Telling], Array]:
    """For each phrase, the chance that it is the one that completes its story's news."""
    told = [telling_of(show, first, limit) for first, limit in pairwise([*starts, len(ends)])]
    features, rows = gist_features(show, ends, told)
    chances = np.zeros(len(ends))
    chances[rows] = sigmoid(weights.gist.scores(features, rows)[:, 0])
    return told, chances + 1e-9


def _without_links(
    show: ShowTable, told: Sequence[Telling], gists: Array, starts: dict[int, float]
) -> dict[int, float]:
    """Removes the leads that tell no news.

    If the next story follows at once, such a lead is only a link into it, so the likelier of the two starts
    is kept.
    """
    kept = dict(starts)
    for telling in told:
        first, places = int(telling.places[0]), telling.places
        if first in kept and len(kept) > 1 and show.is_read[places].all() and gists[places].sum() < EMPTY:
            follows = places[-1] + 1 == telling.limit and telling.limit in kept
            del kept[telling.limit if follows and kept[telling.limit] < kept[first] else first]
    return kept


def telling_of(show: ShowTable, first: int, limit: int) -> Telling:
    """By ear, a lead ends at the first sound bite, since only words can show that the news comes after it."""
    phrases, places, parts = show.phrases, [first], [0]
    for place in np.flatnonzero(show.by_anchor[first + 1 : limit]) + first + 1:
        reached, resumes = phrases.end[places[-1]] - phrases.start[first], phrases.start[place]
        away = resumes - phrases.end[places[-1]]
        is_interrupted = away > INTERRUPTION * (1 if reached >= SHORTEST else 4)
        may_resume = show.is_read[place] and away < LONGEST_BITE and reached + away < FURTHEST
        if is_interrupted and not may_resume:
            break
        places.append(int(place))
        parts.append(parts[-1] + is_interrupted)
    return Telling(np.array(places), np.array(parts), limit)


def _lead(show: ShowTable, roles: Array, ends: Array, telling: Telling, gists: Array) -> Array:
    """The phrases up to the first interruption after the gist, less any closing hand-over or remark."""
    gist = int(np.searchsorted(gists.cumsum(), gists.sum() / 2))
    phrases, lead = show.phrases, telling.places[telling.part <= telling.part[gist]]
    # By ear, a lead is hard to tell from a question, so what is taken for a question is not cut off.
    is_read = show.is_read[lead]
    belongs = roles[lead][:, OF_A_LEAD].sum(1) + ~is_read * roles[lead, Role.QUESTION]
    belongs -= DANGLES * roles[lead, Role.HAND_OVER] + np.where(is_read, BELONGS_AS_READ, BELONGS)
    # The best cut agrees with the roles, and is likely to be at the end of a sentence.
    merit = (2 * belongs * phrases.length[lead]).cumsum() + 2 * np.log(ends[lead] + 0.01)
    too_soon = (phrases.end[lead] - phrases.start[lead[0]] < SHORTEST) | is_read & (
        np.arange(len(lead)) < gist
    )
    merit -= 1e3 * (is_read & (show.features.get("whole", ends)[lead] == 0))  # the words break off there
    merit -= 1e4 * too_soon + 1e5 * (is_read & (ends[lead] == 0))
    return np.asarray(lead if too_soon.all() else lead[: int(merit.argmax()) + 1])


def gist_features(show: ShowTable, ends: Array, told: Sequence[Telling]) -> tuple[dict[str, Array], Array]:
    """The show's features, with each phrase's place in its lead; and the phrases that could end a gist."""
    phrases, rows = show.phrases, np.zeros(len(ends), bool)
    unsaid = {} if show.is_read.any() else dict.fromkeys(OF_THE_GIST, np.full(len(ends), MISSING))
    said = {name: values for name, values in (unsaid | show.features).items() if name in OF_THE_GIST}
    content, gist = np.maximum(said["content"], 0) * ends, sigmoid(said["says_gist"]) * ends
    names = ("told", "left", "sentences", "content", "gists", "gists_left", "share", "part", "part_left")
    added = {name: np.full(len(ends), MISSING) for name in names}
    for telling in told:
        lead, part = telling.places, telling.part
        last = lead[np.searchsorted(part, part, "right") - 1]
        added["told"][lead] = phrases.end[lead] - phrases.start[lead[0]]
        added["left"][lead] = phrases.end[lead[-1]] - phrases.end[lead]
        added["part"][lead], added["part_left"][lead] = part, phrases.end[last] - phrases.end[lead]
        added["share"][lead] = added["told"][lead] / added["told"][last]
        for name, values in (("sentences", ends), ("content", content), ("gists", gist)):
            added[name][lead] = values[lead].cumsum() - values[lead]
        added["gists_left"][lead] = gist[lead].sum() - gist[lead].cumsum()
        rows[lead] = (ends[lead] > 0) | (lead == lead[-1])
    features = {f"lead_{name}": values for name, values in added.items()}
    return said | features | {"ends": np.log((ends + 0.01) / (1.01 - ends))}, rows


def doubts(show: ShowTable, roles: Array, told: Sequence[Story]) -> Iterator[Doubt]:
    """Each turn of the anchors that opens no story, and each other place where one had a chance."""
    spans, opens_turn = show.phrases.spans, np.diff(show.by_anchor, prepend=False) & show.by_anchor
    for place in np.flatnonzero(opens_turn | (roles[:, Role.STORY] > FAINT)).tolist():
        if all(abs(story.start - spans[place].start) > samples(CLOSE) for story in told):
            role = Role(roles[place].argmax()).name.lower().replace("_", "-")
            yield Doubt(spans[place], round(float(roles[place, Role.STORY]), 3), role)


def runs_of(show: ShowTable, labels: Array) -> Iterator[tuple[int, Span]]:
    """Each run of phrases with one label."""
    for value, run in groupby(zip(labels.tolist(), show.phrases.spans, strict=True), lambda pair: pair[0]):
        spans = [span for _, span in run]
        yield value, Span(spans[0].start, spans[-1].end)


def remarks_and_adverts(
    show: ShowTable, roles: Array, told: Sequence[Story]
) -> tuple[list[Remark], list[Span]]:
    likeliest = np.where(roles.max(1) > 0.5, roles.argmax(1), Role.REPORT)
    likeliest[~show.by_anchor & (likeliest != Role.ADVERT)] = Role.REPORT
    starts, ends = show.phrases.start * RATE, show.phrases.end * RATE
    for story in told:
        likeliest[(ends > story.start) & (starts < story.lead.end)] = Role.LEAD
    runs = list(runs_of(show, likeliest))
    remarks = [Remark(span, REMARKS[role]) for role, span in runs if role in REMARKS]
    return remarks, [span for role, span in runs if role == Role.ADVERT]
