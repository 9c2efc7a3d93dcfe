"""Recordings and remixes as the story finder sees them, with the truth for each phrase."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from bnsumd.span import RATE, Span
from bnsumd.stories import anchors, prosody, roles, stretches
from bnsumd.stories.decoder import Role
from bnsumd.stories.phrases import Phrases
from bnsumd.stories.words import Script
from bnsumd.transcripts.punctuation import split
from bnsumd.transcripts.transcript import spell
from training.corpus import Episode, Labelled
from training.remix import CONVERSATION, ENDLESS, adverts_in, no_news, pieces_of, remix, trailers_from

# Of a show, beside 1. By ear, real audio and real pauses are scarce. With words, rare formats are.
BY_EAR_WORTH = {"bulletins": 3, "tagesschau": 2, "assembled": 1.5, "invented": 0.7}
REAL_ORDER = {
    "world": 2.5,
    "tagesschau": 2,
}  # a further factor by ear, where the pauses are the programme's own
WITH_WORDS_WORTH = {"world": 0.4, "invented": 0.25, "tagesschau": 0.7, "bulletins": 0.8}
REMIXES = {"bulletins": 14, "tagesschau": 16, "world": 10, "assembled": 4, "invented": 1}
USUAL_REMIXES = 6
CONVERSATIONS = {"bulletins": 0, "assembled": 0, "invented": 0.3}  # further remixes, on average
USUAL_CONVERSATIONS = 2
WITHOUT_ENCODER = 0.2  # the share of lessons with words that are for a lean install


@dataclass
class Lesson:
    show: Labelled
    phrases: Phrases
    hosts: frozenset  # the voices that are taken for the anchors'
    prosody: object  # the weights for it
    reader: object = None

    def __post_init__(self):
        self.is_recording = isinstance(self.show, Episode)
        worth, remixed = (WITH_WORDS_WORTH, 0.13) if self.phrases.sentences else (BY_EAR_WORTH, 0.25)
        self.worth = worth.get(self.show.programme, 1) * (1 if self.is_recording else remixed)
        if not self.phrases.sentences:
            is_endless = sum(line.opens for line in self.show.lines) == ENDLESS
            self.worth *= (
                REAL_ORDER.get(self.show.programme, 1) if self.is_recording else 0.3 if is_endless else 1
            )
        self.by_anchor = own = roles.anchors_phrases(self.phrases, self.hosts)
        self.within = own & ~self.phrases.opens_speech
        self.roles, self.opens, self.gist = self.show.labels(self.phrases)
        self.roles[~own & ~np.isin(self.roles, roles.OF_OTHERS)] = Role.REPORT

    @cached_property
    def sound(self):
        return prosody.prosody(self.phrases, self.prosody)

    @cached_property
    def heard(self):
        return roles.by_ear(self.phrases, self.by_anchor, self.sound)

    @cached_property
    def script(self):
        return Script(self.phrases, self.by_anchor, self.show.language, self.reader)

    def read(self, wording):
        """Its table with words, and the true role of each phrase's row."""
        show = roles.with_words(self.heard, self.script, self.script.says(wording))
        row, truth = show.rows.cumsum() - 1, self.roles.copy()
        # A story that starts a moment after a written sentence does is taken to start with it.
        for place in np.flatnonzero((truth == Role.STORY) & ~show.rows):
            first = np.flatnonzero(show.rows)[row[place]]
            truth[place] = Role.LEAD
            if self.phrases.start[place] - self.phrases.start[first] < 2 and self.by_anchor[first]:
                truth[first] = Role.STORY
        return show, truth


def sentences_of(show):
    """Each written sentence with its line."""
    sentences = list(split(show.transcript.words)) if show.transcript else []
    places = show.lines_at([Span(one[0].span.start, one[-1].span.end) for one in sentences])
    return [(one, show.lines[place]) for one, place in zip(sentences, places, strict=True)]


def texts_of(shows):
    return [spell(one) for show in shows if show.transcript for one in split(show.transcript.words)]


def remixes(recordings, rng):
    """Shows of news, and shows of none. Adverts are lent only by what is never scored."""
    pieces = [pieces_of(one) for one in recordings]
    lent = [
        own for one, own in zip(recordings, pieces, strict=True) if one.programme in ("invented", "assembled")
    ]
    adverts, news, others = (
        [spot for own in lent for spot in (*adverts_in(own), *trailers_from(own, rng))],
        [],
        [],
    )
    for episode, own in zip(recordings, pieces, strict=True):
        for _ in range(REMIXES.get(episode.programme, USUAL_REMIXES)):
            news.append(remix(episode, own, rng, [adverts[at] for at in rng.integers(len(adverts), size=2)]))
        for _ in range(int(CONVERSATIONS.get(episode.programme, USUAL_CONVERSATIONS) + rng.random())):
            news.append(remix(episode, own, rng, shape=CONVERSATION))
        others.append(no_news(episode, own, rng))
    return list(filter(None, news)), list(filter(None, others))


