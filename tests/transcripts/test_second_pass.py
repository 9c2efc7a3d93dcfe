"""A presenter whom only the words reveal. The finder is told how many there are, whatever its weights."""

import json

import pytest

from bnsumd import pipeline, sample
from bnsumd.span import Span
from bnsumd.stories import finder
from bnsumd.transcripts import transcribe
from bnsumd.transcripts.transcribe import TranscriptOptions
from tests.rigs.spoken import whisper_model


@pytest.mark.parametrize("presenters", [1, 2])
def test_the_turns_of_a_presenter_who_is_found_by_words_are_transcribed_too(monkeypatch, presenters):
    find, recogniser, given, passes, shares = finder.find_stories, transcribe._recogniser, [], [], []

    def more_with_words(diarization, transcript, hints, anchors):
        given.append(transcript)
        return find(diarization, transcript, hints, presenters if transcript else 1)

    monkeypatch.setattr(finder, "find_stories", more_with_words)
    monkeypatch.setattr(transcribe, "_recogniser", lambda *all: passes.append(all) or recogniser(*all))
    monkeypatch.setattr("bnsumd.stories.stretches.MOST_DOUBTED", 0)  # or a short turn would be sampled whole
    options = pipeline.Options(meaning_model=None, words=TranscriptOptions(whisper_model("base")))
    result = pipeline.run(sample.EVENING, options, transcribing=shares.append)

    first, last = given[1], result.transcript
    assert len(passes) == presenters and given[-1] == last and shares == sorted(shares)
    assert {word.text for word in first.words} <= {word.text for word in last.words}
    assert len({turn.voice for turn in result.analysis.turns if turn.anchor}) == presenters
    assert all(last.within(turn.span) for turn in result.analysis.turns if turn.anchor)
    truth = json.loads(sample.EVENING.with_suffix(".json").read_text())
    reports = [Span.from_seconds(turn["start"], turn["end"]) for turn in truth["turns"] if not turn["anchor"]]
    assert not any(map(first.within, reports)) and any(map(last.within, reports)) == (presenters == 2)
