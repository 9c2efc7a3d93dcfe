"""Recordings with their label files, heard once and ready for any method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from bnsumd.analyse import analyse
from bnsumd.analysis import Analysis
from bnsumd.audio.decode import blocks
from bnsumd.evaluation.labels import Reference, read_reference
from bnsumd.evaluation.pairing import pair
from bnsumd.listening.segment import Hearing
from bnsumd.selection.apply import with_words
from bnsumd.selection.features import Features, measure
from bnsumd.selection.ranking import playable
from bnsumd.span import Span
from bnsumd.text.obtain import obtain
from bnsumd.text.pauses import Pauses
from bnsumd.text.sentences import Sentence, find_sentences
from bnsumd.text.settings import Transcription
from bnsumd.text.stretches import all_speech
from bnsumd.text.transcript import Transcript

NO_SUMMARY = 'no summary is marked in these labels; name each stretch that belongs in it "keep"'


@dataclass(frozen=True)
class Show:
    path: Path
    hearing: Hearing
    heard: Analysis
    transcript: Transcript
    references: list[Reference]

    @cached_property
    def analysis(self) -> Analysis:
        return with_words(self.hearing, self.heard, "anchor", self.transcript)

    @cached_property
    def paper(self) -> Analysis:
        return analyse(blocks(self.path), method="paper")[1]

    @cached_property
    def sentences(self) -> list[Sentence]:
        """What every method is judged on."""
        return playable(find_sentences(self.heard, Pauses(self.hearing), self.transcript))

    @cached_property
    def features(self) -> Features:
        return measure(self.hearing, self.sentences, self.analysis.stories, self.transcript.language)

    @cached_property
    def marks(self) -> list[NDArray[np.bool_]]:
        """For each reference that marks stretches, which sentences are in its summary."""
        marked = [one for one in self.references if one.is_marked and self.sentences]
        return [self.covered(one.summary) & ~self.covered(one.dropped) for one in marked]

    def covered(self, spans: Sequence[Span]) -> NDArray[np.bool_]:
        return np.array(
            [2 * sum(map(one.span.overlap, spans)) >= one.span.length for one in self.sentences], bool
        )


def load(path: Path, labels: Sequence[Path], transcription: Transcription) -> Show:
    hearing, analysis = analyse(blocks(path))
    references = [read_reference(file, analysis.length) for file in labels]
    transcript = None
    if any(reference.is_marked or reference.text for reference in references):
        transcript = obtain(path, hearing, all_speech(analysis), transcription)
    return Show(path, hearing, analysis, transcript or Transcript(), references)


def load_all(paths: Sequence[Path], transcription: Transcription) -> list[Show]:
    pairs = pair(paths)
    console = Console(stderr=True)
    steps = track(
        pairs.items(), "Listening", console=console, transient=True, disable=not console.is_terminal
    )
    return [load(path, labels, transcription) for path, labels in steps]