def lesson(show, weights, rng, sentences=(), reader=None):
    """In some, an advertiser or a reporter is taken for an anchor, which the roles must bring to light."""
    hosts = show.hosts(show.speeches)
    mistaken = [voice for voice in sorted(show.advertisers() - hosts) if rng.random() < 0.15]
    seconds = Counter()
    for one in show.speeches:
        seconds[one.voice] += one.seconds * (one.voice not in hosts)
    # The likeliest mistake is the voice that has most to say.
    rivals = [voice for voice, heard in seconds.most_common(3) if heard]
    # Only words can tell a reporter from a presenter phrase by phrase.
    if rivals and sentences and rng.random() < 0.2:
        mistaken.append(rivals[0] if rng.random() < 0.6 else rng.choice(rivals))
    return Lesson(show, Phrases(show.speeches, sentences), hosts.union(mistaken), weights, reader)


def worded_lesson(show, weights, rng, reader):
    """As if a recogniser had lost a few turns and, in every second show, skipped questions."""
    sentences, skipping = sentences_of(show), rng.random() < 0.5
    turns = np.cumsum([True, *(a.speaker != b.speaker for (_, a), (_, b) in pairwise(sentences))])
    luck = rng.random(turns[-1] + 1)[turns]
    kept = [
        sentence
        for (sentence, line), own in zip(sentences, luck, strict=True)
        if own > (0.6 if skipping and line.role == Role.QUESTION and line.end - line.start < 8 else 0.02)
    ]
    return lesson(show, weights, rng, kept, None if rng.random() < WITHOUT_ENCODER else reader)


class Casting:
    """A show's voices, of which some are taken for anchors already, rightly or not."""

    def __init__(self, lesson, speeches, is_news, rng):
        self.show, self.is_news, self.floor = lesson.show, is_news, anchors.Floor(speeches)
        self.phrases = phrases = Phrases(speeches, lesson.phrases.sentences)
        self.worth = 0.3 if lesson.show.programme == "invented" else 3 if lesson.is_recording else 1
        floor, hosts = self.floor, lesson.show.hosts(speeches)
        self.heard = anchors.voice_features(floor) | anchors.by_prosody(floor, phrases, lesson.sound)
        self.is_host, seconds = np.isin(floor.ids, list(hosts)), self.heard["seconds"]
        # A scrap of a presenter's voice is an anchor's, but no lesson in what a main anchor is like.
        self.scraps = self.is_host & (seconds < (seconds * self.is_host).max() / 2)
        order = [voice for voice in np.argsort(-seconds) if self.is_host[voice]]
        anyone = rng.choice(len(seconds), p=seconds / seconds.sum())
        choices = [order[: count + 1] for count in range(len(order))][:3]
        choices += [order[1:], order[1:2]][: len(order) - 1] + [[anyone]] * (
            anyone not in order and rng.random() < 0.5
        )
        masks = [np.isin(range(len(seconds)), some) for some in [[], *choices]]
        self.beside = [(mask, anchors.beside_anchors(floor, mask)) for mask in masks if not mask.all()]
        self.script = Script(phrases, self._heard_phrases(rng), lesson.show.language, lesson.reader)

    def _heard_phrases(self, rng):
        """How much of a voice is transcribed must say nothing of whether it presents."""
        heard, phrases = np.zeros(len(self.phrases), bool), self.phrases
        for voice in self.floor.ids:
            turns = [one.span for one in phrases.speeches if one.voice == voice]
            for span in [turns, stretches.auditions(turns), []][rng.choice(3, p=[0.5, 0.35, 0.15])]:
                heard |= (phrases.end > span.start / RATE) & (phrases.start < span.end / RATE)
        return heard

    def parts(self, wording):
        says = self.script.by_phrase(self.script.says(wording), 0)
        features = self.heard | anchors.by_wording(self.floor, self.phrases, says)
        for chosen, beside in self.beside:
            presents = self.is_host * 1 if chosen.any() else np.where(self.scraps, -1, self.is_host)
            is_news = np.full(len(chosen), -1 if chosen.any() else self.is_news * 1)
            # One voice of a hundred is as much a lesson in being news as one of two.
            share = features["share"]
            is_news[share < share.max() / 3] = -1
            yield features | beside, ~chosen, np.column_stack([presents, is_news]), self.worth
