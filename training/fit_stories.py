"""Fit bnsumd/stories/weights.npz. Needs ../shared, ffmpeg, the `training` extra and the text encoder.

    python -m training.fit_stories WORK_DIR

The first run dubs and assembles the shows into WORK_DIR, which takes about half an hour. A fit takes five
minutes.
"""

import re
import sys
import zlib
from dataclasses import replace
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression

from bnsumd.stories import leads, prosody, roles, titles
from bnsumd.stories.decoder import Role
from bnsumd.stories.phrases import Phrases
from bnsumd.stories.weights import SHIPPED, Grammar, Linear, Weights, table
from bnsumd.transcripts.transcript import spell
from training import corpus, invented, lessons, networks
from training.networks import binary, fit_classifier, fit_network
from training.workshop import Workshop, is_held_out

BY_EAR = {"width": 80, "layers": 3, "members": 3, "epochs": 16, "dropout": 0.3}
WITH_WORDS = {"width": 64, "layers": 4, "members": 4, "epochs": 8, "dropout": 0.4, "decay": 0.3}
PRESENTERS = {
    "width": 64,
    "members": 3,
    "epochs": 20,
    "batch": 128,
    "dropout": 0.1,
    "decay": 0.03,
    "blind": 0,
}
GIST = {"width": 24, "members": 3, "epochs": 10, "decay": 0.3, "batch": 16}
FOLDS = 3
CASTING_ROUNDS = 2  # of further remixes, only for the presenters. A show is just one lesson in who presents.
WORDING = {"width": 128, "epochs": 6, "noise": 0.5, "batch": 256}
# The worth of a sentence in the fit of the wording. The scarcer real programmes count double.
WORDING_WORTH, USUAL_WORDING_WORTH = {"invented": 0.6, "world": 0.8}, 2


def fit_linear(parts, names, strength=0.05):
    """From (features, chosen rows, targets, worth) for each show."""
    names = np.array(names)
    x = np.vstack([table(features, names, len(rows))[rows] for features, rows, *_ in parts])
    y = np.concatenate([targets[rows] for _, rows, targets, _ in parts])
    worth = np.concatenate([np.full(rows.sum(), worth) for _, rows, _, worth in parts])
    mean, scale = x.mean(0), x.std(0) + 1e-6
    model = LogisticRegression(C=strength, max_iter=500).fit((x - mean) / scale, y, worth)
    slopes = model.coef_[0] / scale
    return Linear(names, np.r_[slopes, model.intercept_[0] - slopes @ mean].astype(np.float32))


def fit_prosody(recordings):
    """Pitch and energy tell of stories only in real audio, but a dub's sentences start and end naturally."""
    sentences, real = [], []
    for show in recordings:
        if show.programme in ("bulletins", "invented"):
            one = lessons.Lesson(show, Phrases(show.speeches), show.hosts(show.speeches), None)
            found, is_real = prosody.measure(one.phrases), show.programme == "bulletins"
            real += [(one, found)] * is_real
            sentences += [(found, one.within, one.opens, 1 if is_real else 0.1)] * show.has_sentences
    sentence, parts = fit_linear(sentences, sorted(sentences[0][0])), []
    for one, found in real:
        rows = one.within & np.isin(one.roles, [Role.STORY, Role.LEAD, Role.CONTINUATION])
        odds = prosody.sentence_odds(one.phrases, found, sentence)
        parts.append(
            (prosody.against_other_sentences(one.phrases, found, odds), rows, one.roles == Role.STORY, 1)
        )
    return SimpleNamespace(sentence=sentence, onset=fit_linear(parts, sorted(parts[0][0]), 0.03))


def labelled_sentences(show):
    """Each as its text, its role, whether it is a gist, and its worth. Of reports, a sample will do."""
    found, before, worth = [], None, WORDING_WORTH.get(show.programme, USUAL_WORDING_WORTH)
    for words, line in lessons.sentences_of(show):
        text, opens, before = spell(words), line.opens and line is not before, line
        if line.role != Role.REPORT or show.programme == "invented" or zlib.crc32(text.encode()) % 5 == 0:
            role = Role.STORY if opens else line.role
            found.append((text, role, line.gist, worth if line.by_host else worth / 2))
    return found


