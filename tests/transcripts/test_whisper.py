"""The real recogniser, with its smallest model and with those that users get."""

import json

import numpy as np
import pytest

from bnsumd import sample
from bnsumd.audio.decode import blocks
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.pipeline import Options, find_stories, run
from bnsumd.span import Span, samples
from bnsumd.transcripts.transcribe import TranscriptOptions
from bnsumd.transcripts.whisper import BATCH, Whisper, _batches
from tests.rigs.require import shared
from tests.rigs.spoken import whisper_model


@pytest.mark.parametrize("size", ["base", "small"])
def test_only_the_anchor_is_transcribed_and_clips_end_on_sentences(size):
    truth = json.loads(sample.EVENING.with_suffix(".json").read_text())
    settings = TranscriptOptions(whisper_model(size))
    result = run(sample.EVENING, Options(words=settings))
    analysis, transcript = result.analysis, result.transcript
    assert transcript.language == "en"
    for story, subject in zip(analysis.stories, ("hospital", "river", "championship"), strict=True):
        assert subject in story.text.lower() and story.text.startswith(story.title.rstrip("…"))
        for stop in story.stops:
            assert min(abs(stop.at - samples(one["end"])) for one in truth["sentences"]) < samples(0.4)
    reports = [Span.from_seconds(turn["start"], turn["end"]) for turn in truth["turns"] if not turn["anchor"]]
    assert not any(map(transcript.within, reports))


def test_a_clip_that_condenses_to_as_many_frames_as_mel_bands_is_heard_like_any_other():
    whisper, audio = Whisper(whisper_model("base")), np.concatenate(list(blocks(sample.EVENING)))
    first = json.loads(sample.EVENING.with_suffix(".json").read_text())["sentences"][0]
    start = audio[samples(first["start"]) :]
    awkward, plain = (whisper.encode(start[: samples(length)]) for length in (2.7, 2.74))
    ((_, heard),), ((_, expected),) = (whisper.decode([one], "en", 9) for one in (awkward, plain))
    assert len(awkward) == 2 * 80 and heard.words[0].text == expected.words[0].text
    assert heard.log_probabilities[0] == pytest.approx(expected.log_probabilities[0], abs=0.7)
    assert whisper.languages([awkward])["en"] == pytest.approx(whisper.languages([plain])["en"], abs=0.2)


@pytest.mark.parametrize("lengths", [[], [700] * 28, [50] * 31 + [1500], list(range(50, 800, 25))])
@pytest.mark.parametrize("width", [512, 768, 1280])
def test_batches_hold_each_clip_once_and_fit_the_memory_even_with_one_long_clip(lengths, width):
    batches = list(_batches([np.empty((length, width), np.float32) for length in lengths]))
    assert sorted(place for batch in batches for place in batch) == list(range(len(lengths)))
    assert all(len(batch) * max(lengths[place] for place in batch) * width**2 <= BATCH for batch in batches)


def test_hindi_that_a_small_model_garbles_is_neither_shown_nor_acted_on(tmp_path, caplog):
    path = tmp_path / "news.mp3"
    path.write_bytes(shared("unlabelled/hindi-shimla.mp3").read_bytes()[:400_000])
    result = run(path, Options(words=TranscriptOptions(whisper_model())))
    heard = find_stories(result.diarization, None, Options())
    assert heard.stories and result.analysis == heard and not result.transcript.words
    assert "news.mp3 goes without words" in caplog.text


def test_a_wrong_model_or_language_names_the_mend(tmp_path):
    for model in ("bsae", str(tmp_path), "./missing"):
        with pytest.raises(UsageError, match="is not a speech model"):
            Options(words=TranscriptOptions(model)).check()
    with pytest.raises(UsageError, match="does not know the language 'english'"):
        Whisper(whisper_model(), "english")
    for name in ("model.bin", "config.json", "tokenizer.json", "vocabulary.txt"):
        (tmp_path / name).write_text('{"error": "Not found"}')
    with pytest.raises(BnsumdError, match="cannot load the speech model"):
        Whisper(str(tmp_path))
