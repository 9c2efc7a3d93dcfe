from dataclasses import replace

import pytest

from bnsumd.diarization.resegmentation import Speech
from bnsumd.span import Span, samples
from bnsumd.stories.phrases import Phrases
from bnsumd.stories.roles import anchors_phrases
from bnsumd.transcripts.captions import spread
from bnsumd.transcripts.transcript import Cue, Transcript
from tests.rigs.spoken import ANCHOR, REPORTER, phrase


@pytest.mark.parametrize("change", [2.4, 2.76, 2.9, 3, 3.1, 3.24, 3.6])
def test_a_change_of_voice_that_is_heard_early_or_late_cuts_no_sentence(change):
    lead = Cue(Span.from_seconds(0, 3), "Another man has been charged with it.")
    reply = Cue(Span.from_seconds(3, 6), "So he has, as we saw from the court today, in the rain.")
    parts = {ANCHOR: Span.from_seconds(0, change), REPORTER: Span.from_seconds(change, 6)}
    speeches = [
        Speech(voice, [replace(phrase(span, voice), margins=(0, 0))], False, False)
        for voice, span in parts.items()
    ]
    phrases = Phrases(speeches, [spread([lead]), spread([reply])])
    cut = phrases.spans[anchors_phrases(phrases, {ANCHOR}).nonzero()[0][-1]].end
    assert cut == samples(3) and Transcript(tuple(spread([lead, reply]))).text(Span(0, cut)) == lead.text
