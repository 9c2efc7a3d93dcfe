"""What a story is about, as keywords and as the text encoder's vector, packed to be stored with it."""

import base64
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bnsumd.analysis import Analysis, Story
from bnsumd.diarization.features import Floats
from bnsumd.language.encoder import Encoder
from bnsumd.span import Span
from bnsumd.transcripts.transcript import Transcript, spell

LONGEST = 6000  # characters of a story that are read
PASSAGE, PASSAGES = 500, 3  # the characters that the encoder reads at a time, and how often it does


def described(analysis: Analysis, transcript: Transcript, encoder: Encoder | None) -> Analysis:
    """With each story's keywords and, given an encoder, its meaning.

    Two leads on one event often share few words, while their reports share many.
    """
    asides = [*analysis.adverts, *(remark.span for remark in analysis.remarks)]

    def describe(story: Story) -> Story:
        rest = Span(story.lead.end, story.end)
        skipped = {word for span in asides if span.overlap(rest) for word in transcript.within(span)}
        report = spell(word for word in transcript.within(rest) if word not in skipped)
        return with_description(story, report, encoder) if story.text else story

    return replace(analysis, stories=tuple(map(describe, analysis.stories)))


def with_description(story: Story, report: str, encoder: Encoder | None) -> Story:
    from bnsumd.repeats.wording import read  # its word lists take a moment to load

    text = f"{story.text} {report}"[:LONGEST].strip()
    story = replace(story, keywords=" ".join(read(text).keywords))
    if not encoder:
        return story
    passages = [text[at : at + PASSAGE] for at in range(0, len(text), PASSAGE)][:PASSAGES]
    vectors = encoder([story.text, *passages])
    # The lead counts as much as the whole, and a short last passage by its length.
    whole = unit_rows(np.array([list(map(len, passages))], np.float32) @ vectors[1:])[0]
    return replace(story, meaning=pack(vectors[0] + whole, encoder.name))


def pack(vector: Floats, encoder_name: str) -> str:
    """The encoder's name, and then signed bytes in base 64."""
    signed = (127 * vector / np.abs(vector).max()).round().astype(np.int8)
    return f"{encoder_name}:{base64.b64encode(signed.tobytes()).decode()}"


def unpack(meanings: Sequence[str], encoder_name: str, size: int) -> Floats:
    """A unit row for each. A meaning from any other encoder cannot be compared, and gives a row of zeros."""
    rows = np.zeros((len(meanings), size), np.float32)
    for row, meaning in zip(rows, meanings, strict=True):
        name, _, packed = meaning.rpartition(":")
        if name == encoder_name:
            row[:] = np.frombuffer(base64.b64decode(packed), np.int8)
    return unit_rows(rows)


def unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9), np.float32)
