from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bnsumd.diarization.segment import Diarization, Segment
from bnsumd.models import Model
from bnsumd.span import Span, samples
from bnsumd.store import codec
from bnsumd.transcripts.captions import spread
from bnsumd.transcripts.recognition import is_sound
from bnsumd.transcripts.transcribe import TranscriptOptions, transcribe
from bnsumd.transcripts.transcript import Cue, Transcript, spell
from bnsumd.transcripts.whisper import Heard
from bnsumd.transcripts.windows import cut, untried
from tests.rigs.captions import vtt
from tests.tools.scripts import stories

SCRIPT = [text for story in stories()[:8] for text, _ in story]


def read_aloud():
    """With a breath after every ninth word, which is sometimes longer than the pause after a sentence."""
    phrases, at = [], samples(1)
    for words in map(str.split, SCRIPT):
        for first in range(0, len(words), 9):
            text = " ".join(words[first : first + 9])
            phrases.append(Cue(Span(at, at + len(text) * samples(0.06)), text))
            at = phrases[-1].span.end + samples(0.45 if text[-1] == "." else 0.2 + 0.1 * (len(text) % 5))
    return phrases, Diarization([Segment(phrase.span, 0, talk=1) for phrase in phrases], {}, at + samples(1))


PHRASES, DIARIZATION = read_aloud()
WORDS, WHOLE = spread(PHRASES), Span(0, DIARIZATION.length)
MADE_UP = [" Upon", " Yonder", " Realm", " Thereof", " Hence"]
VICTIM = WORDS[len(WORDS) // 2].span


class Whisper:
    """Hears the script. Like the real one, it starts a clip with a capital and ends it with a full stop."""

    least_context = 0

    def __init__(self):
        self.loads, self.clips, self.fault = 0, [], lambda words, clip, context: words
        self.guesses = {"en": 0.9, "cy": 0.1}

    def __call__(self, model, language):
        self.loads, self.model = self.loads + 1, model
        return self

    def encode(self, audio, context):
        self.clips.append(Span(*map(int, audio)))
        return self.clips[-1], context

    def languages(self, encoded):
        return self.guesses

    def decode(self, encoded, language, pace):
        return reversed([(place, self.hear(*one)) for place, one in enumerate(encoded)])

    def hear(self, clip, context):
        words = [word for word in WORDS if clip.start <= word.middle < clip.end]
        words[0] = replace(words[0], text=words[0].text[:2].upper() + words[0].text[2:])
        words[-1] = replace(words[-1], text=words[-1].text.rstrip(".,") + ".")
        words = [
            replace(word, span=Span(word.span.start - clip.start, word.span.end - clip.start))
            for word in self.fault(words, clip, context)
        ]
        return Heard(words, [-1.8 if word.text in MADE_UP else -0.2 for word in words])


@pytest.fixture
def whisper(monkeypatch):
    whisper = Whisper()
    monkeypatch.setattr("bnsumd.transcripts.whisper.Whisper", whisper)
    monkeypatch.setattr(
        "bnsumd.audio.decode.excerpts", lambda path, spans: (np.array([s.start, s.end]) for s in spans)
    )
    return whisper


def dictated(*wanted, known=None, path=Path("/nowhere/news.mp3"), model="base", **options):
    options = TranscriptOptions(model, **options)
    transcript = transcribe(path, DIARIZATION, lambda: wanted or [WHOLE], options, known)
    return codec.load(Transcript, codec.dump(Transcript, transcript))


def sentences(transcript):
    return "".join(word.text + "\n" * word.last for word in transcript.words).strip().split("\n ")


def looped(words, clip=None, context=None):
    return [replace(word, text=" the bank") for word in words]


def skipping(words):
    return words[:2] + words[14:]


def said_twice(words):
    end = words[6].span.end
    return [*words[:7], *(replace(word, span=Span(end, end)) for word in words[1:7]), *words[7:]]


def test_windows_join_without_a_seam_and_little_is_heard_twice(whisper):
    assert sentences(dictated()) == SCRIPT
    assert sum(clip.length for clip in whisper.clips) < 1.2 * WHOLE.length


@pytest.mark.parametrize("fault", [looped, skipping, said_twice, lambda words: []])
@pytest.mark.parametrize("until", [1, samples(30)])
def test_a_window_that_fails_is_heard_again_in_another_way(whisper, fault, until):
    whisper.fault = lambda words, clip, context: (
        fault(words) if clip.overlap(VICTIM) and context < until else words
    )
    assert sentences(dictated()) == SCRIPT


def test_a_made_up_phrase_among_likely_words_is_heard_again(whisper):
    def stray(words, clip, context):
        if context or not clip.overlap(VICTIM):
            return words
        made_up = [replace(word, text=text) for word, text in zip(words[2:], MADE_UP, strict=False)]
        return words[:2] + made_up + words[7:]

    whisper.fault = stray
    assert sentences(dictated()) == SCRIPT


def test_a_window_that_the_limit_on_tokens_cuts_short_is_heard_again(whisper):
    hear, end = whisper.hear, WORDS[-1].span

    def cut_short(clip, context):
        heard = hear(clip, context)
        return (
            replace(heard, words=heard.words[:-2], is_cut=True)
            if clip.overlap(end) and not context
            else heard
        )

    whisper.hear = cut_short
    assert sentences(dictated()) == SCRIPT


def test_what_always_fails_costs_only_the_words_around_it(whisper):
    whisper.fault = lambda words, clip, context: looped(words) if clip.overlap(VICTIM) else words
    words = dictated().words
    assert "the bank the bank" not in spell(words) and len(WORDS) - 40 < len(words) < len(WORDS)


def test_a_model_that_keeps_failing_is_given_up_early_until_another_is_chosen(whisper):
    whisper.fault, whisper.guesses = looped, {"cy": 1.0}
    garbled = dictated(Span(0, WHOLE.end // 2))
    assert not garbled.words and len(whisper.clips) <= 8
    assert dictated(known=garbled) == garbled and whisper.loads == 1
    whisper.fault = lambda words, clip, context: words
    assert sentences(dictated(known=garbled, model="small")) == SCRIPT


@pytest.mark.parametrize(("spoken", "usual"), [("en", None), ("cy", "cy")])
def test_a_known_language_has_no_trial_but_garbled_speech_is_not_retried(whisper, spoken, usual):
    whisper.fault, whisper.guesses = looped, {spoken: 1.0}
    assert not dictated(usual_language=usual).words
    assert len(whisper.clips) > 8 and sum(clip.length for clip in whisper.clips) < 1.2 * WHOLE.length


def test_only_newly_wanted_speech_is_recognised(whisper):
    middle = next(phrase.span.end for phrase in PHRASES[30:] if phrase.text[-1].isalpha())
    half = dictated(Span(0, middle))
    assert not half.words[-1].last
    assert dictated(Span(samples(20), middle + samples(0.3)), known=half) == half and whisper.loads == 1
    whisper.clips.clear()
    whole = dictated(known=half)
    assert [one.lower() for one in sentences(whole)] == [one.lower() for one in SCRIPT]
    assert min(whisper.clips).start >= middle


def test_a_transcript_stored_without_its_stretches_is_left_as_it_is(whisper):
    stored = '{"words":[{"span":{"start":0,"end":9},"text":" Hello.","last":true}],"language":"en"}'
    known = codec.load(Transcript, stored)
    assert dictated(known=known) == known and not whisper.loads


def test_a_ready_transcript_that_comes_later_wins_and_is_never_added_to(whisper, tmp_path):
    known = dictated(Span(0, samples(60)))
    (tmp_path / "news.vtt").write_text(vtt(PHRASES))
    published = dictated(known=known, path=tmp_path / "news.mp3")
    assert sentences(published) == SCRIPT
    assert dictated(known=published) == published and whisper.loads == 1


def test_the_usual_language_decides_only_a_close_call_and_a_stated_one_starts_afresh(whisper):
    assert dictated(usual_language="cy").language == "en"
    whisper.guesses = {"en": 0.4, "cy": 0.5}
    assert dictated(usual_language="en").language == "en"
    assert dictated(known=dictated(), language="en-GB").language == "en"


@pytest.mark.parametrize(
    ("spoken", "options", "here", "loads", "size"),
    [
        ("en", {}, {"base", "small"}, 1, "base"),
        ("cy", {}, {"base", "small"}, 2, "small"),
        ("cy", {"language": "cy"}, {"base", "small"}, 1, "small"),
        ("cy", {"usual_language": "cy"}, {"base", "small"}, 1, "small"),
        ("cy", {}, {"base"}, 1, "base"),
        ("cy", {"downloads": True}, {"base"}, 2, "small"),
        ("en", {}, {"small"}, 1, "small"),
        ("cy", {"model": "tiny"}, {"base", "small"}, 1, "tiny"),
    ],
)
def test_the_size_suits_the_language(whisper, monkeypatch, spoken, options, here, loads, size):
    monkeypatch.setattr(Model, "find", lambda model: model.name in here)
    monkeypatch.setattr(Model, "download", lambda model: here.add(model.name))
    whisper.guesses = {spoken: 1.0}
    transcript = dictated(**{"model": "auto"} | options)
    assert (whisper.loads, whisper.model, transcript.model) == (loads, size, size)
    assert sentences(transcript) == SCRIPT
    assert dictated(known=transcript, **{"model": "auto"} | options) == transcript and whisper.loads == loads


@settings(derandomize=True, max_examples=60)
@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(8, 400), st.sampled_from([0, 1, None])), max_size=20)
)
def test_windows_fit_the_model_and_hold_each_phrase_once(layout):
    segments, at = [], 0
    for pause, length, voice in layout:
        segments.append(Segment(Span(at + pause * 1600, at := at + (pause + length) * 1600), voice, talk=1))
    runs = untried(Diarization(segments, {}, at), [Span(0, at)], [])
    windows = [half for run in runs for window in cut(run, samples(26)) for half in window.halves()]
    assert sum(window.speech for window in windows) == sum(
        s.span.length for s in segments if s.voice is not None
    )
    assert all(window.clip.length <= samples(30) and window.clip.end <= at for window in windows)


@pytest.mark.parametrize(
    ("text", "log_probability", "language", "sound"),
    [
        ("The fund holds 1,000,000,000,000 dollars, very, very safely.", -0.2, "en", True),
        ("मंडी जिले में भारी बारिश से कई सड़कें बंद हैं", -0.5, "hi", True),
        ("पारी पार पार पार पार पार पार पार", -0.1, "hi", False),
        ("Thanks for watching. Thanks for watching. Thanks for watching.", -0.1, "en", False),
        ("heavy rain has closed many roads in the district", -0.3, "hi", False),
        ("the same is the other and one says that", -1.3, "en", False),
        ("bato bazali kozela mbula na mboka", -0.6, "ln", False),
        ("", 0, "en", False),
    ],
)
def test_loops_and_babble_are_told_from_speech(text, log_probability, language, sound):
    assert is_sound(text, log_probability, language) == sound
