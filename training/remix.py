"""Real stories in other formats than their own, so that the story finder learns more than a few shows.

A remix edits what the diarizer heard and no audio: it drops, reorders and recasts whole sentences.
"""

from dataclasses import dataclass, replace
from itertools import dropwhile, groupby, pairwise, takewhile

import numpy as np

from bnsumd.diarization.embeddings import unit
from bnsumd.diarization.features import HOP
from bnsumd.diarization.resegmentation import Speech
from bnsumd.diarization.segment import pack
from bnsumd.span import RATE, Span, samples
from bnsumd.stories.decoder import Role
from bnsumd.transcripts.punctuation import split
from bnsumd.transcripts.transcript import Transcript
from training.corpus import Labelled, Line

OPENING_FRAMES = 90  # that a reader raises at the start of a story


@dataclass(frozen=True)
class Format:
    """One of each tuple is drawn for a show. The numbers are chances."""

    stories: tuple
    reported: tuple  # the share of stories that keep their report
    report_seconds: tuple
    brisk: float  # short leads
    credited: float
    staff: tuple = (0,)  # how many voices share the reports; 0 keeps their own
    discussed: bool = False  # the presenters talk each story over, in place of a report


ITEM = Format((1,), (1,), (60, 999), 0.3, 0.3)
NEWSCAST = Format((2, 3, 4, 6, 8), (0.6, 1, 1), (14, 20, 30), 0.7, 0.1, (0, 2, 3, 9, 9))
ENDLESS = 40  # stories, which an episode has only if it repeats them
BULLETIN = Format((2, 3, 4, 4, 6, 6, 9, 14, ENDLESS), (0, 0, 0.3), (20, 40), 0.25, 0)
MAGAZINE = Format((2, 3, 6, 9), (0.8, 1), (60, 999), 0.1, 0.5)
CONVERSATION = Format((3, 4, 6, 9), (0.6, 1), (15, 60, 150, 999), 0.2, 0, discussed=True)
FORMATS, SHARES = (ITEM, NEWSCAST, BULLETIN, MAGAZINE), (0.3, 0.27, 0.26, 0.17)
READERS = {"one": 0.58, "in turn": 0.22, "freely": 0.1, "relieved": 0.1}  # how presenters share the stories


@dataclass(frozen=True)
class Piece:
    """A line with its phrases and words, and what a remix does to it."""

    line: Line
    phrases: list
    words: list
    gap: float  # before it
    music: bool = False  # in that gap
    bed: bool = False  # whether music is put under it
    lift: int = 0  # steps of pitch


def pieces_of(episode):
    phrases = [one for speech in episode.speeches for one in speech.phrases]
    music = {speech.phrases[0].span for speech in episode.speeches if speech.after_music}
    sentences = list(split(episode.transcript.words)) if episode.transcript else []
    own, said = ([[] for _ in episode.lines] for _ in range(2))
    for index, one in zip(episode.lines_at([one.span for one in phrases]), phrases, strict=True):
        own[index].append(one)
    for index, one in zip(
        episode.lines_at([Span(s[0].span.start, s[-1].span.end) for s in sentences]), sentences, strict=True
    ):
        said[index] += one
    pieces, end = [], 0
    for line, heard, words in zip(episode.lines, own, said, strict=True):
        if heard:
            pieces.append(
                Piece(line, heard, words, (heard[0].span.start - end) / RATE, heard[0].span in music)
            )
            end = heard[-1].span.end
    return pieces


def adverts_in(pieces):
    spots = groupby(pieces, lambda one: one.line.role == Role.ADVERT and one.line.speaker)
    return [list(run) for speaker, run in spots if speaker and not speaker.startswith("host")]


def trailers_from(pieces, rng):
    """Much of what comes before a podcast is a trailer: half a minute of any voices, over music."""
    brief = [one for one in pieces if one.line.end - one.line.start < 15]
    for first in rng.integers(len(brief), size=2) if brief else ():
        seconds = np.cumsum([one.line.end - one.line.start for one in brief[first:]])
        yield [
            _recast(one, f"trailer {one.line.speaker}", Role.ADVERT, gap=0.3, music=False, bed=True)
            for one in brief[first : first + 1 + np.searchsorted(seconds, rng.uniform(8, 30))]
        ]


