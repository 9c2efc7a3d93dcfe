"""From what the listener found to a method's stories, with their words where there are any."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from bnsumd.analysis import Analysis
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.extras import require_extra
from bnsumd.listening.segment import Hearing
from bnsumd.selection.methods import METHODS, SENTENCE_METHODS
from bnsumd.span import Span
from bnsumd.text.obtain import obtain
from bnsumd.text.pauses import Pauses
from bnsumd.text.sentences import find_sentences
from bnsumd.text.settings import Transcription
from bnsumd.text.stretches import all_speech, anchor_speech
from bnsumd.text.transcript import Transcript


def check(method: str, transcription: Transcription | None = None, weights: Path | None = None) -> None:
    """Raises now what would otherwise be found only after the listening."""
    if method not in METHODS:
        raise UsageError(f"there is no method '{method}'; use one of {', '.join(METHODS)}")
    if weights:
        from bnsumd.selection.weights import load_weights

        load_weights(weights)
    if method == "mead" or (transcription and transcription.model):
        require_extra("asr", "a transcript")
    if transcription and transcription.model:
        from bnsumd.text.whisper import locate

        locate(transcription.model)


def apply_method(
    path: Path,
    hearing: Hearing,
    analysis: Analysis,
    method: str = "anchor",
    transcription: Transcription | None = None,
    weights: Path | None = None,
    progress: Callable[[], None] = lambda: None,
) -> tuple[Analysis, Transcript | None]:
    """With no `transcription`, words come only from a transcript that lies beside the recording."""
    transcription = transcription or Transcription(model=None)
    transcript = obtain(path, hearing, speech_for(method, analysis), transcription, progress)
    if method == "mead" and analysis.turns and not (transcript and transcript.words):
        if transcription.model:
            raise BnsumdError(f"{path.name} gave no words for the mead method; try a larger speech model")
        raise UsageError(
            "the mead method needs words: add --transcribe, or put an SRT or VTT beside the file"
        )
    return with_words(hearing, analysis, method, transcript or Transcript(), weights), transcript


def speech_for(method: str, analysis: Analysis) -> list[Span]:
    """What a method needs the words of."""
    return all_speech(analysis) if method in SENTENCE_METHODS else anchor_speech(analysis)


def with_words(
    hearing: Hearing, analysis: Analysis, method: str, transcript: Transcript, weights: Path | None = None
) -> Analysis:
    """The transcript may be empty. What needs the asr extra is imported only if it is not."""
    if method not in SENTENCE_METHODS and not transcript.words:
        return analysis
    sentences = find_sentences(analysis, Pauses(hearing), transcript)
    if transcript.words and method != "paper":
        from bnsumd.text.stories import restory

        analysis = restory(hearing, analysis, sentences, transcript.language)
    if method in SENTENCE_METHODS:
        from bnsumd.selection.features import measure
        from bnsumd.selection.ranking import as_stories, playable, score
        from bnsumd.selection.weights import load_weights

        scores = []
        if sentences := playable(sentences):
            features = measure(hearing, sentences, analysis.stories, transcript.language)
            scores = score(method, sentences, features, load_weights(weights), transcript.language)
        analysis = replace(analysis, stories=as_stories(sentences, scores))
    if transcript.words:
        from bnsumd.text.titles import titled

        analysis = replace(analysis, stories=tuple(titled(story, transcript) for story in analysis.stories))
    return analysis
