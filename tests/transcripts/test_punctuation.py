from itertools import pairwise

import numpy as np
import pytest

from bnsumd.diarization.features import HOP
from bnsumd.diarization.segment import Diarization, Segment
from bnsumd.span import Span, samples
from bnsumd.transcripts.captions import spread, timed_words
from bnsumd.transcripts.punctuation import Pauses, mark_sentences, split
from bnsumd.transcripts.transcript import Cue, Transcript, Word, spell
from tests.rigs.spoken import phrase


def test_a_first_word_that_is_timed_within_a_sting_starts_where_the_talk_does():
    heard = [(0, 2, 0, 0.9), (2, 3, None, 0), (3, 3.1, 0, 0.4), (3.1, 4.2, None, 0), (4.2, 7, 0, 0.9)]
    segments = [Segment(Span.from_seconds(a, b), voice, talk=talk) for a, b, voice, talk in heard]
    said = [(0, 2, " Resign."), (3, 4.5, " Chile's"), (4.5, 7, " government.")]
    words = [Word(Span.from_seconds(a, b), text) for a, b, text in said]
    marked = mark_sentences(words, Pauses(Diarization(segments, {}, samples(7))))
    assert marked[1].span.start == samples(4.2)


def read(text, pace=0.06):
    """The cues and pauses of a text in which | is a short pause, and || a long one. / only ends a cue."""
    cues, segments, at = [], [], 0.5
    for sentence in text.split("||"):
        for part in sentence.split("|"):
            start = at
            for line in part.split("/"):
                cues.append(Cue(Span.from_seconds(at, at := at + pace * len(line)), line))
            segments.append(Segment(Span.from_seconds(start, at), 0, talk=1))
            at += 0.35
        at += 0.75
    return cues, Pauses(Diarization(segments, {}, samples(at)))


@pytest.mark.parametrize(
    "text",
    [
        "The burn is set for 7.49 p.m.|Eastern time on Thursday.#|It takes a minute.",
        "It went to the U.S.|Senate, and to George W.|Bush in St.|Louis.#|He signed it.",
        "It is a blow to the U.S.||military.#|The talks are in the U.S.#/The envoy left.",
        "They met in the U.K.#||Police were there.",
        "The storm is still north of||Puerto Rico, said||President Lee.#/It is weak.",
        "THE STORM IS STILL NORTH OF||PUERTO RICO.#/IT IS WEAK.",
        "the storm is north of||puerto rico.#/it is weak.#|the u.s.|navy left.",
        "It was, she said...||a mistake.#|The toll rose to 24.#/Rescuers are there.",
        "The port has been closed#||The mayor says that it will open soon.",
        "Die Wahl ist am 14.|März in der Stadt.#|Er sagte: „Wir sind bereit.“#/Sie ist es nicht.",
    ],
)
def test_sentences_end_where_a_reader_would_say(text):
    cues, pauses = read(text.replace("#", ""))
    wanted = [" ".join(each.replace("|", " ").replace("/", " ").split()) for each in text.split("#")]
    assert list(map(spell, split(mark_sentences(spread(cues), pauses)))) == wanted


def test_a_stretch_in_which_the_recogniser_left_out_the_stops_is_still_parted():
    clause = "the council met on monday to talk about the ferry|and what it will cost to run each year"
    cues, pauses = read("||".join(["It is six. Here is the news. The port is shut."] * 5 + [clause] * 10))
    found = list(map(spell, split(mark_sentences(spread(cues), pauses))))
    assert found[15:] == [clause.replace("|", " ")] * 10


@pytest.mark.parametrize(
    ("pace", "text"),
    [
        (
            0.25,
            "市议会批准了渡轮预算||港口将从下周起关闭 工人计划罢工||暴风雨造成三座桥梁受损/学校停课两天",
        ),
        (
            0.2,
            "市議会はきょう|新しい予算案を可決しました||港は来週から/閉鎖される予定です||台風で橋が壊れ、学校は休みです",
        ),
        (0.1, "สภาเมืองอนุมัติงบประมาณเรือข้ามฟากวันนี้||ท่าเรือจะปิดสัปดาห์หน้า คนงานเตรียมหยุดงาน||พายุทำให้สะพานเสียหาย"),
        (
            0.07,
            "the council has approved|the new budget for the ferry||the port will be closed from/next week"
            "||a storm has damaged three/bridges and two schools are shut",
        ),
    ],
)
def test_subtitles_with_no_stops_give_their_sentences(pace, text):
    words = timed_words(*read("||".join([text] * 4), pace))
    joint = " " if text.isascii() else ""
    wanted = [each.replace("|", joint).replace("/", joint) for each in text.split("||")] * 4
    assert list(map(spell, split(words))) == wanted and spell(words) == " ".join(wanted)


@pytest.mark.parametrize(("change", "parting"), [(None, 3.1), (2.76, 2.76), (3.24, 3.24)])
def test_guessed_sentences_that_run_together_part_at_a_near_phrase_or_where_it_is_quiet(change, parting):
    energy = np.where(np.arange(300) == 155, -50, -20)
    edges = [0, samples(change), samples(6)] if change else [0, samples(6)]
    segments = [
        phrase(Span(start, end), voice, energy=energy[start // HOP : end // HOP])
        for voice, (start, end) in enumerate(pairwise(edges))
    ]
    cues = [
        Cue(Span.from_seconds(0, 3), "The port is closed to it."),
        Cue(Span.from_seconds(3, 6), "It is to open soon."),
    ]
    pauses = Pauses(Diarization(segments, {}, samples(6)))
    transcript = Transcript(tuple(mark_sentences(spread(cues), pauses, {6: samples(0.6)})))
    assert list(split(transcript.words))[1][0].span.start == samples(parting)
    assert transcript.text(Span(0, samples(parting))) == cues[0].text