def no_news(episode, pieces, rng):
    """A lecture or a long interview, made of what reporters and guests say. None if there is too little."""
    is_lecture = rng.random() < 0.5
    talk = [
        _recast(one, "host" if is_lecture or one.line.by_host else "guest", Role.CONTINUATION, music=False)
        for one in pieces
        if one.line.reports or (one.line.role == Role.QUESTION and not is_lecture)
    ]
    if sum(one.line.end - one.line.start for one in talk) < 300 or not any(one.line.by_host for one in talk):
        return None
    talk = [replace(one, gap=min(one.gap, rng.uniform(0.4, 1.2))) for one in talk] * rng.integers(2, 4)
    first = next(index for index, one in enumerate(talk) if one.line.by_host)
    return _assembled(episode, talk[first:], True, "", rng)


def remix(episode, pieces, rng, adverts=(), shape=None):
    """None if the episode has nothing for the format that was drawn. `adverts` are of other shows."""

    def chance(share):
        return rng.random() < share

    real, shape = episode.programme == "bulletins", shape or FORMATS[rng.choice(len(FORMATS), p=SHARES)]
    stories = _stories(pieces)
    # In their own order, neighbouring stories are often on one subject, and so harder to tell apart.
    places = np.roll(range(len(stories)), rng.integers(99)) if chance(0.6) else rng.permutation(len(stories))
    stories = [stories[index] for index in places]
    if shape.reported == (1,):
        stories = [story for story in stories if any(one.line.reports for one in story)]
    count = rng.choice(shape.stories)
    stories = (stories * (ENDLESS if count == ENDLESS else 1))[:count]
    if not stories:
        return None
    bed = rng.choice(["", "host", "all", "some"], p=[0.62, 0.1, 0.15, 0.13])
    if len(stories) == 1 and chance(0.45) and (package := _without_host(stories[0])):
        return _assembled(episode, package, True, bed, rng)

    reported, longest = rng.choice(shape.reported), rng.choice(shape.report_seconds)
    is_brisk, credited, staff = chance(shape.brisk), chance(shape.credited), rng.choice(shape.staff)
    readers = rng.choice(list(READERS), p=list(READERS.values())) if len(stories) > 3 else "one"
    readers = rng.choice(["one", "in turn", "freely"]) if shape.discussed else readers
    relief = (len(stories) + 1) // 2 if chance(0.5) else len(stories) - rng.integers(2, 4)
    stings = rng.choice([0, 0.3, 1], p=[0.5, 0.15, 0.35] if bed in ("host", "all") else [0.82, 0.09, 0.09])
    # A dub's reader knows nothing of the stories. Real ones pause and lift their voice, more or less.
    marked = 0 if real or chance(0.2) else rng.uniform(0.5, 1.2)

    interrupted = rng.choice([0, 0.2, 0.5])
    runs = [list(run) for _, run in groupby(pieces, lambda one: one.line.speaker)]
    bites = [run for run in runs if all(one.line.role == Role.REPORT and not one.line.reports for one in run)]

    before = pieces[: next(index for index, one in enumerate(pieces) if one.line.opens)]
    opening = [one for one in before if one.line.role == Role.GREETING][: rng.choice([0, 1, 2, 9])]
    closing = [one for one in pieces if one.line.role == Role.SIGN_OFF][: rng.choice([0, 1, 2, 9])]
    if len(stories) > 3 and chance(0.25):
        opening = [one for one in before if one.line.role != Role.ADVERT]
    elif len(stories) > 3 and chance(0.2 if shape is BULLETIN else 0.4):
        sentences = 1 if shape is BULLETIN or chance(0.4) else 3
        trailed = stories[: rng.integers(2, 5)] if sentences == 1 else [one for one in stories if chance(0.7)]
        headlines = [one for story in trailed[:8] for one in _headline(story, sentences, rng)]
        headlines = (
            [replace(one, bed=True) for one in headlines] if sentences > 1 and chance(0.7) else headlines
        )
        opening = opening + headlines if chance(0.6) else headlines + opening
        closing = headlines + closing if sentences == 1 and chance(0.3) else closing
    if len(stories) == 1 and chance(0.7):
        opening = closing = []
    own_adverts = [list(run) for is_advert, run in groupby(pieces, _is_read_advert) if is_advert]

    def advert(share):
        if not chance(share * min(len(stories) / 3, 1) ** 2.5):
            return []
        spots = own_adverts if own_adverts and chance(0.5) else adverts_in(pieces) + list(adverts)
        picks = rng.permutation(len(spots))[: 1 + chance(0.35)]
        return [one for pick in picks for one in spots[pick]]

    order = [*advert(0.4), *_read_by("host", opening)]
    for number, story in enumerate(stories):
        seconds = longest * rng.uniform(0.7, 1.4) if chance(reported) else 0
        if staff and seconds and any(one.line.reports for one in story):
            story = _voiced_by(f"reporter{(number + rng.integers(staff - 1)) % staff}", story)
        story = _shortened(story, seconds, credited)
        story = _with_bite(story, bites, rng) if bites and chance(interrupted) else story
        story = _brisk(story, rng.uniform(6, 14)) if is_brisk else story
        story = _discussed(story, rng) if shape.discussed else story
        second = {"in turn": number % 2, "freely": chance(0.45), "relieved": number >= relief}.get(readers)
        if readers == "relieved" and number == relief and chance(0.6):
            order += _read_by("host", closing[:2])
        lead, *rest = _read_by("host2" if second else "host", story)
        gap = lead.gap if lead.gap < 2.5 and (real or not marked) else 0.4 + marked * rng.exponential(0.5)
        music, lift = chance(0.5 if number == 0 else stings), round(marked * rng.normal(7, 4))
        order += [replace(lead, gap=rng.uniform(1.5, 5) if music else gap, music=music, lift=lift), *rest]
        order += advert(0.06)
    order += [*_read_by("host", closing), *advert(0.2)]
    show = _assembled(episode, order, (real or marked > 0) and not shape.discussed, bed, rng)
    return replace(show, transcript=None) if count == ENDLESS else show