def fit_wording(sentences, reader):
    texts, role, gist, worth = zip(*sentences, strict=True)
    targets = np.column_stack([role, gist]).astype(int)
    return fit_classifier(
        reader, texts, targets, worth, networks.roles_and_one_more, len(Role) + 1, **WORDING
    )


def link_openings(programmes):
    """Each way to open a gist, and whether those words are just its link."""
    found = []
    for programme in programmes:
        for link, rest in programme.gists():
            sentence = f"{link} {rest}".strip()
            found += [(sentence[:at], at <= len(link) + 1) for at in titles.openings(sentence)]
        # A recogniser often runs a reporter's name into the next lead.
        credits = [
            text for role, text in programme.lines if role == "credit" and len(text) < titles.LONGEST_LINK
        ]
        found += [(f"{text.rstrip('.')}, ", True) for text in credits]
    return found


def fit_link(programmes, reader):
    texts, is_link = zip(*link_openings(programmes), strict=True)
    return fit_classifier(
        reader, texts, np.array(is_link), np.ones(len(texts)), binary, 1, width=16, epochs=30, batch=32
    )


def fit_gist(taught, weights, rng):
    """Some leads are cut off before their news, and some are no lead at all. Those have no gist."""
    parts = []
    for one, show, truth in taught:
        ends = roles.score(one.heard, show, weights)[1]
        starts = np.flatnonzero(truth == Role.STORY)
        others = (
            show.rows
            & show.is_read
            & np.isin(truth, [Role.CREDIT, Role.GREETING, Role.SIGN_OFF, Role.QUESTION])
        )
        cuts = show.rows & show.is_read & (truth == Role.LEAD) & (rng.random(len(truth)) < 0.06)
        others &= rng.random(len(truth)) < 0.15 * len(starts) / (others.sum() + 1)
        told = []
        for first, limit in pairwise([*sorted({*starts, *np.flatnonzero(others | cuts)}), len(truth)]):
            telling = leads.telling_of(show, first, limit)
            is_cut = limit < len(truth) and cuts[limit]
            if not cuts[first] and (one.gist[telling.places].any() or others[first] or is_cut):
                told.append(telling)
        parts.append((*leads.gist_features(show, ends, told), one.gist * 1, one.worth))
    return fit_network(parts, binary, 1, **GIST)


def fit_grammar(taught, strength):
    """Each row's own score already holds much of this, so all is taken against chance, and tempered."""
    counts, seconds = np.full((len(Role), len(Role)), 0.5), []
    for one, show, truth in taught:
        np.add.at(counts, (truth[show.rows][:-1], truth[show.rows][1:]), 1)
        for first, limit in pairwise([*np.flatnonzero((truth == Role.STORY) & one.by_anchor), len(truth)]):
            last = first + np.argmin(np.r_[one.by_anchor[first:limit], False]) - 1
            seconds.append(one.phrases.end[last] - one.phrases.start[first])
    transitions = counts / counts.sum(1, keepdims=True) / (counts.sum(0) / counts.sum())
    grid = np.geomspace(1, 400, 40)
    lengths = stats.lognorm(*stats.lognorm.fit(seconds, floc=0)).pdf(grid) / stats.expon(
        0, np.mean(seconds)
    ).pdf(grid)
    long = grid > np.median(seconds)
    lengths[long] = np.minimum.accumulate(lengths[long])  # the two tails would cross again
    return Grammar(transitions**strength, grid, lengths**0.7)


def day_of(show):
    """Its fold, where the episodes of a day go together."""
    return zlib.crc32(re.sub(r"(?<=\d{8}).*", "", show.name).encode()) % FOLDS


def programme_of(show):
    """Its fold, where whole programmes go together."""
    real = (*corpus.MAGAZINES, *corpus.TALK)
    return real.index(show.programme) % FOLDS if show.programme in real else day_of(show)


