"""The speech recogniser: a batch of short clips in, timed words out.

Whisper is made to hear 30 seconds, but its cost grows with the square of that, and all but the largest models
do as well on a clip of its own length. For each token, the decoder reads all of its weights, which a batch
shares, and all of the clip's encoded frames, which are therefore condensed.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
import tokenizers
from ctranslate2 import StorageView
from ctranslate2.models import Whisper as Network
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer

from bnsumd import models
from bnsumd.audio.mono import Samples
from bnsumd.errors import BnsumdError, UsageError
from bnsumd.language.tokens import is_unspaced
from bnsumd.span import RATE, Span, samples
from bnsumd.transcripts.condensing import condensed
from bnsumd.transcripts.transcript import Word

CONTEXT = samples(30)  # what the model was trained on
FRAME = samples(0.02)  # of the encoder's output
SILENCE = samples(0.5)  # after a clip, without which the model does not stop
FADE = samples(0.25)  # into that silence; the model goes on guessing after a word that breaks off
WIDEST_SHORT = 1024  # `medium`; wider models are reported to need their whole context
BATCH = 18_000 * 512**2  # frames times the square of the width, which memory grows with: 360 s for `base`
STRIDE = 2  # frames that the decoder reads as one; with more, it mishears
MOST_TOKENS = 224


@dataclass(frozen=True, slots=True)
class Heard:
    words: list[Word]  # timed from the start of the clip
    log_probabilities: list[float]  # for each word, the mean of its tokens
    is_cut: bool = False  # the model had not finished


class Whisper:
    def __init__(self, model: str, language: str | None = None) -> None:
        self._network, self._vocabulary = _load(model)
        self._features = FeatureExtractor(self._network.n_mels)
        try:
            known = not language or self._tokenizer(language).language_code == language
        except ValueError:
            known = False
        if not known:
            raise UsageError(
                f"the model {model} does not know the language '{language}'; use a code such as en"
            )
        width = self._encode(np.zeros(FRAME, np.float32), 0).shape[1]
        self.least_context = 0 if width <= WIDEST_SHORT else CONTEXT

    def encode(self, clip: Samples, context: int = 0) -> Samples:
        """`context` is the length to fill with silence. More costs more, and fails in other ways."""
        faded = clip * np.minimum(1, np.arange(len(clip), 0, -1, dtype=np.float32) / FADE) ** 2
        return self._encode(faded, min(CONTEXT, max(len(clip) + SILENCE, context, self.least_context)))

    def languages(self, encoded: Sequence[Samples]) -> dict[str, float]:
        """The probability of each, on average over the clips. A short one tells little, so counts little."""
        if not self._network.is_multilingual:
            return {"en": 1.0}
        mean: Any = Counter()
        for one in encoded:
            (guesses,) = self._network.detect_language(self._stacked([one])[0])
            share = len(one) / sum(map(len, encoded))
            mean.update({token.strip("<|>"): probability * share for token, probability in guesses})
        return dict(mean)

    def decode(self, encoded: Sequence[Samples], language: str, pace: float) -> Iterator[tuple[int, Heard]]:
        """Each clip's place and words, in any order. They are cut off at `pace` tokens a second."""
        tokenizer = self._tokenizer(language)
        for places in _batches(encoded):
            batch = [encoded[place] for place in places]
            most = min(MOST_TOKENS, round(pace * len(batch[-1]) * FRAME / RATE))
            prompts = [[*tokenizer.sot_sequence, tokenizer.no_timestamps]] * len(batch)
            frames, _ = self._stacked(batch, 1 if self.least_context else STRIDE)
            # Half of `max_length` is set aside for earlier text.
            results = self._network.generate(frames, prompts, beam_size=1, max_length=2 * most)
            for place, result in zip(places, results, strict=True):
                tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
                heard = self._align(encoded[place], tokens, tokenizer)
                yield place, replace(heard, is_cut=len(tokens) >= most - 1)

    def _align(self, encoded: Samples, tokens: list[int], tokenizer: Any) -> Heard:
        if not tokens:
            return Heard([], [])
        coarse, (times,) = self._stacked([encoded])
        (alignment,) = self._network.align(
            coarse, tokenizer.sot_sequence, [tokens], 2 * len(times), median_filter_width=3
        )
        places, frames = np.array(alignment.alignments).T
        starts = times[frames[np.searchsorted(places, range(len(tokens) + 1))]].tolist()
        logs = np.log(np.maximum(alignment.text_token_probs, 1e-9))
        words = list(_words(*tokenizer.split_tokens_on_unicode(tokens)))
        return Heard(
            [Word(Span(starts[first], starts[end]), text) for text, first, end in words],
            [float(logs[first:end].mean()) for _, first, end in words],
        )

    def _stacked(self, encoded: Sequence[Samples], stride: int = STRIDE) -> tuple[Any, Any]:
        """The clips condensed to one length, and the time at which each of their new frames starts."""
        length = max(map(len, encoded)) // stride
        # With as many frames as there are mel bands, CTranslate2 would take them for a spectrogram.
        length += length == self._network.n_mels
        frames, starts = zip(*(condensed(one, length, stride) for one in encoded), strict=True)
        return StorageView.from_array(np.stack(frames)), np.stack(starts) * FRAME

    def _tokenizer(self, language: str) -> Any:
        return Tokenizer(self._vocabulary, self._network.is_multilingual, "transcribe", language)

    def _encode(self, clip: Samples, length: int) -> Samples:
        length = max(length, len(clip), SILENCE)
        spectrum = self._features(np.pad(clip, (0, length - len(clip))))[None, :, : 2 * (length // FRAME)]
        encoded = self._network.encode(StorageView.from_array(np.ascontiguousarray(spectrum)))
        return np.array(encoded, np.float32).squeeze(0)


def _batches(encoded: Sequence[Samples]) -> Iterator[list[int]]:
    """The clips' places, with those of like length together, in as few batches as memory allows.

    Each clip takes as much memory as the longest of its batch, which comes last.
    """
    order = sorted(range(len(encoded)), key=lambda place: len(encoded[place]))
    while order:
        frames, width = encoded[order[-1]].shape
        batches = math.ceil(len(order) / max(1, BATCH // (frames * width**2)))
        count = math.ceil(len(order) / batches)
        yield order[-count:]
        del order[-count:]


def _words(pieces: list[str], tokens: list[list[int]]) -> Iterator[tuple[str, int, int]]:
    """Each with the range of its tokens, less those of closing punctuation, which stand for a pause."""
    places = np.cumsum([0, *map(len, tokens)]).tolist()
    firsts = [
        index for index, piece in enumerate(pieces) if not index or piece[:1] == " " or is_unspaced(piece)
    ]
    for first, end in pairwise([*firsts, len(pieces)]):
        spoken = max((at for at in range(first, end) if any(map(str.isalnum, pieces[at]))), default=first)
        yield "".join(pieces[first:end]), places[first], places[spoken + 1]


@lru_cache(maxsize=1)
def _load(model: str) -> tuple[Any, tokenizers.Tokenizer]:
    folder = models.whisper(model).require().parent
    try:
        # One thread does the most work for each second of CPU, and leaves the machine usable.
        network = Network(str(folder), compute_type="int8", intra_threads=1)
        return network, tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # the tokenizer raises no narrower class
        raise BnsumdError(f"cannot load the speech model {model}: {error}") from error