def _is_read_advert(piece):
    return piece.line.role == Role.ADVERT and piece.line.by_host


def _stories(pieces):
    stories = []
    for one in pieces:
        if one.line.opens:
            stories.append([])
        if stories and (one.line.role <= Role.CREDIT or one.line.role == Role.REPORT):
            stories[-1].append(one)
    return stories


def _without_host(story):
    """A report by itself is one story, which its reporter presents."""
    report = list(takewhile(lambda one: not one.line.by_host, dropwhile(lambda one: one.line.by_host, story)))
    if len(report) < 3:
        return None
    name, package, role = report[0].line.speaker, [], Role.LEAD
    for one in report:
        if one.line.speaker == name:
            one = replace(one, line=replace(one.line, speaker="host", role=role, opens=not package))
        else:
            role = Role.CONTINUATION
        package.append(one)
    return package if role != Role.LEAD else None


def _read_by(reader, pieces):
    """Whoever speaks first becomes `reader`, and any other presenter becomes the other one."""
    other = "host2" if reader == "host" else "host"
    names = {one.line.speaker: other for one in pieces if one.line.by_host}
    names |= {one.line.speaker: reader for one in pieces[:1] if one.line.by_host}
    return [
        replace(one, line=replace(one.line, speaker=names.get(one.line.speaker, one.line.speaker)))
        for one in pieces
    ]


def _discussed(story, rng):
    """The lead, and then what its reporters and guests say, shared out between two presenters."""
    lead = list(takewhile(lambda one: one.line.by_host, story))
    talk = [one for one in story[len(lead) :] if one.words and one.line.role != Role.CREDIT]
    turns = np.cumsum(rng.random(len(talk)) < rng.uniform(0.15, 0.5))
    speakers = "host of the discussion", story[0].line.speaker
    return [one for one in lead if one.line.opens or one.line.role != Role.HAND_OVER] + [
        _recast(one, speakers[turn % 2], Role.QUESTION, gap=min(one.gap, 1), music=False)
        for one, turn in zip(talk, turns, strict=True)
    ]