class Course:
    """All the lessons that some recordings give. A fit may leave some shows out."""

    def __init__(self, recordings, workshop, words=True):
        rng = np.random.default_rng(0)
        self.prosody = sound = fit_prosody(recordings)
        self.reader = reader = workshop.reader(lessons.texts_of(recordings))
        remixed, no_news = lessons.remixes(recordings, rng)
        shows = [show for show in recordings + remixed if show.hosts(show.speeches)]
        worded = [show for show in shows if words and show.transcript and show.transcript.words]
        worded += [
            show for show in worded if isinstance(show, corpus.Episode)
        ]  # again, with other words lost
        workshop.reader(lessons.texts_of(worded + no_news))
        self.sentences = [(show, labelled_sentences(show)) for show in recordings]
        heard = [lessons.lesson(show, sound, rng) for show in shows]
        self.by_ear = [one for one in heard if one.show.is_audible]
        read = (lessons.worded_lesson(show, sound, rng, reader) for show in worded)
        self.with_words = [one for one in read if one.script.texts]
        others = [lessons.lesson(show, sound, rng) for show in no_news]
        others += [
            lessons.worded_lesson(show, sound, rng, reader) for show in no_news if words and show.transcript
        ]
        news = heard + [one for one in self.with_words if one.reader]
        for _ in range(CASTING_ROUNDS):
            more, _ = lessons.remixes([one for one in recordings if one.programme != "invented"], rng)
            news += [lessons.lesson(show, sound, rng) for show in more if show.hosts(show.speeches)]
        self.castings = [
            lessons.Casting(one, speeches, is_news, rng)
            for some, is_news in ((news, True), (others, False))
            for one in some
            for speeches in [one.show.speeches, *([one.show.recast()] if one.is_recording else [])]
        ]

    def wordings(self, takes):
        """The wording for all, and a way to get one that has not met a show.

        The networks must learn how unsure the wording is on air. So each show is read by one that knows other
        days of its programme, or only other programmes.
        """

        def fitted(wanted):
            some = [one for show, own in self.sentences if takes(show) and wanted(show) for one in own]
            return fit_wording(some, self.reader)

        without = {
            (fold_of, fold): fitted(lambda show, fold_of=fold_of, fold=fold: fold_of(show) != fold)
            for fold_of in (day_of, programme_of)
            for fold in range(FOLDS)
        }
        rng = np.random.default_rng(0)

        def stranger_to(show):
            fold_of = day_of if rng.random() < 0.5 else programme_of
            return without[fold_of, fold_of(show)]

        return fitted(lambda show: True), stranger_to

    def fit(self, takes=lambda show: True, **changes):
        """Without lessons with words, the weights work only by ear. `changes` are to the larger networks."""
        wording, stranger_to = self.wordings(takes) if self.with_words else (None, lambda show: None)
        castings = [
            part for one in self.castings if takes(one.show) for part in one.parts(stranger_to(one.show))
        ]
        heard = [(one, one.heard, one.roles) for one in self.by_ear if takes(one.show)]
        read = [(one, *one.read(stranger_to(one.show))) for one in self.with_words if takes(one.show)]
        weights = Weights(
            sentence=self.prosody.sentence,
            onset=self.prosody.onset,
            wording=wording,
            link=fit_link(filter(takes, invented.programmes().values()), self.reader),
            presenters=fit_network(castings, binary, 2, **PRESENTERS | changes),
            by_ear=fit_by_ear(heard, changes),
            by_ear_grammar=fit_grammar(heard, 0.3),
            with_words=read and fit_with_words(read, changes),
            with_words_grammar=read and fit_grammar(read, 0.2),
            gist=None,  # it is fitted on what the others find
        )
        recorded = [each for each in heard + read if each[0].is_recording]
        return replace(weights, gist=fit_gist(recorded, weights, np.random.default_rng(0)))


def fit_by_ear(taught, changes):
    parts = []
    for one, show, truth in taught:
        opens = np.where(one.within & one.show.has_sentences, one.opens, -1)
        parts.append((show.features, show.rows, np.column_stack([truth, opens]), one.worth))
    return fit_network(parts, networks.roles_and_one_more, len(Role) + 1, **BY_EAR | changes)


def fit_with_words(taught, changes):
    parts = [(show.features, show.rows, truth, one.worth) for one, show, truth in taught]
    return fit_network(parts, networks.roles, len(Role), **WITH_WORDS | changes)


if __name__ == "__main__":
    workshop = Workshop(sys.argv[1])
    held_out = [one for one in corpus.in_other_voices(workshop) if is_held_out(one.name)]
    recordings = corpus.for_fitting(workshop) + held_out
    Course(recordings, workshop).fit().save(SHIPPED)
    print(f"Fitted on {len(recordings)} recordings: {SHIPPED.stat().st_size} bytes.")