def _recast(piece, speaker, role, **changes):
    line = replace(piece.line, speaker=speaker, role=role, opens=False, gist=False, reports=False)
    return replace(piece, line=line, **changes)


def _headline(story, sentences, rng):
    """Its gist. On television it is a few sentences from anywhere in the story, and perhaps a sound bite."""
    chosen = [one for one in story if one.line.gist]
    if sentences > 1:
        said = [one for one in story if one.words and (one.line.reports or one.line.role == Role.LEAD)]
        picks = np.sort(rng.permutation(len(said[:10]))[: rng.integers(1, sentences + 1)])
        chosen = (chosen if rng.random() < 0.5 else []) + [said[at] for at in picks if not said[at].line.gist]
    bites = [one for one in story if one.line.role == Role.REPORT and not one.line.reports]
    return [
        _recast(one, "host", Role.HEADLINES, gap=rng.uniform(0.4, 1.2), music=False) for one in chosen
    ] + [
        _recast(one, one.line.speaker, Role.HEADLINES, music=False)
        for one in bites[: sentences > 1 and rng.random() < 0.4]
    ]


def _with_bite(story, bites, rng):
    """The lead goes on after a sound bite."""
    count = len(list(takewhile(lambda one: one.line.role == Role.LEAD, story)))
    told = max((index + 1 for index, one in enumerate(story) if one.line.gist), default=1)
    if told >= count:
        return story
    cut = rng.integers(told, count)
    rest = list(takewhile(lambda one: one.line.by_host, story[cut:]))
    resumed = [_recast(one, one.line.speaker, Role.CONTINUATION) for one in rest]
    return story[:cut] + bites[rng.integers(len(bites))] + resumed + story[cut + len(rest) :]


def _brisk(story, seconds):
    """With a lead of about so many seconds, or as many as its gist needs."""
    gist = max((one.line.end for one in story if one.line.gist), default=0)
    end = max(story[0].line.start + seconds, gist)
    return [one for one in story if one is story[0] or one.line.role != Role.LEAD or one.line.end <= end]


def _voiced_by(reporter, story):
    """With one voice for all of its report, and no sound bites or questions."""
    lead = list(takewhile(lambda one: one.line.by_host, story))
    report = [replace(one, line=replace(one.line, speaker=reporter)) for one in story if one.line.reports]
    return lead + report + [one for one in story[-1:] if one.line.role == Role.CREDIT]


def _shortened(story, seconds, credited):
    """The lead, and about so many seconds of what follows it."""
    lead = list(takewhile(lambda one: one.line.by_host, story))
    rest = [one for one in story[len(lead) :] if one.line.role != Role.CREDIT]
    count = int(np.searchsorted(np.cumsum([0] + [one.line.end - one.line.start for one in rest]), seconds))
    kept = rest[:count]
    if kept and not any(one.line.reports for one in kept):  # the anchor goes on after a mere sound bite
        kept += takewhile(lambda one: not one.line.reports and one.line.role != Role.ANGLE, rest[count:])
    while kept and kept[-1].line.role in (Role.QUESTION, Role.ANGLE):
        kept.pop()
    if not kept:
        return [one for one in lead if one.line.role != Role.HAND_OVER] or lead
    return lead + kept + [one for one in story[-1:] if credited and one.line.role == Role.CREDIT]


def _assembled(episode, pieces, is_audible, bed, rng):
    sums = {}
    for one in pieces:
        sums[one.line.speaker] = sums.get(one.line.speaker, 0) + sum(
            phrase.embedding for phrase in one.phrases
        )
    others = [total for name, total in sums.items() if not name.startswith("host")]
    noise = unit(rng.standard_normal(len(pieces[0].phrases[0].embedding)))
    stranger = unit(noise + sum(map(unit, others[:2])))
    voices, lines, words, phrases, at = list(sums), [], [], [], 0
    # Edited news often goes from voice to voice with no pause, and has music under some voices or under all.
    tight = rng.random() < 0.4
    pace = 1 if tight else rng.lognormal(0.15, 0.35)
    # A report may have the sounds of its place, between and under its voices. They pass for music.
    natural = rng.random() < (0.4 if sum(one.line.opens for one in pieces) == 1 else 0.15)
    themed = [Role.GREETING, Role.HEADLINES] * (rng.random() < 0.3) + [Role.ADVERT] * (rng.random() < 0.5)
    # The diarizer sometimes takes one anchor for two, as when a bed or another microphone changes the sound.
    changed, drift, is_changed, has_bed = (
        rng.choice([0, 0.3], p=[0.8, 0.2]),
        rng.uniform(0.3, 0.7),
        False,
        False,
    )
    # Or the sound changes once and for all: after the opening, or at any time.
    moves_at = samples(rng.choice([0, rng.uniform(8, 50), rng.uniform(50, 300)], p=[0.82, 0.12, 0.06]))
    drift = rng.uniform(0.3, 1.4) if moves_at else drift  # it may as well be another announcer
    for before, one in pairwise([pieces[0], *pieces]):
        if natural and not one.line.by_host and rng.random() < 0.15:
            one = replace(one, gap=rng.uniform(1.5, 5), music=True)
        gap, speaker = np.clip(one.gap * pace, 0, 6), one.line.speaker
        if speaker != before.line.speaker or not lines:
            is_changed = speaker == "host" and rng.random() < changed
            has_bed = (
                bed == "all" or (bed == "host" and one.line.by_host) or (bed == "some" and rng.random() < 0.5)
            )
            has_bed |= natural and not one.line.by_host and rng.random() < 0.7
            if Role.ADVERT in (one.line.role, before.line.role):
                gap = max(gap, rng.uniform(0.3, 1.5))
            elif tight and not one.music:
                gap = max(rng.uniform(-0.2, 0.3), 0)
        is_changed = speaker == "host" and at < moves_at if moves_at else is_changed
        shift = at + samples(gap) // HOP * HOP - one.phrases[0].span.start
        lines.append(replace(one.line, start=one.line.start + shift / RATE, end=one.line.end + shift / RATE))
        words += [
            replace(word, span=Span(word.span.start + shift, word.span.end + shift)) for word in one.words
        ]
        for index, phrase in enumerate(one.phrases):
            if speaker == "host2" or is_changed:
                seconds, towards = np.linalg.norm(phrase.embedding), stranger - unit(sums[speaker])
                moved = phrase.embedding + seconds * towards * (drift * 0.7 if is_changed else 1)
                phrase = replace(phrase, packed_embedding=pack(unit(moved) * seconds))
            if one.lift and not index:
                codes = np.frombuffer(phrase.packed_contours, np.uint8).astype(int)
                pitch = codes[: 2 * OPENING_FRAMES : 2]
                pitch[pitch > 0] = (pitch[pitch > 0] + one.lift).clip(1, 111)
                phrase = replace(phrase, packed_contours=codes.astype(np.uint8).tobytes())
            span = Span(phrase.span.start + shift, at := phrase.span.end + shift)
            phrase = replace(
                phrase,
                span=span,
                voice=len(voices) if is_changed else voices.index(speaker),
                bed=max(phrase.bed, 0.9 * (has_bed or one.bed or one.line.role in themed)),
            )
            phrases.append((phrase, one.music and not index))
    speeches = []
    for phrase, music in phrases:
        if music or not speeches or speeches[-1].voice != phrase.voice:
            speeches.append(Speech(phrase.voice, [], music, False))
        speeches[-1].phrases.append(phrase)
    words.sort(key=lambda word: word.middle)
    transcript = episode.transcript and Transcript(tuple(words), episode.transcript.language)
    return Remix(episode.name, episode.programme, episode.language, speeches, lines, transcript, is_audible)


@dataclass
class Remix(Labelled):
    name: str
    programme: str
    language: str | None
    speeches: list
    lines: list
    transcript: Transcript | None
    is_audible: bool
